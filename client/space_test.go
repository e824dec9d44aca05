package client_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// A foreign server's IDs show where they came from: by this worker, or by starting at foreignStart.
const foreignWorker, foreignStart = 1000, 1 << 35

var foreignConfig = config.Config{Worker: new(int64(foreignWorker))}

func foreignStore(t *testing.T) *rpctest.Store {
	st := new(rpctest.Store)
	st.CreateKey(t, "order", foreignStart)
	return st
}

// A logBook keeps what a client logs.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBook) option() client.Option {
	return client.WithLogger(slog.New(slog.NewTextHandler(b, nil)))
}

func TestWithSpacePassesOverEveryOtherServer(t *testing.T) {
	t.Parallel()
	right := startServer(t, rpctest.NewStore(t), config.Config{})
	wrong := []string{
		// By name, which is not what the connection knows of its peer.
		strings.Replace(startServer(t, foreignStore(t), foreignConfig).addr, "127.0.0.1", "localhost", 1),
		startServer(t, new(rpctest.Store), foreignConfig).addr, // lacks the key
		startServer(t, foreignStore(t), config.Config{Token: "another"}).addr,
		startFaulty(t, 0, nil),
		startFaulty(t, 1<<62, func(context.Context) error { return status.Error(codes.NotFound, "no such key") }),
	}
	var log logBook
	c := connect(t, append(wrong, right.addr), client.WithSpace(" "+strings.ToUpper(right.Space())+"\n"), client.WithTimeout(rpctest.Patience), log.option())
	local := localKey(t, c, "order")
	takeEachKind := func() {
		if id, err := c.NextID(t.Context()); err != nil || id < foreignStart || snowflake.DefaultLayout().Decode(uint64(id)).Worker != right.worker {
			t.Errorf("got snowflake ID %d, %v", id, err)
		}
		for _, source := range []firn.Source{c.Key("order"), local} {
			if id, err := source.NextID(t.Context()); err != nil || id >= foreignStart {
				t.Errorf("got segment ID %d, %v", id, err)
			}
		}
	}
	rpctest.Eventually(t, "every wrong server has been met", func() bool {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(takeEachKind)
		}
		callers.Wait()
		for _, address := range wrong {
			if !strings.Contains(log.String(), address+" ") {
				return t.Failed()
			}
		}
		return true
	})
}

func TestWithSpaceFailsWithoutAServerOfIt(t *testing.T) {
	t.Parallel()
	foreign := startServer(t, foreignStore(t), foreignConfig)
	c := connect(t, []string{foreign.addr}, client.WithSpace("ours"))
	for _, source := range []firn.Source{c, c.Key("order"), c.Key("nope"), localKey(t, c, "order")} {
		requireError(t, nextError(t, source), firn.ErrMismatch, foreign.addr+` is of space "`+foreign.Space()+`", not "ours"`)
	}
	requireError(t, nextError(t, connectFaulty(t, 0, nil, client.WithSpace("ours"))), firn.ErrMismatch, "names no ID space")

	// A server that cannot answer may be the right one, so it is worth trying again.
	away := startFaulty(t, 1<<62, func(context.Context) error { return status.Error(codes.Unavailable, "not now") })
	c = connect(t, []string{foreign.addr, away}, client.WithSpace("ours"))
	rpctest.Eventually(t, "an error has both causes", func() bool {
		err := nextError(t, c)
		return errors.Is(err, firn.ErrUnavailable) && errors.Is(err, firn.ErrMismatch)
	})
}

func TestAServerThatTakesOverTheAddressIsRefused(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, *rpctest.Store, server) *client.Client{
		"WithSpace": func(t *testing.T, _ *rpctest.Store, s server) *client.Client {
			return connect(t, []string{s.addr}, client.WithSpace(s.Space()))
		},
		"Discover": func(t *testing.T, st *rpctest.Store, _ server) *client.Client { return discover(t, st) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st := rpctest.NewStore(t)
			s := startServer(t, st, config.Config{})
			orders := open(t, st, s).Key("order")
			rpctest.Must(t, nextError(t, orders))

			s = s.replace(t, st, config.Config{Namespace: "shop"})
			rpctest.Must(t, s.DefineKey("order", segment.Spec{Start: 1, Step: 1000}))
			rpctest.Eventually(t, "a second call to the newcomer is refused too", func() bool {
				id, err := orders.NextID(t.Context())
				if err == nil {
					t.Fatalf("got ID %d of the other space", id)
				}
				stats := s.KeySummary().Keys
				return errors.Is(err, firn.ErrMismatch) && len(stats) > 0 && stats[0].Issued >= 2
			})

			s.replace(t, st, config.Config{})
			rpctest.Eventually(t, "the right server is used again", func() bool { return nextError(t, orders) == nil })
		})
	}
}

// unnamedStore hides the space's record, as if only releases from before spaces had used it.
type unnamedStore struct {
	*rpctest.Store
	named atomic.Bool
}

func (s *unnamedStore) Get(ctx context.Context, name string) (store.Record, error) {
	if name == names.Space(names.DefaultNamespace) && !s.named.Load() {
		return store.Record{}, store.ErrNotFound
	}
	return s.Store.Get(ctx, name)
}

func discoverUnnamed(t *testing.T, st *unnamedStore) *client.Client {
	t.Helper()
	c, err := client.Discover(t.Context(), st, client.WithLogger(rpctest.Discard))
	rpctest.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestDiscoverInAStoreWhoseSpaceHasNoNameYet(t *testing.T) {
	t.Parallel()
	st := &unnamedStore{Store: rpctest.NewStore(t)}
	startServer(t, st.Store, config.Config{})
	early, upgraded := discoverUnnamed(t, st), discoverUnnamed(t, st)
	requireError(t, nextError(t, early), firn.ErrMismatch, "which the store does not hold")
	st.named.Store(true)
	rpctest.Must(t, nextError(t, upgraded))
}

func TestDiscoverAcceptsAServerThatNamesNoSpaceUnlessAsked(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	record, err := lease.New(t.Context(), st, lease.WithAddress(startFaulty(t, 0, nil)))
	rpctest.Must(t, err)
	defer record.Close()
	registry, err := lease.List(t.Context(), st)
	rpctest.Must(t, err)

	rpctest.Must(t, nextError(t, discover(t, st)))
	requireError(t, nextError(t, discover(t, st, client.WithSpace(registry.Space))), firn.ErrMismatch, "names no ID space")
	_, err = client.Discover(t.Context(), st, client.WithSpace("other"))
	requireError(t, err, firn.ErrMismatch, registry.Space)
}

func TestServersOfTwoSpacesAreNamedInOneWarning(t *testing.T) {
	t.Parallel()
	a, b := startServer(t, rpctest.NewStore(t), config.Config{}), startServer(t, foreignStore(t), foreignConfig)
	var log logBook
	awaitTurns(t, connect(t, []string{a.addr, b.addr}, log.option()), a, b)
	for _, part := range []string{"level=WARN", a.Space(), a.addr + " ", b.Space(), b.addr + " "} {
		if strings.Count(log.String(), part) != 1 {
			t.Errorf("want %q once in: %s", part, &log)
		}
	}
}
