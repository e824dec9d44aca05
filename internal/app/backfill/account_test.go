package backfill

import (
	"testing"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// A replaceableStore can be wiped under a mirror.
type replaceableStore struct{ store.Store }

func newMirroredFixture(t *testing.T) (*fixture, [2]*replaceableStore) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(300, "n % 3")
	sides := [2]*replaceableStore{{new(store.Memory)}, {new(store.Memory)}}
	f.opts.TimeColumn, f.times.Store = "made", store.Mirror(sides[0], sides[1])
	return f, sides
}

func rewriteAccount(t *testing.T, st store.Store, edit func(store.Record)) {
	t.Helper()
	records, err := st.List(t.Context(), names.Backfills("default"))
	if err != nil || len(records) != 1 {
		t.Fatalf("got %v, %v", records, err)
	}
	edit(records[0])
	if _, err := st.Put(t.Context(), records[0]); err != nil {
		t.Fatal(err)
	}
}

func TestARunOutlivesRepairsOfItsMirror(t *testing.T) {
	for name, disturb := range map[string]func(*testing.T, [2]*replaceableStore){
		"first wiped":  func(_ *testing.T, sides [2]*replaceableStore) { sides[0].Store = new(store.Memory) },
		"second wiped": func(_ *testing.T, sides [2]*replaceableStore) { sides[1].Store = new(store.Memory) },
		"synced": func(t *testing.T, sides [2]*replaceableStore) {
			rewriteAccount(t, store.Mirror(sides[0], sides[1]), func(store.Record) {})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, sides := newMirroredFixture(t)
			f.interrupt(1)
			f.afterPlan = func() { disturb(t, sides) } // while the record is still the earlier run's
			f.opts.Progress = func(int64) { disturb(t, sides) }
			f.mustRun()
			wantRising(t, f.Ints("SELECT sid FROM t ORDER BY made, id"), 300)
			if spent := f.workersSpent(); spent != 1 {
				t.Errorf("%d workers were spent", spent)
			}
		})
	}
}

func TestARunStopsWhenAnotherTakesOver(t *testing.T) {
	for name, takeOver := range map[string]func(store.Record){
		"of this release":   func(r store.Record) { r.Attrs[attrRun] = "another" },
		"of an earlier one": func(r store.Record) { delete(r.Attrs, attrRun) },
	} {
		t.Run(name, func(t *testing.T) {
			f, sides := newMirroredFixture(t)
			f.opts.Progress = func(int64) {
				rewriteAccount(t, store.Mirror(sides[0], sides[1]), takeOver)
				sides[0].Store = new(store.Memory)
			}
			f.mustFail("another run has taken over")
			if filled := f.Int("SELECT COUNT(sid) FROM t"); filled != int64(f.opts.Batch) {
				t.Errorf("%d rows were filled", filled)
			}
		})
	}
}
