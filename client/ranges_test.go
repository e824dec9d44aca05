package client_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/store"
)

// A restorableStore can be swapped for its backup under a running server.
type restorableStore struct{ atomic.Pointer[rpctest.Store] }

func (s *restorableStore) Get(ctx context.Context, name string) (store.Record, error) {
	return s.Load().Get(ctx, name)
}

func (s *restorableStore) List(ctx context.Context, prefix string) ([]store.Record, error) {
	return s.Load().List(ctx, prefix)
}

func (s *restorableStore) Put(ctx context.Context, rec store.Record) (int64, error) {
	return s.Load().Put(ctx, rec)
}

func TestRestoreUnderALocalKeyHaltsIt(t *testing.T) {
	t.Parallel()
	cfg := config.Config{Only: config.Segment}
	for name, restarted := range map[string]bool{"a running server": false, "a restarted server": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st := new(restorableStore)
			st.Store(rpctest.NewStore(t))
			s := startServer(t, st, cfg)
			backup := st.Load().Backup(t)
			c := connect(t, []string{s.addr})
			orders := localKey(t, c, "order")
			ids, err := orders.AppendIDs(t.Context(), nil, 5000)
			rpctest.Must(t, err)

			if restarted {
				// The old server never sees the backup, so only the client knows of the loss.
				s = s.replace(t, backup, cfg)
			} else {
				st.Store(backup)
			}
			rpctest.Eventually(t, "the key halts", func() bool {
				_, err := orders.AppendIDs(t.Context(), nil, 1000)
				return errors.Is(err, firn.ErrHalted)
			})
			rpctest.Eventually(t, "it halts for other callers", func() bool {
				id, err := c.Key("order").NextID(t.Context())
				if err == nil && id <= ids[len(ids)-1] {
					t.Fatalf("ID %d was issued again", id)
				}
				return errors.Is(err, firn.ErrHalted)
			})
			rpctest.Eventually(t, "the loss is announced", func() bool { return s.Health().Loss.Cause != "" })
		})
	}
}

func TestALocalKeysRangeHaltsNothingInAnotherSpace(t *testing.T) {
	t.Parallel()
	cfg := config.Config{Only: config.Segment}
	s := startServer(t, rpctest.NewStore(t), cfg)
	orders := localKey(t, connect(t, []string{s.addr}), "order")
	_, err := orders.AppendIDs(t.Context(), nil, 5000)
	rpctest.Must(t, err)

	s = s.replace(t, rpctest.NewStore(t), cfg)
	rpctest.Eventually(t, "the other space has given IDs", func() bool {
		_, err := orders.AppendIDs(t.Context(), nil, 1000)
		rpctest.Must(t, err)
		stats := s.KeySummary().Keys
		return len(stats) > 0 && stats[0].Issued > 0
	})
	if keys, err := s.Keys(); err != nil || keys[0].Halted || s.Health().Loss.Cause != "" {
		t.Errorf("the other space has the keys %+v (error %v) and the health %+v", keys, err, s.Health())
	}
}

func TestACallAboveTheTokensBurstFailsAlone(t *testing.T) {
	t.Parallel()
	const burst = 40
	s := startServer(t, rpctest.NewStore(t), config.Config{Only: config.Segment, Token: "secret"})
	s.Token.Replace([]access.Token{{Name: "shop", Secret: "secret", Rate: 1e9, Burst: burst}})
	orders := localKey(t, connect(t, []string{s.addr}, client.WithToken("secret")), "order")
	var callers sync.WaitGroup
	for _, count := range []int{1000, burst, 1, burst / 2} {
		callers.Go(func() {
			for range 20 {
				if _, err := orders.AppendIDs(t.Context(), nil, count); count > burst {
					requireError(t, err, firn.ErrInvalid, "at most 40")
				} else if err != nil {
					t.Errorf("a call for %d: %v", count, err)
				}
			}
		})
	}
	callers.Wait()
}
