package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/listen"
	"github.com/firn/firn/internal/app/server/service"
)

type listener struct {
	net.Listener
	protocol
}

type listeners []listener

func openListeners(options Options, certificate func() *tls.Certificate, budget *admission.Budget, protocols []protocol) (listeners, error) {
	var opened listeners
	for _, p := range protocols {
		if p.addr == "" {
			continue
		}
		l, err := listen.Open(listen.Options{
			Addr:           p.addr,
			Certificate:    certificate,
			ALPN:           p.alpn,
			MaxConnections: options.Config.MaxConnections,
			Budget:         budget,
			Refusal:        p.refusal,
			Logger:         options.Logger,
		})
		if err != nil {
			opened.close()
			return nil, fmt.Errorf("%w: give --%s another address, or turn it off with --%[2]s off", err, p.id)
		}
		opened = append(opened, listener{l, p})
	}
	return opened, nil
}

func (ls listeners) close() {
	for _, l := range ls {
		l.Close()
	}
}

// advertised returns where clients should dial gRPC, or "" if nowhere. What the
// --advertise setting leaves out comes from the listener.
func (ls listeners) advertised(setting string) string {
	for _, l := range ls {
		if l.id != service.GRPC {
			continue
		}
		if _, _, err := net.SplitHostPort(setting); err == nil {
			return setting
		}
		if setting == "" {
			return l.dialAddr(hostName())
		}
		return net.JoinHostPort(setting, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return ""
}

// dialAddr returns the listener's address, with anyHost in place of "every interface".
func (l listener) dialAddr(anyHost string) string {
	addr := l.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return net.JoinHostPort(anyHost, strconv.Itoa(addr.Port))
	}
	return addr.String()
}

func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}
