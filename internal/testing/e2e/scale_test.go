package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

func TestSwarmOfLeasesStartsAndRenews(t *testing.T) {
	t.Parallel()
	startSwarm(t, testserver.Shared(t, testserver.Postgres), 100).awaitRenewal(t)
}

// BenchmarkLeases starts leases all at once on one PostgreSQL, and watches them for a minute.
func BenchmarkLeases(b *testing.B) {
	// A lease is renewed at a third of its age, and so least often from this age on.
	const settledAge, watched = 40 * time.Second, 20 * time.Second
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c := startSwarm(b, testserver.Start(b, testserver.Postgres, "-c", "max_connections=2000"), size)
			slices.Sort(c.claimTimes)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(c.claimTimes[size/2].Seconds(), "s/median-claim")
			b.ReportMetric(c.claimTimes[size-1].Seconds(), "s/all-claims")
			b.ReportMetric(float64(c.conflicts.Load()), "conflicts")
			b.ReportMetric(float64(c.lists.Load()), "listings")

			claimed := time.Now()
			b.ReportMetric(c.writeRate(5*time.Second), "writes/s-at-first")
			time.Sleep(time.Until(claimed.Add(settledAge)))
			b.ReportMetric(c.writeRate(watched), "writes/s-settled")
			c.awaitRenewal(b)
		})
	}
}

// A swarm is leased generators that each have a connection of their own, as separate nodes do.
type swarm struct {
	generators []*lease.Generator
	claimTimes []time.Duration

	writes, conflicts, lists atomic.Int64
}

func startSwarm(t testing.TB, postgres *testserver.Server, size int) *swarm {
	t.Helper()
	c := &swarm{generators: make([]*lease.Generator, size), claimTimes: make([]time.Duration, size)}
	url, stores := postgres.URL(t), make([]store.Store, size)
	for i := range stores {
		stores[i] = countingStore{openRegistry(t, url).Store.(*sqlstore.Store), c}
	}
	t.Cleanup(func() {
		var closing sync.WaitGroup
		for _, g := range c.generators {
			if g != nil {
				closing.Go(func() { g.Close() })
			}
		}
		closing.Wait()
	})

	var starting sync.WaitGroup
	failures, began := make([]error, size), time.Now()
	for i := range size {
		starting.Go(func() {
			c.generators[i], failures[i] = lease.New(t.Context(), stores[i], lease.WithLogger(silent))
			c.claimTimes[i] = time.Since(began)
		})
	}
	starting.Wait()
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) > 0 {
		t.Fatalf("%d of %d did not start, after %v, %d listings and %d conflicts; one of them: %v",
			len(failures), size, time.Since(began), c.lists.Load(), c.conflicts.Load(), failures[0])
	}
	return c
}

// awaitRenewal waits until every generator has renewed, and checks that each issues from a worker of its own.
func (c *swarm) awaitRenewal(t testing.TB) {
	t.Helper()
	workers := map[int64]bool{}
	for _, g := range c.generators {
		eventually(t, "every lease is renewed", func() bool { return g.Stats().Renewals > 0 && g.Ready() == nil })
		id, err := g.NextID(t.Context())
		if lost := g.Stats().LeasesLost; err != nil || lost > 0 {
			t.Fatalf("a generator has lost %d leases, and says: %v", lost, err)
		}
		workers[workerOf(id)] = true
	}
	if len(workers) != len(c.generators) {
		t.Errorf("%d generators use %d workers", len(c.generators), len(workers))
	}
}

type countingStore struct {
	*sqlstore.Store
	swarm *swarm
}

func (s countingStore) Put(ctx context.Context, r store.Record) (int64, error) {
	version, err := s.Store.Put(ctx, r)
	if err == nil {
		s.swarm.writes.Add(1)
	} else if errors.Is(err, store.ErrConflict) {
		s.swarm.conflicts.Add(1)
	}
	return version, err
}

func (s countingStore) List(ctx context.Context, prefix string) ([]store.Record, error) {
	s.swarm.lists.Add(1)
	return s.Store.List(ctx, prefix)
}

// writeRate watches for a while and returns the acknowledged writes a second.
func (c *swarm) writeRate(d time.Duration) float64 {
	before, began := c.writes.Load(), time.Now()
	time.Sleep(d)
	return float64(c.writes.Load()-before) / time.Since(began).Seconds()
}
