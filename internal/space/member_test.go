package space_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

const record = "default/space"

func member(st store.Store, wanted string) *space.Member {
	return space.NewMember(st, "default", wanted, slog.New(slog.DiscardHandler))
}

func enter(t *testing.T, m *space.Member) space.Space {
	t.Helper()
	s, err := m.Enter(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantRefusal(t *testing.T, m *space.Member, kind error, text string) {
	t.Helper()
	if _, err := m.Enter(t.Context(), 0); !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, kind, text)
	}
}

func TestProcessesThatStartAtOnceAgreeOnTheSpace(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			first, second, mirrored := new(lossy.Store), new(lossy.Store), seed%2 == 0
			var (
				created  atomic.Int64
				starting sync.WaitGroup
			)
			for i := range uint64(20) {
				slow := lossy.Slow(100*seed+i, 5*time.Millisecond)
				st := lossy.Link(first, slow)
				if mirrored {
					st = store.Mirror(st, lossy.Link(second, slow))
				}
				m := member(st, "")
				m.OnCreate = func(context.Context, space.Space) { created.Add(1) }
				starting.Go(func() {
					if s, err := m.Enter(t.Context(), 0); err != nil || s.Name() != first.Peek(record).Attrs["space"] || s.Mirrored() != mirrored {
						t.Errorf("seed %d: got %+v, %v", seed, s, err)
					}
				})
			}
			if starting.Wait(); created.Load() != 1 {
				t.Errorf("seed %d: %d processes say that they made the space", seed, created.Load())
			}
		})
	}
}

func TestOnlyTheWantedSpaceIsEntered(t *testing.T) {
	st := new(lossy.Store)
	wantRefusal(t, member(st, "ours"), firn.ErrMismatch, "is empty")
	if len(st.All()) > 0 {
		t.Fatalf("a refused process wrote %v", st.All())
	}
	st.Set(record, 1, "space", "theirs", "part-of", "x ours")
	wantRefusal(t, member(st, "ours"), firn.ErrMismatch, "is space theirs, not ours")
	enter(t, member(st, "theirs"))

	keysOnly := member(st, "ours")
	keysOnly.KeysOnly = true
	enter(t, keysOnly)

	st.Set(record, 1, "space", "ours", "arriving", "m")
	wantRefusal(t, member(st, ""), firn.ErrMismatch, "still being moved")
}

func TestMirroredSpaceRefusesEitherStoreAlone(t *testing.T) {
	first, second := new(lossy.Store), new(lossy.Store)
	running := member(first, "")
	name := enter(t, running).Name()
	enter(t, member(store.Mirror(first, second), name))
	for _, st := range []store.Store{first, second} {
		wantRefusal(t, member(st, ""), firn.ErrMismatch, "is mirrored")
	}
	if s := enter(t, running); !s.Mirrored() || s.ViaMirror() {
		t.Errorf("a process from before the mirror sees %+v", s)
	}
}

func TestFalseMirrorLocksNobodyOut(t *testing.T) {
	st, other := new(lossy.Store), new(lossy.Store)
	wantRefusal(t, member(store.Mirror(st, st), ""), firn.ErrInvalid, "one and the same")
	enter(t, member(st, ""))
	wantRefusal(t, member(store.Mirror(st, st), ""), firn.ErrInvalid, "one and the same")
	enter(t, member(other, ""))
	wantRefusal(t, member(store.Mirror(st, other), ""), firn.ErrMismatch, "in the other")
	enter(t, member(st, ""))
	enter(t, member(other, ""))
}

func TestEnterReadsOnlyWhenItsSpaceIsTooOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		m := member(st, "")
		enter(t, m)
		st.SetDown(true)
		if _, err := m.Enter(t.Context(), time.Second); err != nil {
			t.Errorf("a fresh space gave %v", err)
		}
		time.Sleep(time.Second)
		if _, err := m.Enter(t.Context(), time.Second); !errors.Is(err, firn.ErrUnavailable) {
			t.Errorf("an old one gave %v", err)
		}
	})
}

func TestReportReachesOthersOnceTheStoreIsBack(t *testing.T) {
	st := new(lossy.Store)
	finder, other := member(st, ""), member(st, "")
	enter(t, finder)
	enter(t, other)
	st.SetDown(true)
	finder.Report(t.Context(), "a sign")
	if status := finder.Status(); status.Loss.Cause != "a sign" || status.News == 0 {
		t.Fatalf("the finder has %+v", status)
	}
	st.SetDown(false)
	if _, err := finder.Enter(t.Context(), time.Hour); err != nil {
		t.Fatal(err)
	}
	if enter(t, other); other.Status().Loss.Cause != "a sign" || other.Status().News != 1 {
		t.Fatalf("the other has %+v", other.Status())
	}

	before := st.Peek(record).Version
	if other.Report(t.Context(), "another sign"); st.Peek(record).Version != before {
		t.Error("one loss was passed on twice")
	}
}

func TestRecoveryEndsAnAlarmThatWasNotSent(t *testing.T) {
	st := new(lossy.Store)
	m := member(st, "")
	name := enter(t, m).Name()
	st.SetDown(true)
	m.Report(t.Context(), "a sign")
	st.Set(record, 5, "space", name, "recovered", "1000")
	st.SetDown(false)
	if s := enter(t, m); s.Loss().Cause != "" || m.Status().Loss.Cause != "" || s.RecoveredMs() != 1000 {
		t.Errorf("got %+v", m.Status())
	}
}

func TestRecordThatGoesBackIsALossUnlessTheReadIsStale(t *testing.T) {
	for name, lose := range map[string]func(st, backup *lossy.Store){
		"is gone":       func(st, _ *lossy.Store) { st.Wipe() },
		"has gone back": (*lossy.Store).Restore,
		"holds another": func(st, _ *lossy.Store) {
			st.Wipe()
			st.Set(record, 9, "space", "fresh")
		},
	} {
		st := new(lossy.Store)
		var stale *lossy.Store
		m := member(lossy.Link(st, func(_ context.Context, call lossy.Call, do func() error) error {
			if stale != nil && !call.Write {
				defer st.Restore(st.Backup())
				st.Restore(stale)
			}
			return do()
		}), "")
		enter(t, m)
		backup := st.Backup()
		if err := m.Set(t.Context(), map[string]string{"workers": "0-9"}); err != nil {
			t.Fatal(err)
		}

		stale = st.Backup()
		lose(stale, backup)
		if s := enter(t, m); s.Loss().Cause != "" || s.Attrs["workers"] != "0-9" || st.Peek(record).Attrs["lost"] != "" {
			t.Errorf("%s: a stale read left %+v", name, s)
		}
		stale = nil
		lose(st, backup)
		if enter(t, m); !strings.Contains(st.Peek(record).Attrs["lost"], name) || m.Status().News == 0 {
			t.Errorf("%s: the store has %+v", name, st.Peek(record))
		}
	}
}

func TestWipedStoreKeepsItsNameAndRefusesWhoeverNamesIt(t *testing.T) {
	st := new(lossy.Store)
	name := enter(t, member(st, "")).Name()
	running := member(st, name)
	enter(t, running)
	st.Wipe()
	wantRefusal(t, running, space.ErrEmptied, "firn store recover")
	wantRefusal(t, member(st, name), space.ErrEmptied, "firn store recover")
	if s := enter(t, member(st, "")); s.Name() != name || s.Loss().Cause == "" {
		t.Errorf("a process that names no space sees %+v", s)
	}
}

func TestForeignStoreIsNotWrittenTo(t *testing.T) {
	st := new(lossy.Store)
	running := member(st, enter(t, member(st, "")).Name())
	enter(t, running)
	st.Set(record, 1, "space", "theirs")
	before := st.Peek(record).Version
	running.Report(t.Context(), "a sign")
	if wantRefusal(t, running, firn.ErrMismatch, "theirs"); st.Peek(record).Version != before {
		t.Errorf("the other space has %+v", st.Peek(record))
	}
}
