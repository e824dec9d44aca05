package lease_test

import (
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

func TestWindowGrowsWithAge(t *testing.T) {
	inWorld(t, func(w *world) {
		p, capped := w.start(), w.start(lease.WithMaxWindow(time.Minute))
		for _, age := range []time.Duration{0, 2 * time.Minute, time.Hour} {
			w.pass(age - p.clock.Monotonic())
			window := min(max(age, 5*time.Second), 10*time.Minute)
			if runway := p.Stats().Runway; runway > window+time.Millisecond || runway < window-20*time.Second {
				w.Errorf("at age %s the runway is %s", age, runway)
			}
		}
		writes := p.writes.Load()
		w.pass(100 * time.Second)
		if writes = p.writes.Load() - writes; writes != 10 || capped.Stats().Runway > time.Minute+time.Millisecond {
			w.Errorf("%d writes in 100 s; capped runway %s", writes, capped.Stats().Runway)
		}

		p.cut.Store(true)
		w.pass(9 * time.Minute)
		p.next()
		p.wantLog("cannot renew")
	})
}

func TestOutlivedLease(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.start(onlyWorkerZero)
		ceiling := w.ceiling(0)
		a.cut.Store(true)
		w.pass(ceiling.Sub(w.clock.Now()) - time.Millisecond)
		a.next()
		w.pass(time.Millisecond)
		a.wantStopped()

		b := w.start(onlyWorkerZero)
		b.next()
		a.cut.Store(false)
		w.pass(time.Minute)
		a.wantStopped()
		a.wantLog("lost a worker")
		w.wantError(a.Ready(), firn.ErrUnavailable, "0 is held by")
		b.next()

		if err := b.Close(); err != nil {
			w.Fatal(err)
		}
		w.pass(time.Second)
		if a.next(); a.Ready() != nil || a.Stats().LeasesLost != 1 {
			w.Errorf("ready: %v, stats: %+v", a.Ready(), a.Stats())
		}
	})
}

func TestRenewalWithALostReplyGrantsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(onlyWorkerZero)
		p.loseReplies.Store(true)
		w.pass(6 * time.Second)
		if p.wantStopped(); !w.ceiling(0).After(w.clock.Now()) {
			w.Fatal("the writes did not land")
		}
		p.loseReplies.Store(false)
		w.pass(time.Second)
		if p.next(); p.Stats().LeasesLost != 0 || p.Stats().StoreErrors == 0 {
			w.Errorf("stats are %+v", p.Stats())
		}
	})
}

func TestStaleReadLosesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start()
		old := w.backup()
		w.pass(10 * time.Second)
		p.staleReads.Store(old)
		w.pass(10 * time.Second)
		if p.next(); p.Stats().LeasesLost != 0 || p.staleReads.Load() != nil {
			w.Errorf("stats are %+v", p.Stats())
		}
	})
}

func TestLostReplyAndLaggingReadsStopNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(onlyWorkerZero)
		old := w.backup()
		w.pass(2 * time.Second)
		p.loseReplies.Store(true)
		for writes := p.writes.Load(); p.writes.Load() == writes; {
			w.pass(time.Millisecond)
		}
		p.loseReplies.Store(false)
		p.laggingReads.Store(old)
		for i := range 1000 {
			if p.next(); i == 300 {
				p.laggingReads.Store(nil)
			}
			w.pass(10 * time.Millisecond)
		}
		if p.Stats().StoreErrors < 2 || p.Stats().LeasesLost != 0 || strings.Contains(p.log.String(), "lost writes") {
			w.Errorf("stats are %+v, and the log:\n%s", p.Stats(), &p.log)
		}
	})
}

func TestSlowStoreFailsNoCall(t *testing.T) {
	for name, opts := range map[string][]lease.Option{"leased": nil, "pinned": {lease.WithWorker(0)}, "wide": {lease.WithWidth(3)}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.process()
				p.roundTrip = time.Second
				p.mustStart(opts...)
				for range 1200 {
					p.next()
					w.pass(100 * time.Millisecond)
				}
			})
		})
	}
}

func TestLivePinnedHolderOnASlowStoreKeepsItsWorker(t *testing.T) {
	for phase := range 14 {
		inWorld(t, func(w *world) {
			holder := w.process()
			holder.roundTrip = time.Second
			holder.mustStart(lease.WithWorker(0))
			w.pass(30*time.Second + time.Duration(phase)*time.Second/2)
			if err := w.process().start(lease.WithWorker(0)); !errors.Is(err, firn.ErrWorkerTaken) {
				t.Errorf("in phase %d the claimant got %v", phase, err)
			}
		})
	}
}

func TestLeaseResumesOnAStoreThatHasTurnedSlow(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start()
		w.pass(20 * time.Second)
		p.queueing.Store(int64(3100 * time.Millisecond))
		w.pass(2 * time.Minute)
		p.next()
	})
}

func TestWarnsOfAGeneratorWithoutAStoreOnItsWorker(t *testing.T) {
	storeless, err := snowflake.New(2, 13)
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	leased, err := lease.New(t.Context(), new(store.Memory), lease.WithWorker(77), lease.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if err != nil {
		t.Fatal(err)
	}
	if err := leased.Close(); err != nil || !strings.Contains(log.String(), "repeat each other's IDs") {
		t.Errorf("%v; the log is %q", err, &log)
	}
	runtime.KeepAlive(storeless)
}

func TestRestoredBackup(t *testing.T) {
	inWorld(t, func(w *world) {
		pair := lease.WithWorkers(0, 1)
		servers := []*process{w.start(pair), nil}
		w.pass(3 * time.Second)
		servers[1] = w.start(pair)
		old := w.backup()
		w.pass(time.Hour)
		tokens := w.record(0).Attrs["owner"] + w.record(1).Attrs["owner"]
		w.records.Store(old)

		// Both numbers look free now, yet neither may be used by both.
		for range 300 {
			w.pass(100 * time.Millisecond)
			if a, b := servers[0].Stats().Workers, servers[1].Stats().Workers; len(a) == 1 && len(b) == 1 && a[0] == b[0] {
				w.Fatalf("both hold %d", a[0])
			}
		}
		for _, p := range servers {
			p.wantLog("the store has lost writes")
			if token := w.record(p.next().Worker).Attrs["owner"]; token == tokens[:len(token)] || token == tokens[len(token):] {
				w.Error("the old claim was repaired, not made afresh")
			}
		}
	})
}

func TestRelease(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(onlyWorkerZero, lease.WithAddress("a:1"))
		w.pass(time.Minute)
		last := p.next().Time
		w.pass(time.Second)
		if err := p.Close(); err != nil || !w.ceiling(0).Equal(last.Add(time.Millisecond)) || w.record(0).Attrs["address"] != "" {
			w.Errorf("released to %v after an ID at %s: %v", w.record(0), last, err)
		}
		_, err := p.NextID(w.Context())
		w.wantError(err, firn.ErrClosed)
		w.wantError(p.Ready(), firn.ErrClosed)

		// A holder that issues nothing must leave the floor where it was.
		if err := w.start(onlyWorkerZero).Close(); err != nil || !w.ceiling(0).Equal(last.Add(time.Millisecond)) {
			w.Errorf("an idle holder left the ceiling at %s: %v", w.ceiling(0), err)
		}
	})
}

func TestReleaseLeavesASuccessorAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.start(onlyWorkerZero)
		a.cut.Store(true)
		w.pass(6 * time.Second)
		w.start(onlyWorkerZero)
		before := w.record(0)
		a.cut.Store(false)
		if err := a.Close(); err != nil || w.record(0).Version != before.Version {
			w.Errorf("the record went from %v to %v: %v", before, w.record(0), err)
		}
	})
}

func TestCeilingNeverFallsWithTheClock(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(onlyWorkerZero, layoutNamed(t, "seconds"))
		p.clock.Jump(-50 * time.Second)
		for last := w.ceiling(0); p.clock.Monotonic() < 2*time.Minute; last = w.ceiling(0) {
			w.pass(700 * time.Millisecond)
			if ceiling := w.ceiling(0); ceiling.Before(last) || ceiling.Nanosecond() != 0 || !p.next().Time.Before(ceiling) {
				w.Fatalf("the ceiling went from %s to %s", last, ceiling)
			}
		}
	})
}

func TestSmallJumpFailsNoCall(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start()
		p.clock.Jump(30 * time.Second)
		if at := p.next().Time; at.Sub(clocktest.Start).Round(time.Second) != 30*time.Second {
			w.Errorf("the ID's time is %s", at)
		}
	})
}

func TestWildReadingIsNotStored(t *testing.T) {
	for skip := range 12 {
		inWorld(t, func(w *world) {
			w.clockless = true
			p := w.process()
			p.clock.DistortOnce(skip, 50*24*time.Hour)
			p.mustStart(onlyWorkerZero)
			w.pass(10 * time.Second)
			if p.next().Time.After(w.clock.Now()) || w.ceiling(0).Sub(w.clock.Now()) > time.Minute {
				w.Errorf("wild reading %d: the ceiling is %s", skip, w.ceiling(0))
			}
		})
	}
}

func TestLargeJumpWaitsForTheStoresClock(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(onlyWorkerZero)
		p.clock.Jump(time.Hour)
		w.pass(20 * time.Second)
		if !p.next().Time.Equal(w.clock.Now()) || !p.Stats().ClockAlarm || w.ceiling(0).Sub(w.clock.Now()) > time.Minute {
			w.Errorf("followed the jump: %+v", p.Stats())
		}
		p.wantLog("keeping to monotonic time")

		w.clock.Jump(time.Hour)
		w.pass(10 * time.Second)
		if !p.next().Time.Equal(w.clock.Now()) || p.Stats().ClockAlarm {
			w.Errorf("did not follow the confirmed jump: %+v", p.Stats())
		}
	})
}

func TestLargeJumpMustLastWithoutAStoreClock(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, c := range map[string]struct {
		jump, lasts time.Duration
		followed    bool
	}{
		"a year for seconds":    {year, 3 * time.Second, false},
		"a year for minutes":    {year, 14 * time.Minute, false},
		"a year for good":       {year, 16 * time.Minute, true},
		"a night's suspend":     {8 * time.Hour, 45 * time.Second, true},
		"past the layout's end": {200 * year, time.Hour, false},
	} {
		for _, clocks := range []func(*world){func(w *world) { w.clockless = true }, func(w *world) { w.hostClock = true }} {
			t.Run(name, func(t *testing.T) {
				inWorld(t, func(w *world) {
					clocks(w)
					p := w.start(lease.WithWorker(0))
					p.clock.Jump(c.jump)
					for end := w.clock.Now().Add(c.lasts); w.clock.Now().Before(end); w.pass(time.Second) {
						p.next()
					}
					p.wantLog("keeping to monotonic time")
					if followed := p.next().Time.Equal(p.clock.Now()); followed != c.followed || p.Stats().ClockAlarm == followed {
						w.Fatalf("followed: %t, with %+v", followed, p.Stats())
					}
					if p.clock.Jump(-c.jump); !c.followed && (!p.next().Time.Equal(w.clock.Now()) || w.ceiling(0).Sub(w.clock.Now()) > time.Minute) {
						w.Errorf("the jump has left a trace: %+v, ceiling %s", p.Stats(), w.ceiling(0))
					}
				})
			})
		}
	}
}

func TestWayOutOfAJumpThatWasFollowed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.clockless = true
		p := w.start(lease.WithWorker(0))
		for _, jump := range []time.Duration{8 * time.Hour, -8 * time.Hour} {
			p.clock.Jump(jump)
			w.pass(time.Minute)
			p.next()
		}
		p.wantLog("for true times restart this process")
		if err := p.Close(); err != nil {
			w.Fatal(err)
		}
		w.start(lease.WithWorker(0)).wantLog("pin a number that has not been used")
		for _, p := range []*process{w.start(), w.start(lease.WithWorker(9))} {
			if at := p.next().Time; !at.Equal(w.clock.Now()) {
				w.Errorf("the ID's time is %s", at)
			}
		}
	})
}

func TestWarnsOfTheLayoutsEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(layoutNamed(t, "time:10,worker:2,sequence:4,epoch=2026-01-01,tick=1s"))
		p.wantLog("2026-01-01T00:17:04Z")
		w.pass(1024 * time.Second)
		_, err := p.NextID(w.Context())
		w.wantError(err, firn.ErrExhausted)
		w.wantError(p.Ready(), firn.ErrExhausted)
	})
}

func TestUnacknowledgedClaimsBlockNumbersBriefly(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.start(onlyWorkerZero)
		w.pass(time.Hour)
		old.cut.Store(true)
		w.pass(11 * time.Minute)
		if err := w.start(onlyWorkerZero).Close(); err != nil {
			w.Fatal(err)
		}
		old.loseReplies.Store(true)
		old.cut.Store(false)
		w.pass(2 * time.Second)
		old.loseReplies.Store(false)
		w.pass(8 * time.Second)
		if old.next(); old.Stats().Runway < 9*time.Minute {
			w.Errorf("the runway is %s", old.Stats().Runway)
		}
	})
}
