package lease_test

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

var onlyWorkerZero = lease.WithWorkers(0, 0)

// All of these have one host name and PID.
func TestManyAtOnceGetDifferentWorkers(t *testing.T) {
	inWorld(t, func(w *world) {
		var wg sync.WaitGroup
		all := make([]*process, 200)
		for i := range all {
			all[i] = w.process()
			wg.Go(func() {
				if err := all[i].start(lease.WithWorkers(0, 199)); err != nil {
					w.Error(err)
				}
			})
		}
		wg.Wait()
		workers := map[int64]bool{}
		for _, p := range all {
			workers[p.next().Worker] = true
		}
		if len(workers) != len(all) {
			w.Errorf("%d workers for %d processes", len(workers), len(all))
		}
	})
}

func TestNumbersNeverRunOut(t *testing.T) {
	inWorld(t, func(w *world) {
		random := rand.New(rand.NewPCG(3, 4))
		var alive []*process
		for range 2000 {
			if len(alive) == 3 {
				if random.IntN(10) == 0 {
					alive[0].crash()
				} else if err := alive[0].Close(); err != nil {
					w.Fatal(err)
				}
				alive = alive[1:]
			}
			alive = append(alive, w.start(lease.WithRegion(0)))
			for _, p := range alive {
				p.next()
			}
			w.pass(time.Duration(random.IntN(100)) * time.Millisecond)
		}
	})
}

func TestRangeFull(t *testing.T) {
	inWorld(t, func(w *world) {
		for range 3 {
			w.start(lease.WithWorkers(4, 7))
		}
		w.wantError(w.process().start(lease.WithWorkers(4, 7), lease.WithWidth(2)), firn.ErrWorkerTaken, "need 2 and found 1")
		w.start(lease.WithWorkers(4, 7))
		w.pass(time.Hour)
		w.wantError(w.process().start(lease.WithWorkers(4, 7)), firn.ErrWorkerTaken,
			"4..7", "4 is held by", "7 is held by", "pid "+strconv.Itoa(os.Getpid()))
	})
}

func TestFreeNeedsBothClocks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(onlyWorkerZero).crash()
		fast, slow := w.process(), w.process()
		fast.clock.Jump(30 * time.Second)
		slow.clock.Jump(-30 * time.Second)
		w.wantError(fast.start(onlyWorkerZero), firn.ErrWorkerTaken)
		w.pass(6 * time.Second)
		w.wantError(slow.start(onlyWorkerZero), firn.ErrWorkerTaken)
		fast.mustStart(onlyWorkerZero).next()
	})
}

func TestQuickRestartOnOneNumber(t *testing.T) {
	for _, option := range []lease.Option{onlyWorkerZero, lease.WithWorker(0)} {
		inWorld(t, func(w *world) {
			var last time.Time
			for range 20 {
				p := w.start(option, layoutNamed(t, "seconds"))
				at := p.next().Time
				if !at.After(last) || at.After(w.clock.Now()) {
					w.Fatalf("tick %s after %s, at %s", at, last, w.clock.Now())
				}
				last = at
				if err := p.Close(); err != nil {
					w.Fatal(err)
				}
			}
		})
	}
}

func TestStoreDownAtStart(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.process()
		p.cut.Store(true)
		if w.wantError(p.start(), firn.ErrUnavailable, errCut.Error()); p.clock.Monotonic() != 0 {
			w.Errorf("a refusal took %s to report", p.clock.Monotonic())
		}
	})
}

func TestStartOutlastsABusyStoreButNotADeadOne(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.process()
		p.hang.Store(true)
		if w.wantError(p.start(), firn.ErrUnavailable, "deadline"); p.clock.Monotonic() > 35*time.Second {
			w.Errorf("gave up after %s", p.clock.Monotonic())
		}
		time.AfterFunc(15*time.Second, func() { p.hang.Store(false) })
		p.mustStart().next()
	})
}

func TestClaimWithALostReplyGrantsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		p := w.process()
		p.loseReplies.Store(true)
		w.wantError(p.start(), firn.ErrUnavailable)
	})
}

func TestWrongClockDoesNotClaim(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, off := range []time.Duration{61 * time.Second, -61 * time.Second} {
			p := w.process()
			p.clock.Jump(off)
			if w.wantError(p.start(), firn.ErrClock, "2026-01-01T00:00:00Z"); p.writes.Load() != 0 {
				w.Error("it wrote to the store")
			}
		}
	})
}

func TestNamespaceKeepsItsLayout(t *testing.T) {
	inWorld(t, func(w *world) {
		w.wantError(w.process().start(layoutNamed(t, "time:41,sequence:12,epoch=2030-01-01")), firn.ErrClock, "2030-01-01")
		beforeTheFirst := w.backup()
		w.start(layoutNamed(t, "leaf"))
		racer := w.process()
		racer.staleReads.Store(beforeTheFirst)
		for _, p := range []*process{w.start(), racer.mustStart()} {
			if p.Layout().String() != "leaf" {
				w.Errorf("adopted %s", p.Layout())
			}
		}
		w.wantError(w.process().start(layoutNamed(t, "js")), firn.ErrMismatch, "leaf", "js")
		w.start(layoutNamed(t, "js"), lease.WithNamespace("Default"))

		if _, err := w.records.Load().Put(w.Context(), store.Record{Name: "future/meta", Mark: 2}); err != nil {
			w.Fatal(err)
		}
		w.wantError(w.process().start(lease.WithNamespace("future")), firn.ErrMismatch, "format 2", "format 1")
	})
}

// These records are format 1. Every later release must read them.
func TestOpensFormatOne(t *testing.T) {
	inWorld(t, func(w *world) {
		const ceilingMs = 1767225603000
		for _, r := range []store.Record{
			{Name: "default/meta", Mark: 1, Attrs: map[string]string{"layout": "time:41,worker:5,sequence:7,epoch=2020-01-01T00:00:00Z,tick=1ms"}},
			{Name: "default/worker/0", Mark: ceilingMs, Attrs: map[string]string{"owner": "T", "holder": "a", "address": "a:7442", "renewed": "1767225599000"}},
			{Name: "default/worker/1", Mark: ceilingMs, Attrs: map[string]string{"holder": "b", "pinned": "true"}},
			{Name: "default/worker/2", Attrs: map[string]string{"holder": "sql", "aside": "true"}},
			{Name: "default/worker/10", Mark: ceilingMs - 9000, Attrs: map[string]string{"holder": "c"}},
		} {
			if _, err := w.records.Load().Put(w.Context(), r); err != nil {
				w.Fatal(err)
			}
		}
		ceiling := time.UnixMilli(ceilingMs).UTC()
		want := []lease.Worker{
			{Number: 0, State: lease.Held, Holder: "a", Address: "a:7442", Ceiling: ceiling},
			{Number: 1, State: lease.CoolingDown, Holder: "b", Pinned: true, Ceiling: ceiling},
			{Number: 2, State: lease.Aside, Holder: "sql"},
			{Number: 10, State: lease.Free, Holder: "c", Ceiling: ceiling.Add(-9 * time.Second)},
		}
		if got, err := lease.List(w.Context(), clockedLink{w.process()}); err != nil || got.Layout.String() != "js" || !slices.Equal(got.Workers, want) {
			w.Errorf("got %+v, %v", got, err)
		}
		if got := w.start(lease.WithWorkers(0, 3)).next().Worker; got != 3 {
			w.Errorf("leased %d", got)
		}
	})
}

func TestOptionsChooseWorkers(t *testing.T) {
	type options = []lease.Option
	for _, c := range []struct {
		options options
		want    []int64
	}{
		{options{lease.WithWorker(40)}, []int64{40}},
		{options{lease.WithRegion(2), lease.WithWorker(3), lease.WithWidth(2)}, []int64{67, 68}},
		{options{lease.WithRegion(1), lease.WithWorkers(62, 70), lease.WithWidth(2)}, []int64{62, 63}},
	} {
		inWorld(t, func(w *world) {
			if got := w.start(c.options...).Stats().Workers; !slices.Equal(got, c.want) {
				w.Errorf("holds %v, want %v", got, c.want)
			}
		})
	}
	for want, opts := range map[string]options{
		"region 32 is outside 0..31":   {lease.WithRegion(32)},
		"worker 32 is outside 0..31":   {lease.WithRegion(1), lease.WithWorker(32)},
		"worker -1 is outside 0..1023": {lease.WithWorker(-1)},
		"0-1024 is outside 0..1023":    {lease.WithWorkers(0, 1024)},
		"0-5 is outside 32..63":        {lease.WithRegion(1), lease.WithWorkers(0, 5)},
		"backwards":                    {lease.WithWorkers(5, 4)},
		"width 2 needs":                {lease.WithWorker(1023), lease.WithWidth(2)},
		"width 0":                      {lease.WithWidth(0)},
		"namespace":                    {lease.WithNamespace("a/worker")},
		"max window":                   {lease.WithMaxWindow(time.Second)},
		"zero Layout":                  {lease.WithLayout(snowflake.Layout{})},
	} {
		inWorld(t, func(w *world) { w.wantError(w.process().start(opts...), firn.ErrInvalid, want) })
	}
}

func TestSetAside(t *testing.T) {
	inWorld(t, func(w *world) {
		if err := w.start(lease.WithWorkers(2, 2)).Close(); err != nil {
			w.Fatal(err)
		}
		for _, want := range []int64{1, 0} {
			if got, _, err := lease.SetAside(w.Context(), w.process(), "backfill", lease.WithWorkers(0, 2)); got != want || err != nil {
				w.Errorf("set %d aside, %v; want %d", got, err, want)
			}
		}
		_, _, err := lease.SetAside(w.Context(), w.process(), "sql", lease.WithWorkers(0, 2))
		w.wantError(err, firn.ErrWorkerTaken, "used before")
		w.wantError(w.process().start(lease.WithWorkers(0, 1)), firn.ErrWorkerTaken, `0 is set aside for "backfill"`)
		w.wantError(w.process().start(lease.WithWorker(1)), firn.ErrWorkerTaken, `1 is set aside for "backfill"`)
	})
}

// risingGuard keeps every number below a bound that a test can raise.
type risingGuard struct{ atomic.Int64 }

func (g *risingGuard) Barred(context.Context) (func(int64) bool, error) {
	return func(worker int64) bool { return worker < g.Load() }, nil
}

func (g *risingGuard) Admit(_ context.Context, worker int64) (bool, error) {
	return worker >= g.Load(), nil
}

func TestLeavesANumberThatTheGuardTakes(t *testing.T) {
	inWorld(t, func(w *world) {
		guard := &risingGuard{}
		guard.Store(100)
		p := w.start(func(s *leaseopt.Settings) { s.Guard = guard })
		first := p.next().Worker
		guard.Store(200)
		w.pass(2 * time.Second)
		if second := p.next().Worker; first < 100 || second < 200 || w.record(first).Attrs["owner"] != "" {
			w.Errorf("held %d, then %d", first, second)
		}
	})
}
