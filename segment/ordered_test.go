package segment_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

var ordered = segment.Spec{Ordered: true}

func TestOrderedKeyCountsAcrossProcesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, first := defineOrderKey(t, st, ordered)
		second := orderKey(t, newAllocator(t, st))
		for id := firn.ID(1); id < 30; id += 3 {
			wantNext(t, first, id)
			wantNext(t, first, id+1)
			wantNext(t, second, id+2)
		}
		if stats := first.Stats(); stats.Remaining != 0 || stats.Starved != 0 || stats.Issued != 20 || !stats.Ordered {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestOrderedCallersShareAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := defineOrderKey(t, st, ordered)
		wantNext(t, k, 1)
		st.latency.Store(int64(time.Millisecond))
		before := st.puts.Load()

		batches := make([][]firn.ID, 50)
		var callers sync.WaitGroup
		for i := range batches {
			callers.Go(func() { batches[i], _ = k.AppendIDs(t.Context(), nil, 2) })
		}
		callers.Wait()
		ids := slices.Concat(batches...)
		wantDistinct(t, ids)
		if writes := st.puts.Load() - before; writes > 2 || len(ids) != 100 || slices.Max(ids) != 101 {
			t.Errorf("%d writes gave %v", writes, ids)
		}
	})
}

// A call that joined a write under way could get a lower ID than one that another process has returned since.
func TestLateOrderedCallerWaitsForTheNextWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := defineOrderKey(t, st, ordered)
		other := orderKey(t, newAllocator(t, st))
		st.replyDelay.Store(int64(time.Second))
		early, giveUp := context.WithCancel(t.Context())
		go k.NextID(early) //nolint:errcheck // it gives up, and leaves ID 1 to whoever would take it
		time.Sleep(100 * time.Millisecond)
		giveUp()

		st.replyDelay.Store(0)
		wantNext(t, other, 2)
		wantNext(t, k, 3)
	})
}

func TestOrderedKeyHasAGapOnlyAfterAFailedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := defineOrderKey(t, st, ordered)
		wantNext(t, k, 1)

		st.down.Store(true)
		_, err := k.NextID(t.Context())
		wantError(t, err, firn.ErrUnavailable)
		st.down.Store(false)
		wantNext(t, k, 2)

		st.replyDelay.Store(int64(50 * time.Millisecond))
		hurried, cancel := context.WithTimeout(t.Context(), 40*time.Millisecond)
		defer cancel()
		if id, err := k.NextID(hurried); id != 3 {
			t.Fatalf("a call whose write was under way got %d, %v", id, err)
		}

		st.loseReplies.Store(1)
		wantNext(t, k, 5)
	})
}

func TestBusyProcessesShareAnOrderedKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		defineOrderKey(t, st, ordered)
		st.latency.Store(int64(300 * time.Microsecond))
		taken := make([][]firn.ID, 3)
		var callers sync.WaitGroup
		for i := range taken {
			k := orderKey(t, newAllocator(t, st))
			callers.Go(func() {
				for began := time.Now(); time.Since(began) < time.Second; {
					id, err := k.NextID(t.Context())
					if err != nil {
						t.Error(err)
						return
					}
					taken[i] = append(taken[i], id)
				}
			})
		}
		callers.Wait()
		all := slices.Concat(taken...)
		wantDistinct(t, all)
		if int(slices.Max(all)) != len(all) {
			t.Errorf("%d IDs end at %d", len(all), slices.Max(all))
		}
		for _, ids := range taken {
			if len(ids) < len(all)/10 {
				t.Errorf("one process got %d of %d IDs", len(ids), len(all))
			}
		}
	})
}

func TestOrderedKeyHearsOfAHigherMaxAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := defineOrderKey(t, newStore(), segment.Spec{Ordered: true, Max: 3})
		draw(t, k, 3)
		check(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Max = 100 }))
		wantNext(t, k, 4)
	})
}

// flakyAfterWrites fails the first read after each write.
type flakyAfterWrites struct {
	store.Store
	written atomic.Bool
}

func (s *flakyAfterWrites) Put(ctx context.Context, rec store.Record) (int64, error) {
	s.written.Store(true)
	return s.Store.Put(ctx, rec)
}

func (s *flakyAfterWrites) Get(ctx context.Context, name string) (store.Record, error) {
	if s.written.Swap(false) {
		return store.Record{}, errStoreDown
	}
	return s.Store.Get(ctx, name)
}

func TestFailedReadLeavesNoGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		newFamily(t, st, ordered)
		k := keyNamed(t, newAllocator(t, &flakyAfterWrites{Store: st}), "ticket:acme")
		wantNext(t, k, 1)
		time.Sleep(time.Second)
		wantNext(t, k, 2)
	})
}
