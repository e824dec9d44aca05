package lease_test

import (
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
)

var pinnedToZero = lease.WithWorker(0)

func TestPinnedClaimantIsRefusedByALiveHolder(t *testing.T) {
	for _, holder := range []lease.Option{pinnedToZero, onlyWorkerZero} {
		inWorld(t, func(w *world) {
			p := w.start(holder)
			w.pass(time.Hour)
			for range 5 {
				w.wantError(w.process().start(pinnedToZero), firn.ErrWorkerTaken, "pid", "is alive")
			}
			p.next()
		})
	}
}

func TestClockBackOverARestart(t *testing.T) {
	for _, back := range []time.Duration{time.Second, time.Hour} {
		inWorld(t, func(w *world) {
			old := w.start(pinnedToZero)
			for range 110 {
				w.pass(100 * time.Millisecond)
				old.next()
			}
			old.crash()
			ceiling := w.ceiling(0)
			w.clock.Jump(-back)

			restarted := w.start(pinnedToZero)
			restarted.last = old.last
			for range 200 {
				if at := restarted.next().Time; at.Before(ceiling) {
					w.Fatalf("an ID at %s, below the old ceiling %s", at, ceiling)
				}
				w.pass(100 * time.Millisecond)
			}
		})
	}
}

func TestPinnedClaimantFollowsAReleaseAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.start(pinnedToZero)
		old.next()
		time.AfterFunc(time.Second, func() { _ = old.Close() })
		p := w.start(pinnedToZero)
		if p.next(); p.clock.Monotonic() > 2*time.Second {
			w.Errorf("waited %s", p.clock.Monotonic())
		}
	})
}

func TestPinnedHolderNeverSwitches(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.start(pinnedToZero)
		w.pass(time.Hour)
		a.cut.Store(true)
		b := w.start(pinnedToZero)
		a.cut.Store(false)
		w.pass(time.Minute)
		a.wantStopped()
		b.next()

		b.crash()
		w.pass(8 * time.Second)
		if worker := a.next().Worker; worker != 0 {
			w.Errorf("switched to %d", worker)
		}
		if err := a.Close(); err != nil {
			w.Fatal(err)
		}
		w.pass(time.Hour)
		w.wantError(w.process().start(onlyWorkerZero), firn.ErrWorkerTaken, "0 is pinned by")
	})
}

func TestPinnedClaimantIsNotRefusedByItself(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(pinnedToZero).crash()
		p := w.process()
		p.retryOnce.Store(true)
		p.mustStart(pinnedToZero).next()
	})
}
