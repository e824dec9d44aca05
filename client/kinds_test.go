package client_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func startTwo(t *testing.T, st store.Store) []string {
	cfg := config.Config{Only: config.Segment}
	return []string{startServer(t, st, cfg).addr, startServer(t, st, cfg).addr}
}

// A clockStore's clock stands at a time of its own until it is started.
type clockStore struct {
	*rpctest.Store
	at      time.Time
	started atomic.Pointer[time.Time]
}

func (s *clockStore) Now(context.Context) (time.Time, error) {
	if started := s.started.Load(); started != nil {
		return s.at.Add(time.Since(*started)), nil
	}
	return s.at, nil
}

// The client's wall clock is decades off, and nowhere near midnight.
func TestALocalDatedKeyDropsItsIDsAtMidnight(t *testing.T) {
	t.Parallel()
	const toMidnight = 2 * time.Second
	st := &clockStore{Store: rpctest.NewStore(t), at: time.Date(2080, 12, 25, 16, 0, 0, 0, time.UTC).Add(-toMidnight)}
	st.Define(t, "daily", segment.Spec{Period: "day", Zone: "Asia/Shanghai", Format: "ORD-{yyyy}{mm}{dd}-{n}"})
	key := localKey(t, connect(t, startTwo(t, st)), "daily")

	id, err := key.NextID(t.Context())
	if err != nil || id/1e6 != 20801225 || key.Stats().Remaining == 0 {
		t.Fatalf("got %d, %v, and then %+v", id, err, key.Stats())
	}
	st.started.Store(new(time.Now()))
	time.Sleep(toMidnight + time.Second)
	id, err = key.NextID(t.Context())
	rpctest.Must(t, err)
	if label, err := key.Label(id); label != "ORD-20801226-000001" || key.Spec().Zone != "Asia/Shanghai" {
		t.Errorf("a second after midnight came %d, with the label %q (%v) and the settings %+v", id, label, err, key.Spec())
	}
}

func TestLocalOrderedKeysRiseAcrossClientsWithoutGaps(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]segment.Spec{"plain": {Ordered: true}, "dated": {Ordered: true, Period: "year"}} {
		t.Run(name, func(t *testing.T) {
			st := &clockStore{Store: rpctest.NewStore(t), at: time.Date(2080, 6, 1, 0, 0, 0, 0, time.UTC)}
			st.Define(t, "invoice", spec)
			addresses := startTwo(t, st)
			keys := []*segment.Key{localKey(t, connect(t, addresses), "invoice"), localKey(t, connect(t, addresses), "invoice")}
			var (
				mu      sync.Mutex
				all     []firn.ID
				highest firn.ID
				callers sync.WaitGroup
			)
			for caller := range 10 {
				callers.Go(func() {
					for range 20 {
						mu.Lock()
						before := highest
						mu.Unlock()
						ids, err := keys[caller%2].AppendIDs(t.Context(), nil, 1+caller%3)
						if err != nil || ids[0] <= before {
							t.Errorf("after %d had been returned came %d, %v", before, ids, err)
							return
						}
						mu.Lock()
						all, highest = append(all, ids...), max(highest, slices.Max(ids))
						mu.Unlock()
					}
				})
			}
			callers.Wait()
			slices.Sort(all)
			for i, id := range all {
				if id%1e6 != firn.ID(i+1) {
					t.Fatalf("ID number %d is %d", i+1, id)
				}
			}
			if held := keys[0].Stats().Remaining; held != 0 {
				t.Errorf("a client holds %d IDs", held)
			}
		})
	}
}

func TestLocalKeysLeaveAScarceKeyToOthers(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]segment.Spec{
		"bounded":           {Max: 999},
		"with a large step": {Start: 5001, Max: 5999, Step: 1000},
		"dated":             {Period: "year", Digits: 3},
		"of a family":       {Max: 999, Family: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st := &clockStore{Store: rpctest.NewStore(t), at: time.Date(2080, 6, 1, 0, 0, 0, 0, time.UTC)}
			if spec.Family {
				st.Define(t, "seat", spec)
			} else {
				st.Define(t, "seats", spec)
			}
			addresses := startTwo(t, st)
			idle, busy := localKey(t, connect(t, addresses), "seats"), localKey(t, connect(t, addresses), "seats")
			seen := map[firn.ID]bool{}
			take := func(key *segment.Key, most int) (taken int) {
				for ; taken < most; taken++ {
					id, err := key.NextID(t.Context())
					if errors.Is(err, firn.ErrExhausted) {
						break
					}
					if err != nil || seen[id] {
						t.Fatalf("got %d, %v", id, err)
					}
					seen[id] = true
				}
				return taken
			}
			take(idle, 100)
			take(busy, 1000)
			// It may have two ranges, each a sixteenth of what was left.
			if kept := take(idle, 1000); kept > 2*999/16 || len(seen) != 999 {
				t.Errorf("the idle client had kept %d IDs, and %d of the 999 were issued", kept, len(seen))
			}
		})
	}
}

func TestALocalKeyRefusesOnlyTheCallsThatDoNotFit(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]segment.Spec{"bounded": {Max: 7}, "ordered": {Max: 7, Ordered: true}} {
		t.Run(name, func(t *testing.T) {
			st := rpctest.NewStore(t)
			st.Define(t, "seats", spec)
			key := localKey(t, connect(t, startTwo(t, st)), "seats")
			rpctest.Must(t, nextError(t, key))
			_, err := key.AppendIDs(t.Context(), nil, 8)
			requireError(t, err, firn.ErrExhausted, "IDs left, not 8")

			var (
				served  atomic.Int64
				callers sync.WaitGroup
			)
			for range 20 {
				callers.Go(func() {
					if err := nextError(t, key); err == nil {
						served.Add(1)
					} else {
						requireError(t, err, firn.ErrExhausted, "seats")
					}
				})
			}
			callers.Wait()
			if served.Load() != 6 {
				t.Errorf("%d callers got the last 6 IDs", served.Load())
			}
		})
	}
}

func TestALocalKeyDropsItsIDsOnLearningThatItIsRetired(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	st.Define(t, "old", segment.Spec{Max: 1e9})
	key := localKey(t, connect(t, startTwo(t, st)), "old")
	rpctest.Must(t, nextError(t, key))
	rpctest.Must(t, st.Keys(t).Retire(t.Context(), "old"))

	_, err := key.AppendIDs(t.Context(), nil, 200) // enough to start a prefetch
	rpctest.Must(t, err)
	rpctest.Eventually(t, "the key holds nothing", func() bool { return key.Stats().Remaining == 0 })
	requireError(t, nextError(t, key), firn.ErrUnknownKey, "retired")
}
