package segment_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// steadily takes perSecond IDs a second, in ten lots, for d.
func steadily(t *testing.T, k *segment.Key, perSecond int, d time.Duration) {
	t.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		next(t, k)
		if rest := perSecond/10 - 1; rest > 0 {
			_, err := k.NextRange(t.Context(), rest)
			check(t, err)
		}
	}
}

func TestStuckPrefetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 100)
		next(t, k)
		st.down.Store(true)
		ids := draw(t, k, 30)
		synctest.Wait()
		if stats := k.Stats(); stats.FetchErrors != 1 || stats.Prefetched != 0 {
			t.Fatalf("want one failed prefetch: %+v", stats)
		}

		st.down.Store(false)
		for st.puts.Store(0); st.puts.Load() < 4; time.Sleep(100 * time.Millisecond) {
			ids = append(ids, next(t, k))
		}
		wantRising(t, ids)
		if stats := k.Stats(); stats.Starved != 0 {
			t.Errorf("prefetching did not resume: %+v", stats)
		}
	})
}

func TestSettledKeyNeverWaitsAndRidesOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 10)
		st.latency.Store(int64(50 * time.Millisecond))
		steadily(t, k, 10_000, 10*time.Second)
		starved := k.Stats().Starved

		steadily(t, k, 10_000, 30*time.Minute)
		if step := k.Stats().Step; step < 5_900_000 || step > 6_100_000 {
			t.Errorf("the step is %d, want ten minutes' worth", step)
		}
		st.down.Store(true)
		steadily(t, k, 10_000, time.Duration(k.Stats().Remaining/10_000-2)*time.Second)
		st.down.Store(false)
		steadily(t, k, 10_000, time.Minute)
		if stats := k.Stats(); stats.Starved != starved || stats.FetchErrors == 0 {
			t.Errorf("want failed prefetches and %d waits: %+v", starved, stats)
		}
	})
}

func TestStepStaysBetweenTheKeysStepAndTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, k := newOrderKey(t, newStore(), 1, 5000)
		steadily(t, k, 10_000_000, time.Minute)
		if step := k.Stats().Step; step != segment.MaxRange {
			t.Errorf("the step is %d at a high rate", step)
		}
		for range 30 {
			time.Sleep(20 * 365 * time.Hour)
			_, err := k.NextRange(t.Context(), int(max(k.Stats().Remaining/4, 1)))
			check(t, err)
		}
		if step := k.Stats().Step; step != 5000 {
			t.Errorf("the step is %d at a low rate", step)
		}
	})
}

func TestShortBurstWastesLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := newOrderKey(t, newStore(), 1, 1000)
		draw(t, k, 500)
		synctest.Wait()
		if mark := onlyKey(t, a).Mark; mark > 5001 {
			t.Errorf("500 IDs moved the mark to %d", mark)
		}
	})
}

// remote stands for servers that answer with ranges from their own buffers.
type remote struct {
	ledger.Ledger
	reserve func(ledger.Request) ledger.Range
}

func (r remote) Get(_ context.Context, key string) (ledger.Entry, error) {
	return ledger.Entry{Name: key, Step: 10}, nil
}

func (r remote) Reserve(_ context.Context, req ledger.Request) (ledger.Grant, error) {
	return ledger.Grant{Range: r.reserve(req)}, nil
}

func (remote) Check(context.Context, ledger.Request) (ledger.Grant, error) {
	return ledger.Grant{}, nil
}

func remoteKey(t *testing.T, reserve func(ledger.Request) ledger.Range) *segment.Key {
	return orderKey(t, newAllocator(t, nil, ledger.Use(remote{reserve: reserve})))
}

func TestLateRangeKeepsIDsRising(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 10)
		ids := draw(t, k, 1)
		st.latency.Store(int64(time.Second))
		ids = append(ids, draw(t, k, 200)...)
		wantRising(t, ids)
		if k.Stats().Starved == 0 {
			t.Error("the second range came before the first was used up")
		}
	})
}

func TestRangesOutOfOrderOrShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := []ledger.Range{
			{First: 100, Count: 2}, {First: 10, Count: 5}, {First: 101, Count: 2}, {First: 200, Count: 1},
			{First: 150, Count: 9}, {First: 300, Count: 1000},
		}
		k := remoteKey(t, func(ledger.Request) (r ledger.Range) {
			r, script = script[0], script[1:]
			return r
		})
		ids, err := k.AppendIDs(t.Context(), nil, 6)
		check(t, err)
		if want := []firn.ID{100, 101, 102, 200, 300, 301}; !slices.Equal(ids, want) {
			t.Errorf("got %v, want %v", ids, want)
		}
	})
}

func TestCatchesUpWithAServerFarBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, behind := 0, int64(1)
		k := remoteKey(t, func(req ledger.Request) ledger.Range {
			if calls++; calls == 1 {
				return ledger.Range{First: 200_000_000, Count: req.Count}
			}
			behind += req.Count
			return ledger.Range{First: behind - req.Count, Count: req.Count}
		})
		wantRising(t, draw(t, k, 20))
		synctest.Wait()
		if calls > 20 {
			t.Errorf("%d calls", calls)
		}
	})
}

func TestUselessRangesAreAnError(t *testing.T) {
	for _, useless := range []ledger.Range{{First: 1, Count: 5}, {First: 0, Count: 500}, {First: 500}, {First: math.MaxInt64 - 1, Count: 5}} {
		synctest.Test(t, func(t *testing.T) {
			k := remoteKey(t, func(req ledger.Request) ledger.Range {
				if req.Granted == 0 {
					return ledger.Range{First: 100, Count: 3}
				}
				return useless
			})
			ids, err := drain(t, k)
			wantError(t, err, firn.ErrUnavailable)
			if len(ids) != 3 {
				t.Errorf("got %v after the range %+v", ids, useless)
			}
		})
	}
}

func TestSlowStoreServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, key := newOrderKey(t, st, 1, 10)
		time.Sleep(time.Minute)
		st.latency.Store(int64(3 * time.Second)) // a reservation then takes longer than a first attempt may
		_, _ = key.NextID(t.Context())
		next(t, key)
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	st := new(store.Memory)
	for _, rec := range []store.Record{{Name: "default/meta", Mark: 2}, {Name: "default/key/order", Mark: 1}} {
		_, err := st.Put(t.Context(), rec)
		check(t, err)
	}
	alloc := newAllocator(t, st)
	_, nextErr := orderKey(t, alloc).NextID(t.Context())
	_, listErr := alloc.List(t.Context())
	for _, err := range []error{nextErr, listErr, alloc.Create(t.Context(), "new", 1, 1), alloc.Advance(t.Context(), "order", 9)} {
		if !errors.Is(err, firn.ErrMismatch) || !strings.Contains(err.Error(), "format 2") {
			t.Errorf("got %v", err)
		}
	}
}
