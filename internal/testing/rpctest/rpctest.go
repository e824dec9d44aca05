// Package rpctest sets up a real service in memory, for the tests of gRPC, the
// Redis protocol and the client.
package rpctest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// Patience bounds every wait. Only a failing test uses it up.
const Patience = time.Minute

// Discard is a logger that writes nothing.
var Discard = slog.New(slog.DiscardHandler)

// A Store is an in-memory store that can be made to wait, to fail listings, or to fail altogether.
type Store struct {
	store.Memory
	Away        atomic.Bool // reads fail, and so nothing is written
	ListsFail   atomic.Bool
	FailedLists atomic.Int64
	Writes      atomic.Int64
	WriteTime   atomic.Int64 // a time.Duration

	gate    sync.RWMutex
	waiting atomic.Int64
}

// NewStore returns a store with the key "order", which starts at 1.
func NewStore(t testing.TB) *Store {
	t.Helper()
	st := new(Store)
	st.CreateKey(t, "order", 1)
	return st
}

// CreateKey adds a key with the default step.
func (s *Store) CreateKey(t testing.TB, key string, start int64) {
	t.Helper()
	s.Define(t, key, segment.Spec{Start: start})
}

// Define adds a key or a family of any kind.
func (s *Store) Define(t testing.TB, name string, spec segment.Spec) {
	t.Helper()
	Must(t, s.Keys(t).Define(t.Context(), name, spec))
}

// Keys returns an allocator on the store, as an operator's command has.
func (s *Store) Keys(t testing.TB) *segment.Allocator {
	t.Helper()
	keys, err := segment.New(s, segment.WithLogger(Discard))
	Must(t, err)
	t.Cleanup(func() { keys.Close() })
	return keys
}

// Backup returns another store with the records that s has now, and so of the same space.
func (s *Store) Backup(t testing.TB) *Store {
	t.Helper()
	records, err := s.Memory.List(t.Context(), "")
	Must(t, err)
	backup := new(Store)
	for _, rec := range records {
		version := rec.Version
		for rec.Version = 0; rec.Version < version; {
			rec.Version, err = backup.Put(t.Context(), rec)
			Must(t, err)
		}
	}
	return backup
}

var errAway = errors.New("the store is away")

// Get fails while the store is away, and waits while it is held.
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	if s.Away.Load() {
		return store.Record{}, errAway
	}
	s.waiting.Add(1)
	s.gate.RLock()
	defer s.gate.RUnlock()
	s.waiting.Add(-1)
	return s.Memory.Get(ctx, name)
}

// Put counts in Writes, and takes WriteTime.
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	s.Writes.Add(1)
	time.Sleep(time.Duration(s.WriteTime.Load()))
	return s.Memory.Put(ctx, rec)
}

// List fails while ListsFail or Away is set.
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	if s.ListsFail.Load() || s.Away.Load() {
		s.FailedLists.Add(1)
		return nil, errAway
	}
	return s.Memory.List(ctx, prefix)
}

// HoldDuring runs start, which must cause a Get, and keeps that Get waiting until release is called.
func (s *Store) HoldDuring(t testing.TB, start func()) (release func()) {
	t.Helper()
	s.gate.Lock()
	release = sync.OnceFunc(s.gate.Unlock)
	t.Cleanup(release)
	start()
	Eventually(t, "a read waits for the store", func() bool { return s.waiting.Load() > 0 })
	return release
}

// Open returns a service on st and a loopback listener whose address it advertises.
func Open(t testing.TB, st store.Store, cfg config.Config, observe service.Observer) (*service.Service, net.Listener) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	cfg.Namespace = cmp.Or(cfg.Namespace, names.DefaultNamespace)
	svc, err := service.Open(t.Context(), service.Options{
		Stores:  &stores.Set{Config: &cfg, Logger: Discard, Main: stores.Home{Store: st}},
		Address: listener.Addr().String(),
		Observe: observe,
	})
	Must(t, err)
	t.Cleanup(func() { svc.Close() })
	return svc, listener
}

// A Server serves one protocol.
type Server interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
}

// Serve runs the server until the test ends.
func Serve(t testing.TB, server Server, listener net.Listener) {
	go func() { _ = server.Serve(listener) }() // a failure shows in the calls
	t.Cleanup(func() { Abort(server) })
}

// Abort shuts the server down without waiting for its calls.
func Abort(server Server) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = server.Shutdown(ctx) // at most reports the cancelled context
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
