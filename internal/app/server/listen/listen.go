// Package listen opens the listeners of all protocols, with TLS and a limit on connections.
package listen

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/firn/firn/internal/app/server/admission"
)

const (
	// refusalTimeout never runs out in practice: a refusal fits in a new socket's buffer.
	refusalTimeout = 100 * time.Millisecond

	// outOfFilesDelay gives open connections time to end when the process has no descriptor left.
	outOfFilesDelay = 50 * time.Millisecond
)

// Options describe one listener.
type Options struct {
	Addr           string
	Certificate    func() *tls.Certificate // asked at each handshake; nil listens without TLS
	ALPN           []string                // the protocol names offered in the TLS handshake
	MaxConnections int
	Budget         *admission.Budget // counts what the kernel holds for each client; nil makes one for this listener

	// Refusal is sent to a connection past the limit before it is closed. Under
	// TLS nothing is sent, since a handshake is the cost that the limit is there to bound.
	Refusal []byte

	Logger *slog.Logger
}

// Open listens on TCP. Its connections have had their TLS set up, but the
// handshake runs at their first read, under the caller's deadline.
func Open(options Options) (net.Listener, error) {
	inner, err := net.Listen("tcp", options.Addr)
	if err != nil {
		return nil, err
	}
	if options.Budget == nil {
		options.Budget = admission.NewBudget(admission.BudgetBytes)
	}
	limited := &limitedListener{Listener: inner, options: options, warn: rate.Sometimes{Interval: time.Minute}}
	if options.Certificate == nil {
		return limited, nil
	}
	return tls.NewListener(limited, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return options.Certificate(), nil },
		NextProtos:     options.ALPN,
		MinVersion:     tls.VersionTLS12,
	}), nil
}

// A limitedListener refuses connections past the limit at once, rather than
// leaving them to time out in the kernel's queue.
type limitedListener struct {
	net.Listener
	options Options
	open    atomic.Int64
	warn    rate.Sometimes
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			l.complain("out of file descriptors: raise the process's limit or lower --max-connections")
			time.Sleep(outOfFilesDelay)
			continue
		}
		if err != nil {
			return nil, err
		}
		if l.open.Add(1) <= int64(l.options.MaxConnections) {
			return newConn(conn.(*net.TCPConn), l), nil
		}
		l.open.Add(-1)
		l.refuse(conn)
	}
}

func (l *limitedListener) refuse(conn net.Conn) {
	defer conn.Close()
	l.complain("refusing connections: --max-connections is reached")
	if l.options.Certificate == nil && conn.SetWriteDeadline(time.Now().Add(refusalTimeout)) == nil {
		_, _ = conn.Write(l.options.Refusal) // the client may be gone already
	}
}

func (l *limitedListener) complain(message string) {
	l.warn.Do(func() {
		l.options.Logger.Warn(message, "address", l.Addr().String(), "max_connections", l.options.MaxConnections)
	})
}
