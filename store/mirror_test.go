package store_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
)

const key = "default/key/order"

// A pair is a mirror with its two stores.
type pair struct {
	*testing.T
	store.Store
	stores [2]*lossy.Store
}

func newPair(t *testing.T) pair {
	first, second := new(lossy.Store), new(lossy.Store)
	return pair{t, store.Mirror(first, second), [2]*lossy.Store{first, second}}
}

// eachSide runs a test with each of the stores as the one that misbehaves.
func eachSide(t *testing.T, test func(p pair, bad, good *lossy.Store)) {
	for side, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			test(p, p.stores[side], p.stores[1-side])
		})
	}
}

func (p pair) get(name string) store.Record {
	p.Helper()
	rec, err := p.Get(p.Context(), name)
	if err != nil {
		p.Fatal(err)
	}
	return rec
}

func (p pair) put(rec store.Record) store.Record {
	p.Helper()
	var err error
	if rec.Version, err = p.Put(p.Context(), rec); err != nil {
		p.Fatal(err)
	}
	return rec
}

func (p pair) wantRefused(rec store.Record, want error) {
	p.Helper()
	if _, err := p.Put(p.Context(), rec); !errors.Is(err, want) {
		p.Fatalf("writing %+v gave %v, want %v", rec, err, want)
	}
}

func raised(rec store.Record, mark int64) store.Record {
	rec.Mark = mark
	return rec
}

func TestMirror(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return store.Mirror(new(store.Memory), new(store.Memory)) })
}

func TestMirrorAcknowledgesOnlyWhatBothStoresTook(t *testing.T) {
	eachSide(t, func(p pair, bad, _ *lossy.Store) {
		rec := p.put(store.Record{Name: key, Mark: 1})
		bad.SetDown(true)
		_, err := p.Put(p.Context(), raised(rec, 100))
		if !errors.Is(err, lossy.ErrDown) {
			p.Fatalf("a write to one store gave %v", err)
		}
		if half := bad == p.stores[1]; errors.Is(err, stored.ErrHalfWritten) != half || strings.Contains(err.Error(), "second store") != half {
			p.Errorf("got %v", err)
		}
		if _, err := p.Get(p.Context(), key); !errors.Is(err, lossy.ErrDown) {
			p.Errorf("a read of one store gave %v", err)
		}
	})
}

func TestMirrorWritesOnlyOverWhatTheCallerRead(t *testing.T) {
	eachSide(t, func(p pair, bad, good *lossy.Store) {
		old := p.put(store.Record{Name: key, Mark: 1})
		backup := bad.Backup()
		p.put(raised(old, 100))
		bad.Restore(backup)
		p.get(key) // a later read must not make the old one count
		p.wantRefused(raised(old, 50), store.ErrConflict)
		if mark := good.Peek(key).Mark; mark != 100 {
			p.Errorf("the store that kept its writes is at %d", mark)
		}
	})
}

func TestMirrorTellsApartVersionsWithOneSum(t *testing.T) {
	eachSide(t, func(p pair, bad, good *lossy.Store) {
		created := p.put(store.Record{Name: key, Mark: 1})
		backup := bad.Backup()
		old := p.put(raised(created, 100))
		bad.Restore(backup)
		good.Set(key, 200)
		if now := p.get(key); now.Version <= old.Version || p.get(key).Version != now.Version {
			p.Errorf("version %d became %d, and then %d", old.Version, now.Version, p.get(key).Version)
		}
		p.wantRefused(raised(old, 150), store.ErrConflict)
	})
}

func TestMirrorReadsTheHigherMarkAndRepairsByWriting(t *testing.T) {
	eachSide(t, func(p pair, bad, good *lossy.Store) {
		bad.Set(key, 1, "step", "10")
		good.Set(key, 100, "step", "20")
		good.Set(key+"2", 7)
		listed, err := p.List(p.Context(), "default/")
		if err != nil || len(listed) != 2 || listed[0].Mark != 100 || listed[0].Attrs["step"] != "20" || listed[1].Mark != 7 {
			p.Fatalf("listed %+v, %v", listed, err)
		}
		for _, rec := range listed {
			p.put(rec)
			if got, want := bad.Peek(rec.Name), good.Peek(rec.Name); got.Mark != rec.Mark || !reflect.DeepEqual(got.Attrs, want.Attrs) {
				p.Errorf("the stores have %+v and %+v", got, want)
			}
		}
	})
}

func TestMirrorCreatesNothingThatEitherStoreHas(t *testing.T) {
	eachSide(t, func(p pair, bad, good *lossy.Store) {
		good.Set(key, 100)
		if p.wantRefused(store.Record{Name: key, Mark: 1}, store.ErrConflict); len(bad.All()) > 0 {
			p.Errorf("the wiped store has %v", bad.All())
		}
	})
}

func TestMirrorRefusesOneStoreTwice(t *testing.T) {
	st := new(lossy.Store)
	p := pair{T: t, Store: store.Mirror(st, lossy.Link(st, lossy.KilledAfter(1000)))}
	p.wantRefused(store.Record{Name: key, Mark: 1}, firn.ErrInvalid)
	p.wantRefused(p.get(key), firn.ErrInvalid)
}

func TestDriverThatRepeatsWritesIsNotOneStoreTwice(t *testing.T) {
	repeats := func(_ context.Context, call lossy.Call, do func() error) error {
		if call.Write {
			_ = do()
		}
		return do()
	}
	p := pair{T: t, Store: store.Mirror(new(lossy.Store), lossy.Link(new(lossy.Store), repeats))}
	for _, name := range []string{"a", "b", "c", "d"} {
		p.wantRefused(store.Record{Name: name, Mark: 1}, store.ErrConflict)
	}
}

func TestMirrorRefusesTwoSpacesOrTwoLayouts(t *testing.T) {
	for name, attr := range map[string]string{"default/space": "space", "default/meta": "layout"} {
		p := newPair(t)
		p.stores[0].Set(name, 1, attr, "one")
		p.stores[1].Set(name, 5, attr, "other")
		_, err := p.Get(t.Context(), name)
		if !errors.Is(err, firn.ErrMismatch) || !strings.Contains(err.Error(), "one") || !strings.Contains(err.Error(), "other") {
			t.Errorf("reading %s gave %v", name, err)
		}
	}
}

type clocked struct {
	store.Memory
	year  int
	local bool
}

func (c *clocked) Now(context.Context) (time.Time, error) {
	return time.Date(c.year, 1, 1, 0, 0, 0, 0, time.UTC), nil
}

func (c *clocked) UsesHostClock() bool { return c.local }

func TestMirrorHasOnlyAClockThatHostsShare(t *testing.T) {
	none, local, shared, other := new(store.Memory), &clocked{year: 2001, local: true}, &clocked{year: 2002}, &clocked{year: 2003}
	for _, c := range []struct {
		first, second store.Store
		year          int
	}{{none, none, 0}, {none, local, 0}, {local, shared, 2002}, {shared, local, 2002}, {shared, other, 2002}} {
		year := 0
		if clock, ok := store.Mirror(c.first, c.second).(store.Clock); ok {
			now, _ := clock.Now(t.Context())
			year = now.Year()
		}
		if year != c.year {
			t.Errorf("got the clock of %d, want that of %d", year, c.year)
		}
	}
}
