package segment_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func newFamily(t testing.TB, st store.Store, spec segment.Spec) *segment.Allocator {
	t.Helper()
	a := newAllocator(t, st)
	spec.Family = true
	check(t, a.Define(t.Context(), "ticket:", spec))
	return a
}

func TestFamilyCreatesKeysByUse(t *testing.T) {
	for spec, first := range map[segment.Spec]firn.ID{
		{}: 1, {Start: 500}: 500, {Ordered: true}: 1, {Max: 9}: 1, {Period: "year", Digits: 3, Format: "{yyyy}/{n}"}: 2000001,
	} {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			other := newAllocator(t, st)
			_, err := other.Key(t.Context(), "ticket:acme")
			wantError(t, err, firn.ErrUnknownKey)
			a := newFamily(t, st, spec)

			acme := keyNamed(t, other, "ticket:acme")
			_, err = a.Describe(t.Context(), "ticket:acme")
			wantError(t, err, firn.ErrUnknownKey)
			wantNext(t, acme, first)
			wantNext(t, keyNamed(t, a, "ticket:globex"), first)
			if id := next(t, keyNamed(t, a, "ticket:acme")); id <= first {
				t.Errorf("a second process got %d", id)
			}
			if got := describe(t, a, "ticket:acme"); got.Family != "ticket:" || got.Spec.Family || got.Spec.Format != spec.Format || got.Spec.Ordered != spec.Ordered {
				t.Errorf("%+v made %+v", spec, got)
			}
			for _, name := range []string{"ticket:", "ticket", "Ticket:acme"} {
				_, err := a.Key(t.Context(), name)
				wantError(t, err, firn.ErrUnknownKey)
			}
		})
	}
}

func TestProcessesRaceToCreateAFamilysKey(t *testing.T) {
	for _, spec := range []segment.Spec{{}, ordered} {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			newFamily(t, st, spec)
			st.latency.Store(int64(time.Millisecond))
			ids := make([]firn.ID, 8)
			var racers sync.WaitGroup
			for i := range ids {
				k := keyNamed(t, newAllocator(t, st), "ticket:acme")
				racers.Go(func() { ids[i], _ = k.NextID(t.Context()) })
			}
			racers.Wait()
			if wantDistinct(t, ids); slices.Min(ids) != 1 {
				t.Errorf("got %v", ids)
			}
		})
	}
}

func TestFamiliesMustNotOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFamily(t, newStore(), segment.Spec{})
		family := segment.Spec{Family: true}
		wantError(t, a.Define(t.Context(), "ticket:", family), firn.ErrKeyExists)
		wantError(t, a.Define(t.Context(), "ticket:", segment.Spec{}), firn.ErrKeyExists)
		wantError(t, a.Define(t.Context(), "ticket:eu:", family), firn.ErrInvalid)
		wantError(t, a.Define(t.Context(), "tick", family), firn.ErrInvalid)

		// A key that is created on purpose keeps its own settings.
		check(t, a.Create(t.Context(), "ticket:old", 7000, 10))
		wantNext(t, keyNamed(t, a, "ticket:old"), 7000)
	})
}

func TestFamilyWarnsWithoutAMirror(t *testing.T) {
	for st, want := range map[store.Store]bool{new(store.Memory): true, store.Mirror(new(store.Memory), new(store.Memory)): false} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			a := newAllocator(t, st, segment.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
			check(t, a.Define(t.Context(), "ticket:", segment.Spec{Family: true}))
			if strings.Contains(log.String(), "no mirror") != want {
				t.Errorf("%T logged %q", st, &log)
			}
		})
	}
}

func TestWipedStoreRestartsNoFamily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		wantNext(t, keyNamed(t, newFamily(t, st, segment.Spec{}), "ticket:acme"), 1)
		st.memory.Store(new(store.Memory))
		_, err := newAllocator(t, st).Key(t.Context(), "ticket:acme")
		wantError(t, err, firn.ErrUnknownKey)
	})
}

func TestHolderHaltsAFamilysKeyThatWasLostWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a := newFamily(t, st, ordered)
		backup := st.backup(t)
		k := keyNamed(t, a, "ticket:acme")
		draw(t, k, 3)
		st.memory.Store(backup)
		_, err := k.NextID(t.Context())
		wantError(t, err, firn.ErrHalted)
		_, err = keyNamed(t, newAllocator(t, st), "ticket:acme").NextID(t.Context())
		wantError(t, err, firn.ErrHalted)
	})
}

func TestRetiredFamilyCreatesNoMoreKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFamily(t, newStore(), segment.Spec{})
		acme := keyNamed(t, a, "ticket:acme")
		wantNext(t, acme, 1)
		check(t, a.Retire(t.Context(), "ticket:"))
		for name, reason := range map[string]string{"ticket:globex": "is retired", "ticket:": "prefix of a family"} {
			_, err := a.Key(t.Context(), name)
			if wantError(t, err, firn.ErrUnknownKey); !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: %v", name, err)
			}
		}
		draw(t, acme, 100)

		check(t, a.Revive(t.Context(), "ticket:"))
		check(t, a.Advance(t.Context(), "ticket:", 900))
		wantNext(t, keyNamed(t, a, "ticket:globex"), 900)
	})
}

func TestCreationIsRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFamily(t, newStore(), segment.Spec{})
		wantNext(t, keyNamed(t, a, "ticket:acme"), 1)
		admitted := 1
		for ; ; admitted++ {
			if _, err := a.Key(t.Context(), fmt.Sprint("ticket:", admitted)); err != nil {
				wantError(t, err, firn.ErrUnavailable)
				break
			}
		}
		if admitted != 10_000 {
			t.Errorf("%d keys were admitted at once", admitted)
		}
		wantNext(t, keyNamed(t, a, "ticket:acme"), 2)
		time.Sleep(time.Millisecond)
		wantNext(t, keyNamed(t, a, "ticket:globex"), 1)
	})
}

func TestFamilyWorksThroughAFloodOfUnknownKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		newFamily(t, st, segment.Spec{})
		a := newAllocator(t, st)
		for i, err := 0, error(nil); !errors.Is(err, firn.ErrUnavailable); i++ {
			_, err = a.Key(t.Context(), fmt.Sprint("typo", i))
		}
		wantNext(t, keyNamed(t, a, "ticket:acme"), 1)
	})
}

func TestIdleKeysAreEvictedAndGoOnRising(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const most = 50_000
		a := newFamily(t, new(store.Memory), segment.Spec{})
		check(t, a.Create(t.Context(), "order", 1, 1000))
		plain, idle, busy := orderKey(t, a), keyNamed(t, a, "ticket:idle"), keyNamed(t, a, "ticket:busy")
		wantNext(t, plain, 1)
		wantNext(t, idle, 1)
		wantNext(t, keyNamed(t, a, "ticket:forgotten"), 1)
		var busyIDs firn.ID
		for i := range most + 100 {
			keyNamed(t, a, fmt.Sprint("ticket:", i))
			if i%1000 == 0 {
				time.Sleep(time.Second)
				busyIDs++
				wantNext(t, busy, busyIDs)
			}
		}
		if held := len(a.Stats()); held > most {
			t.Errorf("%d keys are held", held)
		}
		wantNext(t, plain, 2)
		wantNext(t, busy, busyIDs+1)
		wantNext(t, keyNamed(t, a, "ticket:forgotten"), 11)
		wantNext(t, idle, 11)
		if keyNamed(t, a, "ticket:idle") != idle {
			t.Error("one name has two Keys")
		}
	})
}

func TestOverlapIsSeenDespiteARecentReadOfTheFamilies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		late := newAllocator(t, st)
		check(t, late.Create(t.Context(), "first", 1, 1))
		var early sync.WaitGroup
		early.Go(func() { newFamily(t, st, segment.Spec{}) })
		time.Sleep(time.Millisecond)
		wantError(t, late.Define(t.Context(), "ticket:eu:", segment.Spec{Family: true}), firn.ErrInvalid)
		early.Wait()
	})
}

// A round of checks takes a sample of a burst's keys, so that it stays short. The rest follow.
func TestLossOfOneKeyInABurstIsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		newFamily(t, st, segment.Spec{})
		a := newAllocator(t, st, segment.WithIdleChecks())
		for i := range 4000 {
			next(t, keyNamed(t, a, fmt.Sprint("ticket:", i)))
		}
		rec, err := st.Get(t.Context(), "default/key/ticket:2001")
		check(t, err)
		rec.Mark = 1
		_, err = st.Put(t.Context(), rec)
		check(t, err)

		before := st.gets.Load()
		time.Sleep(3 * time.Second)
		if reads := st.gets.Load() - before; reads > 1100 {
			t.Errorf("one round made %d reads", reads)
		}
		time.Sleep(10 * time.Second)
		if !describe(t, a, "ticket:2001").Halted {
			t.Error("the key is not halted")
		}
	})
}
