package handover_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/handover"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

// A mirrored is a mirror with three servers under load. Either of its stores may be the one to keep.
type mirrored struct {
	*fleet.Fleet
	stores        [2]*lossy.Store
	kept, dropped *lossy.Store
	servers       []*fleet.Server
}

func newMirrored(f *fleet.Fleet) *mirrored {
	m := &mirrored{Fleet: f, stores: [2]*lossy.Store{{}, {}}}
	side := f.Rand.IntN(2)
	m.kept, m.dropped = m.stores[side], m.stores[1-side]
	f.CreateKeys(m.both())
	for range 3 {
		m.servers = append(m.servers, f.Start(m.both()))
	}
	f.Pass(4 * time.Second)
	return m
}

func (m *mirrored) both() store.Store { return store.Mirror(m.Slow(m.stores[0]), m.Slow(m.stores[1])) }

// sync does what `firn store sync` does.
func (m *mirrored) sync() {
	m.Helper()
	pair := mirroring.NewPair(records.Store{Store: m.Slow(m.stores[0])}, records.Store{Store: m.Slow(m.stores[1])})
	m.Must(pair.Rejoin(m.Context(), fleet.Namespace))
	_, err := space.NewMember(pair, fleet.Namespace, "", fleet.NoLog).Enter(m.Context(), 0)
	m.Must(err)
	_, err = pair.Sync(m.Context(), fleet.Namespace, nil)
	m.Must(err)
}

func unmirroring(kept, dropped store.Store) handover.Unmirroring {
	u := handover.Unmirroring{Kept: records.Store{Store: kept, Name: "new"}, Logger: fleet.NoLog}
	if dropped != nil {
		u.Dropped = &records.Store{Store: dropped, Name: "old"}
	}
	return u
}

// unmirror kills the command now and then, and runs it again until it ends.
func (m *mirrored) unmirror() handover.Outcome {
	m.Helper()
	for {
		kill := lossy.KilledAfter(2 + m.Rand.IntN(40))
		outcome, err := unmirroring(lossy.Link(m.Slow(m.kept), kill), lossy.Link(m.Slow(m.dropped), kill)).Run(m.Context(), fleet.Namespace)
		if !errors.Is(err, lossy.ErrDown) {
			m.Must(err)
			return outcome
		}
		m.Pass(3 * time.Second)
	}
}

func TestUnmirrorFailsNoCall(t *testing.T) {
	fleet.Seeds(t, 50, func(f *fleet.Fleet) {
		m := newMirrored(f)
		// The kept store may be the one that has lost writes.
		backup := m.kept.Backup()
		f.Pass(2 * time.Second)
		switch f.Rand.IntN(3) {
		case 0:
			m.kept.Restore(backup)
		case 1:
			m.kept.Wipe()
		}
		if outcome := m.unmirror(); outcome != (handover.Outcome{Whole: true, Fenced: true}) {
			f.Errorf("got %+v", outcome)
		}
		wantFenced(f, m.dropped)
		m.servers = append(m.servers, f.Start(f.Slow(m.kept)), f.Start(m.both()))
		m.dropped.SetDown(f.Rand.IntN(2) == 0)
		f.WantWell(m.servers...)
	})
}

func TestUnmirrorFromAWipedStore(t *testing.T) {
	fleet.Seeds(t, 15, func(f *fleet.Fleet) {
		m := newMirrored(f)
		m.sync()
		m.dropped.Wipe()
		if outcome := m.unmirror(); !outcome.Fenced {
			f.Errorf("got %+v", outcome)
		}
		_, err := f.TryStart(m.dropped)
		wantRefusal(f, err, "has moved")
		f.WantWell(append(m.servers, f.Start(f.Slow(m.kept)))...)
	})
}

func TestUnmirrorFromADeadStore(t *testing.T) {
	fleet.Seeds(t, 30, func(f *fleet.Fleet) {
		m := newMirrored(f)
		m.sync()
		m.dropped.SetDown(true)
		f.Pass(4 * time.Second)
		outcome, err := unmirroring(f.Slow(m.kept), nil).Run(f.Context(), fleet.Namespace)
		if f.Must(err); outcome != (handover.Outcome{}) {
			f.Errorf("got %+v", outcome)
		}
		time.Sleep(3 * time.Second)
		for _, server := range m.servers {
			server.Failures() // those of the outage
		}
		m.servers = append(m.servers, f.Start(f.Slow(m.kept)))
		f.WantWell(m.servers...)

		m.dropped.SetDown(false)
		_, err = f.TryStart(m.dropped)
		wantRefusal(f, err, "is mirrored")
		if f.Rand.IntN(2) == 0 {
			m.unmirror()
			wantFenced(f, m.dropped)
			f.WantWell(m.servers...)
			return
		}

		// Mirrored again, the store that was dropped must be able to stand in for the other.
		m.servers[3].Stop()
		m.sync()
		time.Sleep(4 * time.Second)
		m.sync()
		m.kept.Wipe()
		f.WantWell(append(m.servers[:3], f.Start(m.both()))...)
	})
}

func TestUnmirrorNeedsAWholeStoreOrARecovery(t *testing.T) {
	fleet.Seeds(t, 4, func(f *fleet.Fleet) {
		m := newMirrored(f)
		m.sync()
		m.kept.Wipe()
		f.Start(m.both()) // brings the space's record back, but not every other
		m.dropped.SetDown(true)

		u := unmirroring(m.kept, nil)
		if _, err := u.Run(f.Context(), fleet.Namespace); !errors.Is(err, handover.ErrNotWhole) {
			f.Fatalf("got %v", err)
		}
		errRecovery := errors.New("the recovery failed")
		u.Recover = func(context.Context) error { return errRecovery }
		if _, err := u.Run(f.Context(), fleet.Namespace); !errors.Is(err, errRecovery) {
			f.Fatalf("got %v", err)
		}
		_, err := f.TryStart(m.kept)
		wantRefusal(f, err, "is mirrored")
	})
}

func TestUnmirrorRefusesWhatIsNoMirror(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		single, pair := usedStore(f), [2]*lossy.Store{{}, {}}
		f.CreateKeys(store.Mirror(pair[0], pair[1]))
		for name, stores := range map[string][2]store.Store{
			"never mirrored": {single, new(lossy.Store)}, "never mirrored, other store away": {single, nil},
			"one store twice": {pair[0], pair[0]}, "another space": {pair[0], single},
		} {
			if _, err := unmirroring(stores[0], stores[1]).Run(f.Context(), fleet.Namespace); err == nil {
				f.Errorf("%s: no error", name)
			}
		}
		f.Start(single).Stop()
		f.Start(store.Mirror(pair[0], pair[1])).Stop()
	})
}
