package storeurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
)

// dial connects to addr, over TLS unless config is nil.
func dial(ctx context.Context, addr string, config *tls.Config) (net.Conn, error) {
	if config == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", addr)
}

// reachAny returns as soon as one server accepts a connection. The ZooKeeper
// and etcd drivers would retry in silence, and then report a bare timeout
// whether the cause was a wrong port, a wrong name or a wrong certificate.
func reachAny(ctx context.Context, addrs []string, config *tls.Config) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	results := make(chan error, len(addrs))
	for _, addr := range addrs {
		go func() {
			conn, err := dial(ctx, addr, config)
			if err == nil {
				conn.Close()
			}
			results <- err
		}()
	}
	var failures []error
	for range addrs {
		err := <-results
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return unreachable(errors.Join(failures...))
}

// endpoints reads the hosts and the TLS parameters of a store whose protocol
// cannot negotiate TLS.
func (l *location) endpoints(defaultPort string, mode tlsMode) ([]string, *tls.Config, error) {
	addrs, err := l.addrs(defaultPort)
	if err != nil {
		return nil, nil, err
	}
	config, mode, err := l.params.takeTLS(mode)
	if mode == tlsPreferred {
		return nil, nil, invalid("this store cannot negotiate TLS; set tls to true or false")
	}
	return addrs, config, err
}

// root is the path under which ZooKeeper or etcd keeps the records.
func (l *location) root() string { return "/" + cmp.Or(l.path, "firn") }
