package client_test

import (
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/lease"
)

func discover(t *testing.T, st *rpctest.Store, opts ...client.Option) *client.Client {
	t.Helper()
	c, err := client.Discover(t.Context(), st, append(opts, client.WithLogger(rpctest.Discard))...)
	rpctest.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestDiscoverFollowsServers(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	library, err := lease.New(t.Context(), st) // holds a worker and serves nobody
	rpctest.Must(t, err)
	defer library.Close()
	a, b := startServer(t, st, config.Config{}), startServer(t, st, config.Config{})
	c := discover(t, st)
	awaitTurns(t, c, a, b)

	joined := startServer(t, st, config.Config{})
	rpctest.Abort(a.grpc)
	rpctest.Must(t, a.Close())
	awaitTurns(t, c, b, joined)
}

func TestDiscoverDropsAnAddressThatIsNoLongerHeld(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	staying := startServer(t, st, config.Config{})
	// This server stays healthy throughout, so only the store can tell the client that it has left.
	leaving := startServer(t, st.Backup(t), config.Config{Worker: new(int64(1000))})
	record, err := lease.New(t.Context(), st, lease.WithAddress(leaving.addr))
	rpctest.Must(t, err)
	c := discover(t, st)
	awaitTurns(t, c, staying, leaving)
	rpctest.Must(t, record.Close())
	awaitTurns(t, c, staying)
}

func TestDiscoverWaitsForAFirstServerOfItsNamespace(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	startServer(t, st, config.Config{})
	c := discover(t, st, client.WithNamespace("shop"))
	requireError(t, nextError(t, c), firn.ErrUnavailable, `namespace "shop"`)
	startServer(t, st, config.Config{Namespace: "shop"})
	rpctest.Eventually(t, "the server is found", func() bool { return nextError(t, c) == nil })
}

func TestDiscoverKeepsItsListWhileTheStoreIsAway(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	a, b := startServer(t, st, config.Config{}), startServer(t, st, config.Config{})
	c := discover(t, st)
	awaitTurns(t, c, a, b)
	st.ListsFail.Store(true)
	rpctest.Abort(a.grpc)
	rpctest.Eventually(t, "two listings have failed", func() bool { return nextError(t, c) == nil && st.FailedLists.Load() >= 2 })
	awaitTurns(t, c, b)

	_, err := client.Discover(t.Context(), st)
	requireError(t, err, firn.ErrUnavailable, "the store is away")
}
