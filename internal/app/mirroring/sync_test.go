package mirroring_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

type stores [2]*lossy.Store

func (s stores) halves(f *fleet.Fleet) (first, second records.Store) {
	return records.Store{Store: f.Slow(s[0]), Name: "first"}, records.Store{Store: f.Slow(s[1]), Name: "second"}
}

func (s stores) pair(f *fleet.Fleet) mirroring.Pair { return mirroring.NewPair(s.halves(f)) }

func (s stores) alike() bool {
	return slices.EqualFunc(s[0].All(), s[1].All(), func(a, b store.Record) bool {
		return a.Name == b.Name && a.Mark == b.Mark && maps.Equal(a.Attrs, b.Attrs)
	})
}

func (s stores) sync(f *fleet.Fleet) mirroring.Result {
	f.Helper()
	result, err := s.pair(f).Sync(f.Context(), fleet.Namespace, nil)
	f.Must(err)
	return result
}

func (s stores) synced(f *fleet.Fleet) bool {
	f.Helper()
	read, err := space.Read(f.Context(), s.pair(f), fleet.Namespace)
	f.Must(err)
	return read.Synced()
}

// newlyMirrored has the keys, and a worker set aside, in its first store only.
func newlyMirrored(f *fleet.Fleet) stores {
	s := stores{{}, {}}
	f.CreateKeys(s[0])
	_, _, err := lease.SetAside(f.Context(), s[0], "backfill", lease.WithLayout(f.Layout))
	f.Must(err)
	_, err = space.NewMember(s.pair(f), fleet.Namespace, "", fleet.NoLog).Enter(f.Context(), 0)
	f.Must(err)
	return s
}

func TestSyncCopiesWhatEitherStoreLacks(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		s[1].Set("default/key/order", 900, "step", "5")
		s[0].Set("other/key/order", 1)
		if got, want := s.sync(f), (mirroring.Result{Records: 5, Behind: [2]int{1, 3}, First: true}); got != want {
			f.Errorf("got %+v, want %+v", got, want)
		}
		if s[1].Peek("other/key/order").Version != 0 {
			f.Error("another namespace was copied")
		}
		s[1].Set("other/key/order", 1)
		if !s.alike() || !s.synced(f) || s[0].Peek("default/key/order").Mark != 900 {
			f.Errorf("the stores have %v and %v", s[0].All(), s[1].All())
		}
		if got, want := s.sync(f), (mirroring.Result{Records: 5}); got != want {
			f.Errorf("a second sync gave %+v, want %+v", got, want)
		}
	})
}

func TestEachStoreMayLoseWritesInTurnBetweenSyncs(t *testing.T) {
	fleet.Seeds(t, 60, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		servers := []*fleet.Server{f.Start(s.pair(f)), f.Start(s.pair(f))}
		s.sync(f)
		for round := range 4 {
			victim := s[(round+f.Rand.IntN(4)/3)%2]
			backup := victim.Backup()
			f.Pass(3 * time.Second)
			if victim.Restore(backup); f.Rand.IntN(2) == 0 {
				victim.Wipe()
			}
			servers[round%2].Stop()
			servers[round%2] = f.Start(s.pair(f))
			s.sync(f)
		}
		f.WantWell(servers...)
		if s[0].Peek("default/worker/15").Attrs["aside"] == "" || s[1].Peek("default/worker/15").Attrs["aside"] == "" {
			f.Error("the set-aside worker was lost")
		}
	})
}

func TestSyncTakesNoWriteUnderWayForALoss(t *testing.T) {
	fleet.Seeds(t, 30, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		s.sync(f)
		f.Start(s.pair(f))
		f.Start(s.pair(f))
		for range 10 {
			f.Pass(time.Second)
			if result := s.sync(f); result.Repaired() > 0 {
				f.Fatalf("got %+v", result)
			}
		}
	})
}

func TestSyncKilledAfterAnyWriteVouchesForNothing(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		for writes := 1; ; writes++ {
			s, kill := newlyMirrored(f), lossy.KilledAfter(writes)
			pair := mirroring.NewPair(records.Store{Store: lossy.Link(s[0], kill)}, records.Store{Store: lossy.Link(s[1], kill)})
			_, err := pair.Sync(f.Context(), fleet.Namespace, nil)
			if s.synced(f) && len(s[1].All()) != len(s[0].All()) {
				f.Fatalf("after %d writes it counts as synced, with %v", writes, s[1].All())
			}
			if s.sync(f); !s.alike() || !s.synced(f) {
				f.Fatalf("killed after %d writes and run again, it leaves %v and %v", writes, s[0].All(), s[1].All())
			}
			if err == nil {
				return
			}
		}
	})
}

func TestStoreWipedDuringASyncIsNotVouchedFor(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		_, err := s.pair(f).Sync(f.Context(), fleet.Namespace, func(_ string, done, total int) {
			if done == total {
				s[1].Wipe()
			}
		})
		if !errors.Is(err, firn.ErrUnavailable) || s.synced(f) {
			f.Fatalf("got %v; synced: %t", err, s.synced(f))
		}
		if s.sync(f); !s.alike() || !s.synced(f) {
			f.Errorf("the next sync leaves %v and %v", s[0].All(), s[1].All())
		}
	})
}

func TestSyncRefusesASpaceThatIsNotMirrored(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := stores{{}, {}}
		f.CreateKeys(s[0])
		if _, err := s.pair(f).Sync(f.Context(), fleet.Namespace, nil); !errors.Is(err, firn.ErrMismatch) || len(s[1].All()) > 0 {
			f.Errorf("got %v, and the second store has %v", err, s[1].All())
		}
	})
}

func TestRejoinKilledAfterAnyWrite(t *testing.T) {
	fleet.Seeds(t, 2, func(f *fleet.Fleet) {
		for writes := 1; writes <= 3; writes++ {
			s, kept := stores{{}, {}}, f.Rand.IntN(2)
			s[kept].Set("default/space", 9, "space", "s", "follows", "p")
			s[kept].Set("default/key/order", 500)
			s[1-kept].Set("default/space", 5, "space", "s", "mirror", "p", "synced", "true")
			s[1-kept].Set("default/key/order", 100)
			if _, err := s.pair(f).Sync(f.Context(), fleet.Namespace, nil); !errors.Is(err, firn.ErrMismatch) {
				f.Fatalf("before rejoining, a sync gives %v", err)
			}

			kill := lossy.KilledAfter(writes)
			_ = mirroring.NewPair(records.Store{Store: lossy.Link(s[0], kill)}, records.Store{Store: lossy.Link(s[1], kill)}).Rejoin(f.Context(), fleet.Namespace)
			f.Must(s.pair(f).Rejoin(f.Context(), fleet.Namespace))
			if s.synced(f) {
				f.Fatal("the earlier mirror's sync still counts")
			}
			if s.sync(f); !s.alike() || s[0].Peek("default/key/order").Mark != 500 || s[0].Peek("default/space").Attrs["mirror"] == "p" {
				f.Fatalf("killed after %d writes, it leaves %v and %v", writes, s[0].All(), s[1].All())
			}
		}
	})
}

func TestRejoinRefusesAFencedStore(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := stores{{}, {}}
		s[0].Set("default/space", 9, "space", "s", "follows", "p")
		s[1].Set("default/space", 5, "moved", "first", "move", "p")
		if err := s.pair(f).Rejoin(f.Context(), fleet.Namespace); !errors.Is(err, firn.ErrMismatch) || !strings.Contains(err.Error(), "second") {
			f.Errorf("got %v", err)
		}
	})
}

func TestSyncBlamesTheStoreThatLacksARelease(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		s.sync(f)
		s[0].Set("default/worker/0", 1000, "floor", "0", "holder", "a")
		s[1].Set("default/worker/0", 5000, "floor", "0", "holder", "a", "owner", "token", "renewed", "1")
		if got := s.sync(f).Behind; got != [2]int{0, 1} {
			f.Errorf("records behind, by store: %v", got)
		}
	})
}

func TestAHalfWrittenSignOfLifeIsNoLoss(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		s.sync(f)
		s[0].Set("default/server/0", 7, "state", "ready")
		if got, _, err := s.pair(f).Survey(f.Context(), fleet.Namespace, time.Now().Add(time.Hour)); got.Repaired() != 0 || err != nil {
			f.Errorf("a survey found %+v, %v", got, err)
		}
		if got := s.sync(f); got.Repaired() != 0 || !s.alike() {
			f.Errorf("got %+v, and the stores have %v and %v", got, s[0].All(), s[1].All())
		}
	})
}
