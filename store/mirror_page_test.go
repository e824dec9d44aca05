package store_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

func numbered(i int) string { return fmt.Sprintf("default/key/%02d", i) }

// walk returns the keys' marks and how many records it met. It calls between after each page.
func (p pair) walk(limit int, between func(page int)) (marks map[string]int64, met int) {
	p.Helper()
	marks = map[string]int64{}
	for page, q := 0, (store.Query{Prefix: "default/key/", Limit: limit}); page == 0 || q.Cursor != ""; page++ {
		records, next, err := p.Store.(store.Pager).Page(p.Context(), q)
		if err != nil {
			p.Fatal(err)
		}
		for _, rec := range records {
			marks[rec.Name] = rec.Mark
		}
		met, q.Cursor = met+len(records), next
		between(page)
	}
	return marks, met
}

func TestMirrorPagesHoldEachMergedRecordOnce(t *testing.T) {
	eachSide(t, func(p pair, bad, good *lossy.Store) {
		want := map[string]int64{}
		for i := range 30 {
			if want[numbered(i)] = 100; i%3 == 0 {
				bad.Set(numbered(i), 1)
				good.Set(numbered(i), 1)
			}
			if i%10 == 1 {
				bad.Set(numbered(i), 100)
			} else {
				good.Set(numbered(i), 100)
			}
		}
		for _, limit := range []int{1, 4, 20, 100} {
			if got, met := p.walk(limit, func(int) {}); !maps.Equal(got, want) || met != len(want) {
				p.Errorf("pages of %d have %d records: %v", limit, met, got)
			}
		}
	})
}

func TestMirrorPagesMissNothingThatIsRepairedMeanwhile(t *testing.T) {
	for repairAt := range 8 {
		eachSide(t, func(p pair, bad, good *lossy.Store) {
			for i := range 20 {
				if good.Set(numbered(i), 100); i%2 == 0 {
					bad.Set(numbered(i), 100)
				}
			}
			got, _ := p.walk(3, func(page int) {
				for i := 1; page == repairAt && i < 20; i += 2 {
					p.put(p.get(numbered(i)))
				}
			})
			if len(got) != 20 {
				p.Errorf("with a repair after page %d, the pages have %v", repairAt, got)
			}
		})
	}
}

func TestMirrorPagesFollowAnUnmirroring(t *testing.T) {
	eachSide(t, func(p pair, dropped, kept *lossy.Store) {
		p.put(store.Record{Name: "default/space", Mark: 1, Attrs: map[string]string{"space": "s", "mirror": "p"}})
		want := map[string]int64{}
		for i := range 12 {
			want[numbered(i)] = p.put(store.Record{Name: numbered(i), Mark: 100}).Mark
		}
		got, _ := p.walk(3, func(page int) {
			switch page {
			case 0:
				for _, rec := range dropped.All() {
					dropped.Set(rec.Name, 1<<62, "moved", "kept", "move", "p", "was-mark", strconv.FormatInt(rec.Mark, 10))
				}
			case 1:
				kept.Set("default/space", 2, "space", "s", "follows", "p")
				dropped.SetDown(true)
				p.get("default/space")
			}
		})
		if !maps.Equal(got, want) {
			p.Errorf("the pages have %v", got)
		}
	})
}

func TestMirrorPagesRefuseTheFenceOfAMove(t *testing.T) {
	eachSide(t, func(p pair, bad, _ *lossy.Store) {
		bad.Set(key, 1, "moved", "elsewhere", "move", "m")
		if _, _, err := store.Page(p.Context(), p.Store, store.Query{Limit: 5}); !errors.Is(err, firn.ErrMismatch) {
			p.Errorf("got %v", err)
		}
	})
}

type full struct{ store.Store }

func (full) CheckRoom(context.Context) error { return firn.ErrExhausted }

func TestMirrorHasTheLimitOfAStoreInUse(t *testing.T) {
	kept, dropped := new(lossy.Store), new(lossy.Store)
	p := pair{T: t, Store: store.Mirror(kept, full{dropped})}
	p.put(store.Record{Name: "default/space", Mark: 1, Attrs: map[string]string{"space": "s", "mirror": "p"}})
	if err := capacity.Check(t.Context(), p.Store); !errors.Is(err, firn.ErrExhausted) {
		t.Errorf("with both stores: %v", err)
	}
	kept.Set("default/space", 2, "space", "s", "follows", "p")
	p.get("default/space")
	if err := capacity.Check(t.Context(), p.Store); err != nil {
		t.Errorf("without the full store: %v", err)
	}
}

type stoppedClock struct {
	store.Store
	year int
}

func (c stoppedClock) Now(context.Context) (time.Time, error) {
	return time.Date(c.year, 1, 1, 0, 0, 0, 0, time.UTC), nil
}

func TestMirrorLeavesTheClockOfADroppedStore(t *testing.T) {
	for _, keptHasClock := range []bool{true, false} {
		kept := new(lossy.Store)
		second := store.Store(kept)
		if keptHasClock {
			second = stoppedClock{kept, 2002}
		}
		p := pair{T: t, Store: store.Mirror(stoppedClock{new(lossy.Store), 2001}, second)}
		p.paired()
		if now, err := clock.Read(t.Context(), p.Store); now.Year() != 2001 || err != nil {
			t.Errorf("with both stores it is %v: %v", now, err)
		}
		kept.Set(spaceName, 3, "space", "s", "follows", "p")
		p.get(spaceName)
		now, err := p.Store.(store.Clock).Now(t.Context())
		if err != nil || now.Year() == 2001 || (now.Year() == 2002) != keptHasClock || clock.IsHosts(p.Store) == keptHasClock {
			t.Errorf("alone, with a clock %t, it is %v: %v", keptHasClock, now, err)
		}
	}
}
