package segment_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// hearing is long enough for a process that is in use to hear of a change.
const hearing = 5 * time.Second

var everyKind = []segment.Spec{{}, ordered, {Period: "year"}, {Max: 1_000_000}}

func TestContradictionCreatesNothing(t *testing.T) {
	st := newStore()
	wantError(t, newAllocator(t, st).Define(t.Context(), "order", segment.Spec{Ordered: true, Step: 5}), firn.ErrInvalid)
	if st.puts.Load() != 0 {
		t.Errorf("it made %d writes", st.puts.Load())
	}
}

func TestANameIsTakenByAnyKind(t *testing.T) {
	for _, first := range everyKind {
		a, _ := defineOrderKey(t, newStore(), first)
		for _, second := range append(everyKind, segment.Spec{Family: true}) {
			wantError(t, a.Define(t.Context(), "order", second), firn.ErrKeyExists)
		}
	}
}

func TestCreationCanBeRepeatedAfterALostReply(t *testing.T) {
	st := newStore()
	a := newAllocator(t, st)
	check(t, a.Create(t.Context(), "first", 1, 1))
	st.loseReplies.Store(1) // that of the signpost
	wantError(t, a.Define(t.Context(), "order", ordered), firn.ErrUnavailable)
	_, err := a.Key(t.Context(), "order")
	wantError(t, err, firn.ErrUnknownKey)

	for _, spec := range []segment.Spec{{}, ordered} {
		again := newAllocator(t, st.backup(t))
		check(t, again.Define(t.Context(), "order", spec))
		wantNext(t, orderKey(t, again), 1)
	}
}

func TestBoundedKeyGivesEveryIDUpToItsMax(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const start = math.MaxInt32 - 4999
		a, k := defineOrderKey(t, newStore(), segment.Spec{Start: start, Max: math.MaxInt32})
		_, err := k.AppendIDs(t.Context(), nil, 5001)
		wantError(t, err, firn.ErrExhausted)
		wantError(t, a.Advance(t.Context(), "order", math.MaxInt32+2), firn.ErrInvalid)

		ids, err := drain(t, k)
		wantError(t, err, firn.ErrExhausted)
		if wantRising(t, ids); len(ids) != 5000 || ids[0] != start || ids[4999] != math.MaxInt32 {
			t.Fatalf("got %d IDs, up to %d", len(ids), ids[len(ids)-1])
		}
		if got := describe(t, a, "order"); got.Fullness != 1 || got.Next != 0 {
			t.Errorf("got %+v", got)
		}
		wantError(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Max-- }), firn.ErrInvalid)
		check(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Max++ }))
		wantNext(t, k, math.MaxInt32+1)
	})
}

func TestChangedFormatReachesEveryProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, own := defineOrderKey(t, st, segment.Spec{Format: "A{n}"})
		other := orderKey(t, newAllocator(t, st))
		next(t, other)
		wantError(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Format = "A1{n}" }), firn.ErrInvalid)
		check(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Format = "B{n}" }))
		check(t, keepUsing(t, other, hearing))
		for _, k := range []*segment.Key{own, other} {
			label, _ := k.Label(7)
			if id, err := k.ParseLabel("A7"); label != "B7" || id != 7 {
				t.Errorf("7 has the label %q, and its old one reads as %d, %v", label, id, err)
			}
		}
	})
}

// keepUsing takes an ID now and then, and returns the last error.
func keepUsing(t *testing.T, k *segment.Key, d time.Duration) (err error) {
	for began := time.Now(); time.Since(began) < d; time.Sleep(500 * time.Millisecond) {
		_, err = k.NextID(t.Context())
	}
	return err
}

func TestRetiredKeyKeepsItsMark(t *testing.T) {
	for _, spec := range everyKind {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			a, own := defineOrderKey(t, st, spec)
			other := orderKey(t, newAllocator(t, st))
			next(t, own)
			next(t, other)
			for range 2 {
				check(t, a.Retire(t.Context(), "order"))
				mark := describe(t, a, "order").Mark
				_, err := own.NextID(t.Context())
				wantError(t, err, firn.ErrUnknownKey)
				wantError(t, keepUsing(t, other, hearing), firn.ErrUnknownKey)
				_, err = newAllocator(t, st).Key(t.Context(), "order")
				wantError(t, err, firn.ErrUnknownKey)
				wantError(t, a.Define(t.Context(), "order", spec), firn.ErrKeyExists)
				if listed, err := a.List(t.Context()); len(listed) != 0 || !describe(t, a, "order").Retired {
					t.Fatalf("%+v is listed as %+v, %v", spec, listed, err)
				}

				check(t, a.Revive(t.Context(), "order"))
				wantNext(t, own, firn.ID(mark))
				next(t, other)
			}
		})
	}
}

func TestIdleProcessIssuesNothingOfAKeyRetiredLongAgo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, _ := defineOrderKey(t, st, segment.Spec{})
		server := orderKey(t, newAllocator(t, st, segment.WithIdleChecks()))
		next(t, server)
		check(t, a.Retire(t.Context(), "order"))
		time.Sleep(hearing)
		_, err := server.NextID(t.Context())
		wantError(t, err, firn.ErrUnknownKey)
	})
}

func TestSettingsSurviveTheLossOfEitherStore(t *testing.T) {
	for losing := range 2 {
		for _, spec := range everyKind {
			synctest.Test(t, func(t *testing.T) {
				stores := [2]*faultyStore{newStore(), newStore()}
				a, k := defineOrderKey(t, store.Mirror(stores[0], stores[1]), spec)
				last := next(t, k)
				backup := stores[losing].backup(t)
				check(t, a.Retire(t.Context(), "order"))
				stores[losing].memory.Store(backup)

				a = newAllocator(t, store.Mirror(stores[0], stores[1]))
				_, err := a.Key(t.Context(), "order")
				wantError(t, err, firn.ErrUnknownKey)
				check(t, a.Revive(t.Context(), "order"))
				if k = orderKey(t, a); next(t, k) <= last || k.Spec().Ordered != spec.Ordered {
					t.Errorf("%+v came back as %+v", spec, describe(t, a, "order"))
				}
			})
		}
	}
}

func TestBrowse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFamily(t, new(store.Memory), ordered)
		var members []string
		for i := range 25 {
			members = append(members, fmt.Sprintf("ticket:%02d", i))
			next(t, keyNamed(t, a, members[i]))
		}
		for _, name := range []string{"a", "z"} {
			check(t, a.Create(t.Context(), name, 1, 1))
		}
		check(t, a.Retire(t.Context(), "z"))
		for prefix, want := range map[string][]string{"": {"a", "ticket:", "z"}, "ticket:": members, "ticket:2": members[20:], "b": nil} {
			var got []string
			for q := (segment.Query{Prefix: prefix, Limit: 10}); ; {
				page, cursor, err := a.Browse(t.Context(), q)
				if check(t, err); len(page) > 10 {
					t.Errorf("a page has %d keys", len(page))
				}
				for _, key := range page {
					got = append(got, key.Name)
				}
				if q.Cursor = cursor; cursor == "" {
					break
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("prefix %q gave %q", prefix, got)
			}
		}
		if listed, err := a.List(t.Context()); len(listed) != 26 {
			t.Errorf("listed %+v, %v", listed, err)
		}
		_, _, err := a.Browse(t.Context(), segment.Query{Limit: 1001})
		wantError(t, err, firn.ErrInvalid)
	})
}

func TestDefineOutlastsARepeatedWriteOfItsSignpost(t *testing.T) {
	st := newStore()
	a := newAllocator(t, st)
	check(t, a.Create(t.Context(), "first", 1, 1))
	st.lostAs = store.ErrConflict
	st.loseReplies.Store(1)
	check(t, a.Define(t.Context(), "order", ordered))
	wantNext(t, orderKey(t, a), 1)
}

func TestLoserOfARaceToDefineFindsTheKey(t *testing.T) {
	for spec, name := range map[segment.Spec]string{{}: "order", ordered: "order", {Family: true}: "order:1"} {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			check(t, newAllocator(t, st).Create(t.Context(), "first", 1, 1))
			st.latency.Store(int64(time.Millisecond))
			var racers sync.WaitGroup
			for i := range 4 {
				a := newAllocator(t, st)
				racers.Go(func() {
					time.Sleep(time.Duration(i) * 300 * time.Microsecond)
					defined := a.Define(t.Context(), "order", spec)
					if _, err := a.Key(t.Context(), name); err != nil {
						t.Errorf("%+v: Define gave %v, and Key %v", spec, defined, err)
					}
				})
			}
			racers.Wait()
		})
	}
}

func TestRetireOvertakesAPrefetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, k := newOrderKey(t, st, 1, 10)
		next(t, k)
		st.replyDelay.Store(int64(50 * time.Millisecond))
		next(t, k)
		time.Sleep(time.Millisecond)
		st.replyDelay.Store(0)
		check(t, a.Retire(t.Context(), "order"))
		_, err := k.NextID(t.Context())
		wantError(t, err, firn.ErrUnknownKey)
	})
}

func TestHaltedKeyCannotBeRetired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, k := newOrderKey(t, st, 1, 10)
		backup := st.backup(t)
		next(t, k)
		st.memory.Store(backup)
		_, err := drain(t, k)
		wantError(t, err, firn.ErrHalted)
		wantError(t, a.Retire(t.Context(), "order"), firn.ErrHalted)
		check(t, a.Advance(t.Context(), "order", 1000))
		check(t, a.Retire(t.Context(), "order"))
	})
}

func TestReaderOfLabelsHearsOfANewFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, _ := defineOrderKey(t, st, segment.Spec{Format: "A{n}"})
		reader := orderKey(t, newAllocator(t, st, segment.WithIdleChecks()))
		check(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Format = "B{n}" }))
		time.Sleep(hearing)
		_, err := reader.ParseLabel("B7")
		check(t, err)
	})
}
