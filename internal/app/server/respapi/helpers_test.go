package respapi

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
)

type fixture struct {
	*Server
	t     *testing.T
	store *rpctest.Store
	addr  string
}

// start serves on loopback, and gives a client all the time that a busy machine may need.
func start(t *testing.T, cfg config.Config) *fixture {
	t.Helper()
	st := rpctest.NewStore(t)
	svc, listener := rpctest.Open(t, st, cfg, nil)
	f := &fixture{New(svc, "1.2.3"), t, st, listener.Addr().String()}
	f.timeouts.login, f.timeouts.slow = rpctest.Patience, rpctest.Patience
	rpctest.Serve(t, f.Server, listener)
	return f
}

func (f *fixture) connections() (n int) {
	f.eachConn(func(net.Conn) { n++ })
	return n
}

// A peer speaks the protocol by hand.
type peer struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func (f *fixture) dial() *peer {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.addr)
	rpctest.Must(f.t, err)
	f.t.Cleanup(func() { conn.Close() })
	rpctest.Must(f.t, conn.SetDeadline(time.Now().Add(rpctest.Patience)))
	return &peer{conn, f.t, bufio.NewReader(conn)}
}

func (p *peer) send(text string) {
	p.t.Helper()
	_, err := io.WriteString(p, text)
	rpctest.Must(p.t, err)
}

// reply reads one reply, and returns its lines joined by spaces.
func (p *peer) reply() string {
	p.t.Helper()
	line, err := p.in.ReadString('\n')
	rpctest.Must(p.t, err)
	parts := []string{strings.TrimSuffix(line, "\r\n")}
	n, _ := strconv.Atoi(parts[0][1:])
	switch {
	case line[0] == '$' && n >= 0:
		text := make([]byte, n+2)
		_, err := io.ReadFull(p.in, text)
		rpctest.Must(p.t, err)
		parts = append(parts, string(text[:n]))
	case line[0] == '%':
		n *= 2
		fallthrough
	case line[0] == '*':
		for range n {
			parts = append(parts, p.reply())
		}
	}
	return strings.Join(parts, " ")
}

// expect takes pairs of an inline command and its reply. A reply that ends in "…" is a prefix.
func (p *peer) expect(pairs ...string) {
	p.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		p.send(pairs[i] + "\r\n")
		got := p.reply()
		want, partial := strings.CutSuffix(pairs[i+1], "…")
		if got != want && (!partial || !strings.HasPrefix(got, want)) {
			p.t.Fatalf("%.60s: got %.200q, want %q", pairs[i], got, pairs[i+1])
		}
	}
}

// rest returns what arrives until the server closes the connection.
func (p *peer) rest() string {
	p.t.Helper()
	text, err := io.ReadAll(p.in)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatal("the server kept the connection open")
	}
	return string(text)
}
