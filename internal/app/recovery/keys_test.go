package recovery_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/internal/testing/shop"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func allocator(f *fleet.Fleet, st store.Store, options ...segment.Option) *segment.Allocator {
	keys, err := segment.New(st, append(options, segment.WithLogger(fleet.NoLog))...)
	f.Must(err)
	f.Cleanup(func() { keys.Close() })
	return keys
}

func next(f *fleet.Fleet, keys *segment.Allocator, name string) (firn.ID, error) {
	key, err := keys.Key(f.Context(), name)
	if err != nil {
		return 0, err
	}
	return key.NextID(f.Context())
}

func TestEveryKindOfKeyGoesOnAboveItsLostIDs(t *testing.T) {
	for _, lostFor := range []time.Duration{0, 48 * time.Hour, 400 * 24 * time.Hour} { // the lost writes may have opened a period
		fleet.Seeds(t, 1, func(f *fleet.Fleet) {
			st := new(lossy.Store)
			all, backup := shop.Open(f, st), st.Backup()
			time.Sleep(lostFor)
			for range 3 {
				all.Trade(st)
			}
			st.Restore(backup)
			r := recovery.Recovery{By: 50, MaxWindow: time.Minute, DryRun: true}
			planned, err := run(f, r, st)
			f.Must(err)
			r.DryRun = false
			done, err := run(f, r, st)
			if f.Must(err); done.KeyCount != 9 || done.Families != 3 || done.Spent != 0 || !reflect.DeepEqual(newMarks(done), newMarks(planned)) {
				f.Errorf("it planned %+v and did %+v", planned, done)
			}
			all.Trade(st)

			keys := allocator(f, st)
			f.Must(keys.Revive(f.Context(), "retired"))
			if id, err := next(f, keys, "retired"); id != 52 || err != nil {
				f.Errorf("a retired key that had given ID 1 comes back at %d: %v", id, err)
			}
		})
	}
}

func newMarks(report recovery.Report) map[string]int64 {
	marks := map[string]int64{}
	for _, change := range report.Keys {
		marks[change.Name] = change.To
	}
	return marks
}

func TestLargeRecoveryLeavesNoIDInTheNextPeriodOrPastAMax(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) { // at midnight on 1 January 2000
		st := new(lossy.Store)
		keys := allocator(f, st)
		for name, spec := range map[string]segment.Spec{
			"day": {Period: "day", Digits: 3}, "day:": {Period: "day", Digits: 3, Family: true}, "max": {Max: 900}, "max:": {Max: 900, Family: true},
		} {
			f.Must(keys.Define(f.Context(), name, spec))
		}
		for range 3 {
			report, err := run(f, enough, st)
			if f.Must(err); report.Spent != 4 {
				f.Errorf("the report is %+v", report)
			}
		}
		for _, name := range []string{"day", "day:1", "max", "max:1"} {
			if id, err := next(f, keys, name); !errors.Is(err, firn.ErrExhausted) {
				f.Errorf("key %q gives %d: %v", name, id, err)
			}
		}
		time.Sleep(24 * time.Hour)
		for _, name := range []string{"day", "day:1", "day:2"} {
			if id, err := next(f, keys, name); id != 20000102_001 || err != nil {
				f.Errorf("on the next day, key %q gives %d: %v", name, id, err)
			}
		}
		// The lost writes may have raised the max, and used IDs above the one that survived.
		if err := keys.Change(f.Context(), "max", func(spec *segment.Spec) { spec.Max = 5000 }); !errors.Is(err, firn.ErrInvalid) {
			f.Errorf("raising the max into what may be lost: %v", err)
		}
	})
}

func TestRunningServerLeavesTheRangeOfAKeyThatWasLostWhole(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		st := new(lossy.Store)
		keys := allocator(f, st, segment.WithIdleChecks())
		f.Must(keys.Define(f.Context(), "t:", segment.Spec{Family: true}))
		backup := st.Backup()
		_, err := next(f, keys, "t:1")
		f.Must(err)
		st.Restore(backup)
		runUntilDone(f, st)
		time.Sleep(5 * time.Second)
		if id, err := next(f, keys, "t:1"); int64(id) <= enough.By || err != nil {
			f.Errorf("the key gives %d: %v", id, err)
		}
	})
}

func TestManyKeysAreAllRaisedAndFewReported(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		const members = 2500
		st := new(lossy.Store)
		keys := allocator(f, st)
		f.Must(errors.Join(keys.Define(f.Context(), "t:", segment.Spec{Family: true}), keys.Create(f.Context(), "zebra", 1, 1)))
		for i := range members {
			st.Set(fmt.Sprint("default/key/t:", i), 11, "family", "t:")
		}
		st.Set("default/key/t:999", 5, "family", "t:", "halted", "11")
		report, err := run(f, enough, st)
		f.Must(err)
		marks := newMarks(report)
		if report.KeyCount != members+1 || len(marks) != 200 || slices.Contains([]int64{marks["t:"], marks["zebra"], marks["t:999"]}, 0) {
			f.Errorf("of %d keys, the report has %v", report.KeyCount, marks)
		}
		for i := range members {
			if rec := st.Peek(fmt.Sprint("default/key/t:", i)); rec.Mark != 11+enough.By {
				f.Fatalf("got %+v", rec)
			}
		}
	})
}
