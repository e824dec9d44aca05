package handover_test

import (
	"errors"
	"maps"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/handover"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

func move(f *fleet.Fleet, from, to store.Store) error {
	plans, err := handover.Move{From: records.Store{Store: from, Name: "old"}, To: records.Store{Store: to, Name: "new"}}.Plan(f.Context())
	for i := 0; err == nil && i < len(plans); i++ {
		if plans[i].Elsewhere == "" {
			_, err = plans[i].Run(f.Context())
		}
	}
	return err
}

// moveKilledAfter reports whether the kill came before the move's end.
func moveKilledAfter(f *fleet.Fleet, writes int, from, to store.Store) bool {
	f.Helper()
	kill := lossy.KilledAfter(writes)
	err := move(f, lossy.Link(from, kill), lossy.Link(to, kill))
	if err != nil && !errors.Is(err, lossy.ErrDown) {
		f.Fatal(err)
	}
	return err != nil
}

func wantRefusal(f *fleet.Fleet, err error, text string) {
	f.Helper()
	if !errors.Is(err, firn.ErrMismatch) || !strings.Contains(err.Error(), text) {
		f.Fatalf("got %v, want a refusal that says %q", err, text)
	}
}

// usedStore has keys, a released worker, a set-aside one, and a second namespace from an older release.
func usedStore(f *fleet.Fleet) *lossy.Store {
	st := new(lossy.Store)
	f.CreateKeys(st)
	server := f.Start(st)
	f.Pass(2 * time.Second)
	server.Stop()
	_, _, err := lease.SetAside(f.Context(), st, "backfill")
	f.Must(err)
	st.Set("legacy/key/order", 7000, "step", "50", "halted", "9000")
	return st
}

func TestMoveKilledAfterAnyWrite(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		used, writes := usedStore(f), 1
		for ; ; writes++ {
			from, to := used.Backup(), new(lossy.Store)
			if !moveKilledAfter(f, writes, from, to) {
				break
			}
			wantOneUsable(f, from.Backup(), to.Backup())
			f.Must(move(f, from, to))
			wantCarried(f, used, to)
			wantFenced(f, from)
		}
		if writes < 2*len(used.All()) {
			f.Errorf("the move took %d writes, too few to have fenced and copied %d records", writes, len(used.All()))
		}
	})
}

func wantOneUsable(f *fleet.Fleet, stores ...*lossy.Store) {
	f.Helper()
	usable := 0
	for _, st := range stores {
		// An empty store is not yet the move's target, and would start a space of its own.
		if st.Peek("default/space").Version == 0 {
			continue
		}
		if generator, err := lease.New(f.Context(), st); err == nil {
			usable++
			f.Must(generator.Close())
		} else if !errors.Is(err, firn.ErrMismatch) {
			f.Fatal(err)
		}
	}
	if usable > 1 {
		f.Fatal("both stores grant workers")
	}
}

func wantCarried(f *fleet.Fleet, used, to *lossy.Store) {
	f.Helper()
	for _, want := range used.All() {
		got := to.Peek(want.Name)
		for _, attr := range []string{"grants", "since", "follows"} {
			delete(want.Attrs, attr)
			delete(got.Attrs, attr)
		}
		if got.Mark != want.Mark && want.Name != "default/space" || !maps.Equal(got.Attrs, want.Attrs) {
			f.Fatalf("the new store has %+v, want %+v", got, want)
		}
	}
}

// wantFenced looks at the old store as a release that knows nothing of fences would.
func wantFenced(f *fleet.Fleet, from *lossy.Store) {
	f.Helper()
	workers := int64(0)
	for _, rec := range from.All() {
		if strings.Contains(rec.Name, "/key/") && rec.Mark != math.MaxInt64 {
			f.Fatalf("%+v can still be reserved from", rec)
		}
		if strings.HasPrefix(rec.Name, "default/worker/") && rec.Attrs["aside"] != "" && rec.Attrs["owner"] == "" {
			workers++
		}
	}
	if _, err := snowflake.ParseLayout(from.Peek("default/meta").Attrs["layout"]); err == nil || workers != f.Layout.Workers() {
		f.Fatalf("%d workers are fenced, and reading the layout gives the error %v", workers, err)
	}
	_, err := f.TryStart(from)
	wantRefusal(f, err, "has moved from this store to new")
}

func TestMoveUnderLoadRepeatsNothing(t *testing.T) {
	fleet.Seeds(t, 40, func(f *fleet.Fleet) {
		from, to := new(lossy.Store), new(lossy.Store)
		f.CreateKeys(from)
		before := []*fleet.Server{f.Start(f.Slow(from)), f.Start(f.Slow(from)), f.Start(f.Slow(from))}
		f.Pass(4 * time.Second)
		for moveKilledAfter(f, 4+f.Rand.IntN(40), f.Slow(from), f.Slow(to)) {
			f.Pass(time.Second)
		}
		after := []*fleet.Server{f.Start(f.Slow(to)), f.Start(f.Slow(to))}
		f.Pass(time.Second)
		f.Must(move(f, f.Slow(from), f.Slow(to))) // once more, while the new store is in use
		f.WantWell(after...)
		for _, server := range before {
			if err := server.Failures()[""]; err == nil || !strings.Contains(err.Error(), "has moved") {
				f.Errorf("past its ceiling, a server of the old store has the failure %v", err)
			}
		}
	})
}

func TestKeyCreatedJustAfterAMoveIsRefused(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		from := usedStore(f)
		late := lossy.Before(lossy.Call{Name: "default/key/new", Write: true}, func() { f.Must(move(f, from, new(lossy.Store))) })
		keys, err := segment.New(lossy.Link(from, late), segment.WithLogger(fleet.NoLog))
		f.Must(err)
		defer keys.Close()
		wantRefusal(f, keys.Create(f.Context(), "new", 1, 10), "has moved")
		key, err := keys.Key(f.Context(), "new")
		if err == nil {
			_, err = key.NextID(f.Context())
		}
		wantRefusal(f, err, "has moved")
	})
}

func TestWorkerClaimedJustAfterAMoveIsRefused(t *testing.T) {
	for _, workerBits := range []string{"4", "16"} { // 16 bits are too many to fence every number
		fleet.Seeds(t, 1, func(f *fleet.Fleet) {
			layout, err := snowflake.ParseLayout("time:41,worker:" + workerBits + ",sequence:5,epoch=1999-01-01T00:00:00Z")
			f.Must(err)
			from := new(lossy.Store)
			late := lossy.Before(lossy.Call{Name: "default/worker/3", Write: true}, func() { f.Must(move(f, from, new(lossy.Store))) })
			generator, err := lease.New(f.Context(), lossy.Link(from, late), lease.WithLayout(layout), lease.WithWorkers(3, 3))
			if err == nil {
				generator.Close()
			}
			if err == nil || !strings.Contains(err.Error(), "has moved") {
				f.Fatalf("with %s worker bits, a claim that lands after the move gives %v", workerBits, err)
			}
		})
	}
}

func TestMoveRefusesBeforeItWrites(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		from, mirrored := usedStore(f), usedStore(f)
		f.ForgiveRepeats() // they are two spaces
		f.Start(store.Mirror(mirrored, new(lossy.Store))).Stop()
		newer := from.Backup()
		newer.Set("default/meta", 2)
		for _, c := range []struct {
			from, to *lossy.Store
			refusal  string
		}{
			{from, from, "already has records"},
			{from, from.Backup(), "already has records"},
			{from, mirrored, "already has records"},
			{mirrored, new(lossy.Store), "is mirrored"},
			{newer, new(lossy.Store), "format 2"},
		} {
			before := [][]store.Record{c.from.All(), c.to.All()}
			wantRefusal(f, move(f, c.from, c.to), c.refusal)
			if after := [][]store.Record{c.from.All(), c.to.All()}; !reflect.DeepEqual(before, after) {
				f.Errorf("a refused move changed %v to %v", before, after)
			}
		}
	})
}

func TestMoveThatWasGivenUpCanGoElsewhere(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		used := usedStore(f)
		for writes := 1; ; writes++ {
			from, abandoned, to := used.Backup(), new(lossy.Store), new(lossy.Store)
			if !moveKilledAfter(f, writes, from, abandoned) {
				break
			}
			f.Must(move(f, from, to))
			if err := move(f, from, abandoned); !errors.Is(err, firn.ErrMismatch) {
				f.Must(err)
			}
			wantOneUsable(f, from.Backup(), abandoned.Backup(), to.Backup())
			if to.Peek("default/space").Version == 0 { // the first move had got too far to be taken over
				to = abandoned
			}
			if got, want := to.Peek("default/key/order").Mark, used.Peek("default/key/order").Mark; got != want {
				f.Fatalf("killed after %d writes, the key arrived at %d, want %d", writes, got, want)
			}
		}
	})
}

func TestMoveLeavesSignsOfLifeBehind(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		from, to := usedStore(f), new(lossy.Store)
		from.Set("default/server/0", 7, "state", "ready")
		from.Set("default/key/server/0", 7)
		f.Must(move(f, from, to))
		if to.Peek("default/server/0").Version != 0 || to.Peek("default/key/server/0").Mark != 7 {
			f.Errorf("the new store has %v", to.All())
		}
	})
}
