package mirroring_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/internal/testing/shop"
	"github.com/firn/firn/store"
)

// manyKeys is a little more than one sample.
const manyKeys, lastKey = 14_000, "default/key/t:13999"

// A large is a synced mirror of many keys, whose first store counts the records on its pages.
type large struct {
	*fleet.Fleet
	first  counted
	second store.Memory
}

type counted struct {
	store.Memory
	paged atomic.Int64
}

func (c *counted) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	page, next, err := c.Memory.Page(ctx, q)
	c.paged.Add(int64(len(page)))
	return page, next, err
}

func newLarge(f *fleet.Fleet) *large {
	l := &large{Fleet: f}
	for _, st := range []store.Store{&l.first, &l.second} {
		l.set(st, "default/space", 1, map[string]string{"space": "s", "mirror": "p", "synced": "true"})
		for i := range manyKeys {
			l.set(st, fmt.Sprintf("default/key/t:%05d", i), 1, nil)
		}
	}
	return l
}

func (l *large) set(st store.Store, name string, mark int64, attrs map[string]string) {
	l.Must(records.Store{Store: st}.Change(l.Context(), name, func(rec *stored.Record) (bool, error) {
		rec.Mark, rec.Attrs = mark, attrs
		return true, nil
	}))
}

func (l *large) markInSecond(name string) int64 {
	rec, err := l.second.Get(l.Context(), name)
	l.Must(err)
	return rec.Mark
}

// start does what a server does, and waits for its first comparisons.
func (l *large) start() *mirroring.Repairer {
	repairer := mirroring.NewRepairer(records.Store{Store: &l.first}, records.Store{Store: &l.second}, fleet.NoLog)
	repairer.Glance(l.Context(), fleet.Namespace)
	member := space.NewMember(repairer.Store.Store, fleet.Namespace, "", fleet.NoLog)
	_, err := member.Enter(l.Context(), 0)
	l.Must(err)
	var running sync.WaitGroup
	running.Go(func() { repairer.Run(l.Context(), fleet.Namespace, member) })
	l.Cleanup(running.Wait)
	time.Sleep(10 * time.Second)
	return repairer
}

func TestServerComparesALargeMirrorInSamples(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		l := newLarge(f)
		l.set(&l.first, lastKey, 70, nil)
		repairer := l.start()
		if paged := l.first.paged.Load(); paged >= manyKeys || !repairer.Stats().InSync {
			f.Errorf("the start read %d records, and found %+v", paged, repairer.Stats())
		}
		l.set(&l.first, "default/key/t:00000", 70, nil) // behind the samples, so only a whole comparison finds it in time
		time.Sleep(time.Minute)
		if stats := repairer.Stats(); l.markInSecond(lastKey) != 70 || stats != (mirroring.Stats{Losses: [2]uint64{0, 1}, Repaired: 2, InSync: true}) {
			f.Errorf("after the second sample: %+v", stats)
		}
		l.first.paged.Store(0)
		if time.Sleep(time.Minute); l.first.paged.Load() == 0 || l.first.paged.Load() >= manyKeys {
			f.Errorf("the minute after the repair read %d records", l.first.paged.Load())
		}
	})
}

func TestLossWhileNoServerRanIsRepairedAtTheStart(t *testing.T) {
	for _, sign := range []string{"default/space", "default/worker/3"} {
		fleet.Seeds(t, 1, func(f *fleet.Fleet) {
			l := newLarge(f)
			rec, _ := l.first.Get(f.Context(), sign) // the worker is absent
			l.set(&l.first, sign, 5, rec.Attrs)
			l.set(&l.first, lastKey, 70, nil)
			if stats := l.start().Stats(); l.markInSecond(lastKey) != 70 || !stats.InSync {
				f.Errorf("with %s behind: %+v", sign, stats)
			}
		})
	}
}

func TestFloodOfKeysHidesNoLossOfAWorker(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		l, second := &large{Fleet: f}, new(lossy.Store)
		repairer := mirroring.NewRepairer(records.Store{Store: &l.first}, records.Store{Store: second}, fleet.NoLog)
		l.set(repairer.Store, "default/worker/1", 1, nil)
		for i := range manyKeys {
			l.set(repairer.Store, fmt.Sprint("default/key/", i), 1, nil)
		}
		second.Wipe()
		if l.set(repairer.Store, "default/worker/1", 2, nil); repairer.Stats().Losses != [2]uint64{0, 1} {
			f.Errorf("got %+v", repairer.Stats())
		}
	})
}

func TestSyncCopiesEveryKindOfKey(t *testing.T) {
	fleet.Seeds(t, 4, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		all := shop.Open(f, s.pair(f))
		for side := range s {
			backup := s[side].Backup()
			all.Trade(s.pair(f))
			if s[side].Restore(backup); f.Rand.IntN(2) == 0 {
				s[side].Wipe()
			}
			all.Trade(s.pair(f))
			if s.sync(f); !s.alike() {
				f.Fatalf("the stores have %v and %v", s[0].All(), s[1].All())
			}
		}
		s[f.Rand.IntN(2)].Wipe()
		all.Trade(s.pair(f))
	})
}

func TestSyncBlamesTheStoreThatLacksASetting(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		s.sync(f)
		s[0].Set("default/counter/a", 7, "max", "10")
		s[1].Set("default/counter/a", 7, "max", "20", "revision", "1")
		s[0].Set("default/families", 0, "2", "true")
		s[1].Set("default/families", 0, "2", "true", "5", "true")
		if got := s.sync(f).Behind; got != [2]int{2, 0} || !s.alike() || s[0].Peek("default/counter/a").Attrs["max"] != "20" {
			f.Errorf("records behind, by store: %v; the first has %v", got, s[0].All())
		}
	})
}

type small struct {
	store.Store
	room error
}

func (small) MaxRecords() int                   { return 2 }
func (s small) CheckRoom(context.Context) error { return s.room }

func TestMirrorDoesNotBeginOnAStoreThatIsTooSmall(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		fits := func(room error) error {
			return mirroring.NewPair(records.Store{Store: s[0]}, records.Store{Store: small{s[1], room}}).CheckFits(f.Context(), fleet.Namespace)
		}
		isNew, isBeingLeft := fits(nil), fits(firn.ErrExhausted)
		if s.sync(f); !errors.Is(isNew, firn.ErrExhausted) || isBeingLeft != nil || fits(nil) != nil {
			f.Errorf("new: %v; full already: %v; once synced: %v", isNew, isBeingLeft, fits(nil))
		}
	})
}
