package segment_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// takeSome takes 1 to 40 IDs by one of the three methods.
func takeSome(ctx context.Context, k *segment.Key, random *rand.Rand) ([]firn.ID, error) {
	n := 1 + random.IntN(40)
	switch random.IntN(4) {
	case 0:
		return k.AppendIDs(ctx, nil, n)
	case 1:
		first, err := k.NextRange(ctx, n)
		ids := make([]firn.ID, n)
		for i := range ids {
			ids[i] = first + firn.ID(i)
		}
		return ids, err
	}
	id, err := k.NextID(ctx)
	return []firn.ID{id}, err
}

// The naive twin of a lone process is a counter under a mutex: the same IDs
// come out, and a call that starts after another has ended gets higher ones.
func TestFastPathAgainstNaiveTwin(t *testing.T) {
	for round := range uint64(40) { // many young keys, whose ranges are short
		_, k := newOrderKey(t, newStore(), 1, 1)
		var (
			mu       sync.Mutex
			twin     firn.ID
			finished atomic.Int64 // the highest ID of any call that has ended
			all      []firn.ID
			callers  sync.WaitGroup
		)
		for caller := range uint64(8) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(round, caller))
				for range 100 {
					before := firn.ID(finished.Load())
					ids, err := takeSome(t.Context(), k, random)
					if err != nil || ids[0] <= before || !slices.IsSorted(ids) {
						t.Errorf("got %v, %v after %d", ids, err, before)
						return
					}
					mu.Lock()
					twin += firn.ID(len(ids))
					all = append(all, ids...)
					finished.Store(max(finished.Load(), int64(ids[len(ids)-1])))
					mu.Unlock()
				}
			})
		}
		callers.Wait()
		wantDistinct(t, all)
		if highest, issued := slices.Max(all), k.Stats().Issued; highest != twin || issued != uint64(twin) {
			t.Fatalf("the twin is at %d; the highest ID is %d and %d were counted", twin, highest, issued)
		}
	}
}

func TestProcessesShareAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		newOrderKey(t, st, 1, 3)
		st.latency.Store(int64(time.Millisecond))
		issued := make([][]firn.ID, 20)
		var processes sync.WaitGroup
		for p := range issued {
			k := orderKey(t, newAllocator(t, st))
			processes.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(p)))
				for range 500 {
					ids, err := takeSome(t.Context(), k, random)
					if err != nil {
						t.Error(err)
						return
					}
					issued[p] = append(issued[p], ids...)
				}
			})
		}
		processes.Wait()
		for _, ids := range issued {
			wantRising(t, ids)
		}
		wantDistinct(t, slices.Concat(issued...))
	})
}

func TestStarvedSegment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 10)
		wantNext(t, k, 1)
		st.latency.Store(int64(50 * time.Millisecond))
		began := time.Now()
		ids := make([]firn.ID, 1000)
		var callers sync.WaitGroup
		for i := range ids {
			callers.Go(func() {
				var err error
				if ids[i], err = k.NextID(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		wantDistinct(t, ids)
		if took := time.Since(began); took > 200*time.Millisecond {
			t.Errorf("took %v, more than two reservations", took)
		}
		if stats := k.Stats(); stats.Starved == 0 || stats.Step < 500 {
			t.Errorf("the step did not grow at once: %+v", stats)
		}
		if most := st.mostAtOnce(); most != 1 {
			t.Errorf("%d store calls at once for one key", most)
		}
	})
}

func TestBigBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 100)
		st.puts.Store(0)
		ids, err := k.AppendIDs(t.Context(), []firn.ID{0}, 10_000)
		check(t, err)
		wantRising(t, ids)
		synctest.Wait()
		if len(ids) != 10_001 || ids[10_000] != 10_000 || st.puts.Load() > 2 {
			t.Errorf("got %d IDs for %d writes", len(ids)-1, st.puts.Load())
		}
	})
}

func TestOnlyNextRangeSkipsAGap(t *testing.T) {
	holding := func(t *testing.T) *segment.Key { // 2..100, then from 5000
		a, k := newOrderKey(t, newStore(), 1, 100)
		wantNext(t, k, 1)
		check(t, a.Advance(t.Context(), "order", 5000))
		return k
	}
	k := holding(t)
	ids, err := k.AppendIDs(t.Context(), nil, 150)
	check(t, err)
	if ids[0] != 2 || ids[98] != 100 || ids[99] != 5000 || ids[149] != 5050 {
		t.Errorf("got %v", ids)
	}

	k = holding(t)
	if first, err := k.NextRange(t.Context(), 150); first != 5000 || err != nil {
		t.Fatalf("got %d, %v", first, err)
	}
	wantNext(t, k, 5150) // 2..100 are dropped, or IDs would fall
	if issued := k.Stats().Issued; issued != 152 {
		t.Errorf("counted %d IDs, want 152", issued)
	}
}

func TestWithoutPrefetchReservesWhatItIssues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := newOrderKey(t, newStore(), 1, 1000, segment.WithoutPrefetch())
		wantNext(t, k, 1)
		_, err := k.AppendIDs(t.Context(), nil, 2500)
		check(t, err)
		_, err = k.NextRange(t.Context(), 3)
		check(t, err)
		synctest.Wait()
		if mark := onlyKey(t, a).Mark; mark != 2505 {
			t.Errorf("the mark is %d, want 2505", mark)
		}
	})
}

func TestTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := newOrderKey(t, newStore(), math.MaxInt64-25, 10)
		_, err := k.AppendIDs(t.Context(), nil, 26)
		wantError(t, err, firn.ErrExhausted)
		ids, err := drain(t, k)
		wantError(t, err, firn.ErrExhausted)
		wantRising(t, ids)
		if len(ids) != 25 || ids[24] != math.MaxInt64-1 || onlyKey(t, a).Mark != math.MaxInt64 {
			t.Errorf("got %v", ids)
		}
		for range 30 { // overshooting calls must not wrap
			_, err = k.NextID(t.Context())
			wantError(t, err, firn.ErrExhausted)
		}
	})
}

func TestWaitsAreBounded(t *testing.T) {
	for name, tc := range map[string]struct {
		hung          bool
		timeout, want time.Duration
		cause         error
	}{
		"by the context":     {true, time.Second, time.Second, context.DeadlineExceeded},
		"if the store hangs": {true, time.Hour, 10 * time.Second, context.DeadlineExceeded},
		"if the store fails": {false, time.Hour, 3 * time.Second, errStoreDown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				st := newStore()
				_, k := newOrderKey(t, st, 1, 100)
				wantNext(t, k, 1)
				st.down.Store(true)
				st.hung.Store(tc.hung)

				ctx, cancel := context.WithTimeout(t.Context(), tc.timeout)
				defer cancel()
				began := time.Now()
				ids, err := k.AppendIDs(ctx, []firn.ID{7}, 500)
				wantError(t, err, firn.ErrUnavailable)
				wantError(t, err, tc.cause)
				if took := time.Since(began); took > tc.want || !slices.Equal(ids, []firn.ID{7}) {
					t.Errorf("got %v after %v", ids, took)
				}
				wantNext(t, k, 2) // the failed call used nothing

				st.down.Store(false)
				st.hung.Store(false)
				_, err = k.AppendIDs(t.Context(), nil, 500)
				check(t, err)
			})
		})
	}
}

func TestHotPathDoesNotAllocate(t *testing.T) {
	ctx := t.Context()
	a, k := newOrderKey(t, newStore(), 1, segment.MaxRange)
	next(t, k)
	name, ids := []byte("order"), make([]firn.ID, 0, 100)
	allocs := testing.AllocsPerRun(1000, func() {
		k, err := a.Key(ctx, string(name))
		check(t, err)
		_, err = k.NextID(ctx)
		check(t, err)
		_, err = k.NextRange(ctx, 10)
		check(t, err)
		_, err = k.AppendIDs(ctx, ids, 100)
		check(t, err)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func BenchmarkNextID(b *testing.B) {
	ctx := b.Context()
	_, k := newOrderKey(b, newStore(), 1, segment.DefaultStep)
	for b.Loop() {
		if _, err := k.NextID(ctx); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkBareAtomicAdd(b *testing.B) {
	var counter atomic.Int64
	for b.Loop() {
		counter.Add(1)
	}
}

func BenchmarkAppend1000(b *testing.B) {
	ctx, ids := b.Context(), make([]firn.ID, 0, 1000)
	_, k := newOrderKey(b, newStore(), 1, segment.DefaultStep)
	for b.Loop() {
		if _, err := k.AppendIDs(ctx, ids, 1000); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkBareFill1000(b *testing.B) {
	ids := make([]firn.ID, 1000)
	for b.Loop() {
		for i := range ids {
			ids[i] = firn.ID(i)
		}
	}
}

func BenchmarkKey(b *testing.B) {
	ctx := b.Context()
	a, _ := newOrderKey(b, newStore(), 1, segment.DefaultStep)
	for b.Loop() {
		if _, err := a.Key(ctx, "order"); err != nil {
			b.Fatal(err)
		}
	}
}
