package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

const workerZero = "default/worker/0"

func startMirrored(t *testing.T, first, second store.Store, clock *clocktest.Clock, worker lease.Option) (*lease.Generator, error) {
	return lease.New(t.Context(), store.Mirror(first, second), worker,
		lease.WithLogger(slog.New(slog.DiscardHandler)), func(s *leaseopt.Settings) { s.Clock = clock })
}

func TestHolderKeepsItsOnlyWorkerWhenOneStoreGoesBack(t *testing.T) {
	// The backups are from before the space, from the last holder, and from this one.
	for backupAt := range 3 {
		for side := range 2 {
			synctest.Test(t, func(t *testing.T) {
				stores, clock := [2]*lossy.Store{{}, {}}, clocktest.Following(clocktest.Start)
				backups := []*lossy.Store{{}}
				start := func() *lease.Generator {
					generator, err := startMirrored(t, stores[0], stores[1], clock, lease.WithWorkers(0, 0))
					if err != nil {
						t.Fatal(err)
					}
					backups = append(backups, stores[side].Backup())
					return generator
				}
				start().Close()
				generator := start()
				defer generator.Close()
				time.Sleep(4 * time.Second)

				stores[side].Restore(backups[backupAt])
				for range 30 {
					time.Sleep(time.Second)
					if _, err := generator.NextID(t.Context()); err != nil {
						t.Fatalf("store %d, backup %d: %v", side, backupAt, err)
					}
				}
				first, second := stores[0].Peek(workerZero), stores[1].Peek(workerZero)
				if stats := generator.Stats(); stats.LeasesLost != 0 || first.Mark != second.Mark {
					t.Errorf("store %d, backup %d: %+v, with the ceilings %d and %d", side, backupAt, stats, first.Mark, second.Mark)
				}
			})
		}
	}
}

// pinnedOnce returns the stores of a mirror in which worker 0 has been held and released.
func pinnedOnce(t *testing.T, clock *clocktest.Clock) (first, second *lossy.Store) {
	first, second = new(lossy.Store), new(lossy.Store)
	generator, err := startMirrored(t, first, second, clock, lease.WithWorker(0))
	if err == nil {
		err = generator.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return first, second
}

func TestPinnedHolderFailsNoCallAfterALossInsideARenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := clocktest.Following(clocktest.Start)
		first, second := pinnedOnce(t, clock)
		backup := second.Backup()
		var armed atomic.Bool
		generator, err := startMirrored(t, first, lossy.Link(second, func(_ context.Context, call lossy.Call, do func() error) error {
			if call.Write && armed.Swap(false) {
				second.Restore(backup)
			}
			return do()
		}), clock, lease.WithWorker(0))
		if err != nil {
			t.Fatal(err)
		}
		defer generator.Close()
		armed.Store(true)
		for range 200 {
			time.Sleep(100 * time.Millisecond)
			if _, err := generator.NextID(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if lost := generator.Stats().LeasesLost; lost != 1 {
			t.Errorf("lost the worker %d times, want once", lost)
		}
	})
}

func TestPinnedClaimantIsRefusedByALiveHolderThatOneStoreForgot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := clocktest.Following(clocktest.Start)
		first, second := pinnedOnce(t, clock)
		backup := second.Backup()
		holder, err := startMirrored(t, first, second, clock, lease.WithWorker(0))
		if err != nil {
			t.Fatal(err)
		}
		defer holder.Close()
		second.Restore(backup)
		claimant, err := startMirrored(t, first, second, clock, lease.WithWorker(0))
		if err == nil {
			defer claimant.Close()
		}
		if !errors.Is(err, firn.ErrWorkerTaken) {
			t.Errorf("got %v", err)
		}
	})
}

func TestHalfDoneClaimsDoNotRunTheCeilingAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := clocktest.Following(clocktest.Start)
		first, second := pinnedOnce(t, clock)
		refusing := lossy.Link(second, func(_ context.Context, call lossy.Call, do func() error) error {
			if call == (lossy.Call{Name: workerZero, Write: true}) {
				return lossy.ErrDown
			}
			return do()
		})
		for range 100 {
			if _, err := startMirrored(t, first, refusing, clock, lease.WithWorker(0)); !errors.Is(err, firn.ErrUnavailable) {
				t.Fatalf("got %v", err)
			}
			time.Sleep(time.Second)
		}
		if ahead := time.UnixMilli(first.Peek(workerZero).Mark).Sub(clock.Now()); ahead > 10*time.Second {
			t.Errorf("the ceiling is %s ahead", ahead)
		}
	})
}
