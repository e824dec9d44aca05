package storeurl

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"path"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/zkstore"
)

const (
	// zkSessionTimeout decides only how soon a silent server is given up: after two thirds of it.
	zkSessionTimeout = 6 * time.Second

	zkHandshakeTimeout = 3 * time.Second
)

func openZooKeeper(ctx context.Context, loc *location, opts Options) (*Conn, error) {
	addrs, tlsConfig, err := loc.endpoints("2181", tlsOff)
	if err != nil {
		return nil, err
	}
	if err := loc.params.refuseRest(tlsParams); err != nil {
		return nil, err
	}
	if err := reachAny(ctx, addrs, tlsConfig); err != nil {
		return nil, err
	}
	client, events, err := zk.Connect(addrs, zkSessionTimeout,
		zk.WithLogger(driverLog{opts.Logger}), zk.WithHostProvider(new(zkHosts)), zk.WithDialer(zkDialer(tlsConfig)))
	if err != nil {
		return nil, err
	}
	conn := &Conn{ZK: client, close: func() error { client.Close(); return nil }}
	var options []zkstore.Option
	if loc.user != "" {
		options = append(options, zkstore.WithACL(zk.AuthACL(zk.PermAll)), zkstore.InheritingACL())
	}
	var st *zkstore.Store
	if err = zkLogIn(ctx, client, events, loc); err == nil {
		st, err = zkstore.New(ctx, client, loc.root(), options...)
		conn.Store = st
	}
	if err == nil && loc.user != "" {
		warnIfOpenToAll(ctx, client, loc, opts.Logger)
	}
	if err == nil && opts.MustExist {
		conn.Store, err = withoutNewClock(ctx, client, loc, st)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return conn, nil
}

// warnIfOpenToAll tells a user with credentials that they protect nothing yet.
func warnIfOpenToAll(ctx context.Context, client *zk.Conn, loc *location, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)() // the only way to interrupt GetACL
	acl, _, _ := client.GetACL(path.Join(loc.root(), "marks"))
	if slices.ContainsFunc(acl, func(entry zk.ACL) bool { return entry.Scheme == "world" && entry.Perms&^zk.PermRead != 0 }) {
		logger.WarnContext(ctx, "the URL has credentials, but anyone may change Firn's nodes", "fix", `follow "Adding or changing credentials" in docs/stores.md`)
	}
}

// withoutNewClock hides the store's clock if reading it would create its node.
func withoutNewClock(ctx context.Context, client *zk.Conn, loc *location, st *zkstore.Store) (store.Store, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)() // the only way to interrupt Exists
	exists, _, err := client.Exists(path.Join(loc.root(), "clock"))
	if exists {
		return st, err
	}
	return clockless{st}, err
}

type clockless struct{ *zkstore.Store }

func (clockless) UsesHostClock() bool { return true }

func (clockless) Now(context.Context) (time.Time, error) { return time.Now(), nil }

// zkLogIn waits for a session. The driver logs in again by itself on each later one.
func zkLogIn(ctx context.Context, client *zk.Conn, events <-chan zk.Event, loc *location) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for client.State() != zk.StateHasSession {
		select {
		case <-events:
		case <-ctx.Done():
			return unreachable(fmt.Errorf("no server granted a session; check that they are ZooKeeper's client ports, that a majority is up, and tls: %w", ctx.Err()))
		}
	}
	if loc.user == "" {
		return nil
	}
	defer context.AfterFunc(ctx, client.Close)() // the only way to interrupt AddAuth
	return client.AddAuth("digest", []byte(loc.user+":"+loc.password))
}

// zkHosts hands out the hosts by name, in turn. The driver's own provider
// resolves them once, and so never finds a server whose address has changed.
type zkHosts struct {
	addrs        []string
	next, failed int
}

func (h *zkHosts) Init(addrs []string) error {
	h.addrs = addrs
	return nil
}

func (h *zkHosts) Len() int { return len(h.addrs) }

func (h *zkHosts) Next() (addr string, allFailed bool) {
	allFailed = h.failed > 0 && h.failed%len(h.addrs) == 0
	h.failed++
	h.next = (h.next + 1) % len(h.addrs)
	return h.addrs[h.next], allFailed
}

func (h *zkHosts) Connected() { h.failed = 0 }

func zkDialer(config *tls.Config) zk.Dialer {
	return func(_, addr string, _ time.Duration) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(context.Background(), zkHandshakeTimeout)
		defer cancel()
		conn, err := dial(ctx, addr, config)
		if err != nil {
			return nil, err
		}
		return &zkSocket{Conn: conn}, nil
	}
}

// A zkSocket changes two things in the driver's handshake, which has no
// settings, and that would keep it from reconnecting.
type zkSocket struct {
	net.Conn
	wrote, read bool
}

// Write hides the last transaction that the client saw. A server restored from
// a backup refuses for good a client that has seen a later one, so the rollback
// would go undetected. Firn does not rely on the order of its reads.
func (s *zkSocket) Write(packet []byte) (int, error) {
	const lastZxidAt, lastZxidEnd = 8, 16 // after the length and the protocol version
	if !s.wrote && len(packet) >= lastZxidEnd {
		clear(packet[lastZxidAt:lastZxidEnd])
	}
	s.wrote = true
	return s.Conn.Write(packet)
}

// Read shortens the wait for the first reply, which is otherwise 40 seconds.
func (s *zkSocket) Read(buf []byte) (int, error) {
	if !s.read {
		s.read = true
		if err := s.SetReadDeadline(time.Now().Add(zkHandshakeTimeout)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Read(buf)
}
