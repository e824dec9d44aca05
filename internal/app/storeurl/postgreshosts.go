package storeurl

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresHosts tries the hosts in turn, from the one that answered last. pgx
// always starts at the first, so each new connection would wait for a silent one.
type postgresHosts struct {
	hosts []driver.Connector
	first atomic.Int64
}

func newPostgresHosts(config *pgx.ConnConfig) *postgresHosts {
	// A host has two entries if it is tried with TLS and without.
	var hosts []pgx.ConnConfig
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, entry := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		if last := len(hosts) - 1; last >= 0 && hosts[last].Host == entry.Host && hosts[last].Port == entry.Port {
			hosts[last].Fallbacks = append(hosts[last].Fallbacks, entry)
			continue
		}
		host := *config
		host.Host, host.Port, host.TLSConfig, host.Fallbacks = entry.Host, entry.Port, entry.TLSConfig, nil
		hosts = append(hosts, host)
	}
	share := connectTimeout / time.Duration(len(hosts)) // a silent host must leave time for the others
	if len(hosts) == 1 {
		share = loginTimeout
	}
	h := new(postgresHosts)
	for _, host := range hosts {
		if host.ConnectTimeout == 0 || host.ConnectTimeout > share {
			host.ConnectTimeout = share
		}
		h.hosts = append(h.hosts, stdlib.GetConnector(host))
	}
	return h
}

func (h *postgresHosts) Driver() driver.Driver { return h.hosts[0].Driver() }

func (h *postgresHosts) Connect(ctx context.Context) (driver.Conn, error) {
	var failures []error
	count := int64(len(h.hosts))
	for at := h.first.Load(); len(failures) < len(h.hosts); at = (at + 1) % count {
		conn, err := h.hosts[at].Connect(ctx)
		if err == nil {
			h.first.Store(at)
			return postgresConn{conn.(*stdlib.Conn)}, nil
		}
		failures = append(failures, err)
		if ctx.Err() != nil {
			break
		}
		h.first.CompareAndSwap(at, (at+1)%count)
	}
	return nil, withParameterCure(errors.Join(failures...))
}
