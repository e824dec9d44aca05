package engine

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/internal/testing/seeded"
)

// shapeOf has its epoch at clocktest.Start, so a manual clock begins in tick 0.
func shapeOf(highBits, seqBits, lowBits uint8) Shape {
	return Shape{EpochMs: clocktest.Start.UnixMilli(), TickMs: 1, Ticks: 1 << 40, TimeShift: highBits + seqBits + lowBits, SeqBits: seqBits, SeqShift: lowBits}
}

func start(t rapid.TB, shape Shape, c clock.Clock, workers ...int64) *Engine {
	e, err := New(Config{Shape: shape, Clock: c})
	if err != nil {
		t.Fatal(err)
	}
	for _, worker := range workers {
		e.Grant(Grant{worker, 0, math.MaxInt64})
	}
	return e
}

func next(ctx context.Context, e *Engine) (firn.ID, error) {
	if id := e.TryNext(); id != 0 {
		return id, nil
	}
	return e.Next(ctx, nil)
}

// noWait makes a call fail where it would wait.
var noWait = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// naiveTick is the twin: every ID of a tick, by plain arithmetic and a sort.
func naiveTick(s Shape, tick int64, workers []int64) []firn.ID {
	lows, perTick := int64(1)<<s.SeqShift, int64(1)<<s.SeqBits
	var ids []firn.ID
	for _, worker := range workers {
		for sequence := range perTick {
			if id := tick*(1<<s.TimeShift) + worker/lows*perTick*lows + sequence*lows + worker%lows; id != 0 {
				ids = append(ids, firn.ID(id))
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// drain has four callers race for a tick's IDs, singly and in batches, and returns them sorted.
func drain(t rapid.TB, e *Engine, count int) []firn.ID {
	var left atomic.Int64
	left.Store(int64(count))
	var wg sync.WaitGroup
	got := make([][]firn.ID, 4)
	for caller := range got {
		wg.Go(func() {
			for size := int64(1 + 3*(caller%2)); ; {
				n := min(size, left.Add(-size)+size)
				var err error
				switch {
				case n <= 0:
					return
				case size == 1:
					var id firn.ID
					id, err = next(noWait, e)
					got[caller] = append(got[caller], id)
				default:
					got[caller], err = e.Append(noWait, got[caller], int(n), nil)
				}
				if err != nil || !slices.IsSorted(got[caller]) {
					t.Errorf("caller %d got %v, %v", caller, got[caller], err)
					return
				}
			}
		})
	}
	wg.Wait()
	return slices.Sorted(slices.Values(slices.Concat(got...)))
}

func TestMatchesNaiveTwin(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		shape := shapeOf(rapid.Uint8Range(0, 3).Draw(t, "high"), rapid.Uint8Range(1, 6).Draw(t, "seq"), rapid.Uint8Range(0, 3).Draw(t, "low"))
		c := clocktest.Manual(clocktest.Start)
		e := start(t, shape, c)
		e.busyUntil = math.MaxInt64 // no random offsets
		var grants []Grant
		for _, worker := range rapid.SliceOfNDistinct(rapid.Int64Range(0, shape.Workers()-1), 1, -1, rapid.ID).Draw(t, "workers") {
			g := Grant{worker, rapid.Int64Range(0, 2).Draw(t, "floor"), rapid.Int64Range(3, 5).Draw(t, "ceiling")}
			grants = append(grants, g)
			e.Grant(g)
		}
		total := 0
		for tick := range int64(6) {
			var workers []int64
			for _, g := range grants {
				if g.Floor <= tick && tick < g.Ceiling {
					workers = append(workers, g.Worker)
				}
			}
			want := naiveTick(shape, tick, workers)
			if got := drain(t, e, len(want)); !slices.Equal(got, want) {
				t.Fatalf("tick %d: got %v, want %v", tick, got, want)
			}
			if id, err := next(noWait, e); err == nil {
				t.Fatalf("tick %d gave %d beyond its IDs", tick, id)
			}
			total += len(want)
			c.Advance(time.Millisecond)
		}
		if issued := e.Status().Issued; issued != uint64(total) {
			t.Fatalf("counted %d of %d IDs", issued, total)
		}
	})
}

func TestRunsMatchNaiveTwin(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		shape := shapeOf(rapid.Uint8Range(0, 3).Draw(t, "high"), rapid.Uint8Range(1, 6).Draw(t, "seq"), rapid.Uint8Range(0, 3).Draw(t, "low"))
		workers := rapid.SliceOfNDistinct(rapid.Int64Range(0, shape.Workers()-1), 1, -1, rapid.ID).Draw(t, "workers")
		c := clocktest.Manual(clocktest.Start)
		e := start(t, shape, c, workers...)
		e.busyUntil = math.MaxInt64 // no random offsets
		var (
			runs      []batch.Run
			want, got []firn.ID
			counted   int
		)
		for tick := range int64(3) {
			want = append(want, naiveTick(shape, tick, workers)...)
			// What a first pass leaves, a second must get.
			for _, leave := range []int{rapid.IntRange(0, 50).Draw(t, "leave"), 0} {
				for taken := (batch.Taken{}); taken.Wait == 0; counted += taken.Count {
					var err error
					if taken, err = e.TryRuns(runs, rapid.IntRange(1, 200).Draw(t, "n"), leave); err != nil {
						t.Fatal(err)
					}
					runs = taken.Runs
				}
				if left := len(want) - counted; left > leave || left < min(leave, len(want)/int(tick+1)-1) {
					t.Fatalf("%d IDs were left, want %d", left, leave)
				}
			}
			c.Advance(time.Millisecond)
		}
		for _, r := range runs {
			for i := range int64(r.Count) {
				got = append(got, r.First+firn.ID(i*r.Stride))
			}
		}
		if !slices.Equal(got, want) || counted != len(want) {
			t.Fatalf("%v counted as %d IDs; got %v, want %v", runs, counted, got, want)
		}
		if shape.SeqShift == 0 && len(runs) > 3*len(workers) {
			t.Fatalf("three ticks of %d workers are %d runs", len(workers), len(runs))
		}
	})
}

func TestRefusedCallsNeverReachTheNextTick(t *testing.T) {
	shape := shapeOf(1, 2, 0)
	c := clocktest.Manual(clocktest.Start.Add(time.Second))
	e := start(t, shape, c, 1)
	if _, err := e.Append(noWait, nil, 4, nil); err != nil {
		t.Fatal(err)
	}
	for range 10_000 {
		if id, err := next(noWait, e); !errors.Is(err, context.Canceled) {
			t.Fatalf("a full tick gave %d, %v", id, err)
		}
	}
	c.Advance(time.Millisecond)
	if got, want := drain(t, e, 4), naiveTick(shape, 1001, []int64{1}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWorkersChangeOnlyBetweenTicks(t *testing.T) {
	shape := shapeOf(0, 2, 2)
	c := clocktest.Manual(clocktest.Start.Add(time.Second))
	e := start(t, shape, c, 2)
	got := drain(t, e, 2)
	e.Grant(Grant{1, 0, math.MaxInt64})
	got = append(got, drain(t, e, 2)...)
	if want := naiveTick(shape, 1000, []int64{2}); !slices.Equal(got, want) {
		t.Fatalf("a new worker changed the open tick: got %v, want %v", got, want)
	}

	c.Advance(time.Millisecond)
	drain(t, e, 1)
	if unopened := e.Revoke(2); unopened != 1002 {
		t.Errorf("the first unopened tick is %d, want 1002", unopened)
	}
	if id, err := next(noWait, e); err == nil {
		t.Fatalf("%d came from a tick that holds a revoked worker", id)
	}
	c.Advance(time.Millisecond)
	if got, want := drain(t, e, 4), naiveTick(shape, 1002, []int64{1}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStopsAtTheCeilingAndWhenClosed(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	e := start(t, shapeOf(2, 4, 0), c)
	e.Grant(Grant{1, 0, 3})
	dst := []firn.ID{7}
	if ids, err := e.Append(t.Context(), dst, 49, nil); !errors.Is(err, ErrCeiling) || !slices.Equal(ids, dst) {
		t.Errorf("a batch across the ceiling gave %v, %v", ids, err)
	}
	e.Grant(Grant{1, 0, 10})
	if _, err := next(t.Context(), e); err != nil || e.Status().Runway != 7*time.Millisecond {
		t.Errorf("after a new grant: %v, runway %s", err, e.Status().Runway)
	}
	e.Close()
	if id, err := next(t.Context(), e); !errors.Is(err, firn.ErrClosed) {
		t.Errorf("after Close: %d, %v", id, err)
	}
}

func TestFloors(t *testing.T) {
	for floor, wantLead := range map[int64]time.Duration{2: 0, 5000: 5 * time.Second} {
		shape := shapeOf(2, 4, 0)
		e := start(t, shape, clocktest.Manual(clocktest.Start))
		e.Grant(Grant{1, floor, 9000})
		id, err := next(t.Context(), e)
		if tick, _, _ := shape.Split(uint64(id)); err != nil || tick != floor || e.Status().ClockLead != wantLead {
			t.Errorf("floor %d: tick %d, lead %s, %v", floor, tick, e.Status().ClockLead, err)
		}
	}
}

// Real time and real goroutines, with counters that are right, stuck, backwards and random.
func TestUniqueWhateverTheCycleCounterDoes(t *testing.T) {
	var backwards atomic.Uint64
	for name, counter := range map[string]func() uint64{
		"real":      nil,
		"stuck":     func() uint64 { return 42 },
		"backwards": func() uint64 { return -backwards.Add(1000) },
		"random":    func() uint64 { return rand.Uint64N(1 << 22) },
	} {
		t.Run(name, func(t *testing.T) {
			shape := shapeOf(3, 8, 0)
			shape.EpochMs = 0
			shape.Ticks = 1 << 50
			e := start(t, shape, clock.System{}, 1, 2, 5)
			if counter != nil {
				e.cycles = counter
			}
			var wg sync.WaitGroup
			got := make([][]firn.ID, 8)
			for caller := range got {
				wg.Go(func() {
					for range 1000 {
						id, err := next(t.Context(), e)
						if err == nil {
							got[caller], err = e.Append(t.Context(), append(got[caller], id), caller, nil)
						}
						if err != nil {
							t.Error(err)
						}
					}
					if !slices.IsSorted(got[caller]) {
						t.Errorf("caller %d saw IDs fall", caller)
					}
				})
			}
			wg.Wait()
			all := slices.Sorted(slices.Values(slices.Concat(got...)))
			if last, _, _ := shape.Split(uint64(all[len(all)-1])); last > e.Status().WallMs {
				t.Errorf("tick %d is in the future", last)
			}
			if len(slices.Compact(all)) != 36_000 {
				t.Error("IDs repeat")
			}
		})
	}
}

func TestUniqueWhenTheMonotonicClockGoesBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		c := clocktest.Manual(clocktest.Start.Add(24 * time.Hour))
		e := start(t, shapeOf(1, 2, 0), c, 1)
		var ids []firn.ID
		for range 20 {
			by := rapid.SampledFrom([]time.Duration{0, 5 * time.Millisecond, -3 * time.Millisecond, -time.Hour}).Draw(t, "by")
			if c.Advance(by); rapid.Bool().Draw(t, "the wall clock stays") {
				c.Jump(-by)
			}
			var err error
			if ids, err = e.Append(context.Background(), ids, 7, nil); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.IsSorted(ids) || len(slices.Compact(ids)) != 140 {
			t.Fatalf("got %v", ids)
		}
	})
}

func TestNoTickIsOpenedTwiceEvenIfGeneratorTimeGoesBack(t *testing.T) {
	c := clocktest.Manual(clocktest.Start.Add(time.Second))
	e := start(t, shapeOf(1, 2, 0), c, 1)
	ids, _ := e.Append(t.Context(), nil, 12, nil)
	c.Jump(-3 * time.Millisecond)
	e.time.now -= 3 * time.Millisecond
	if ids, err := e.Append(t.Context(), ids, 12, nil); err != nil || !slices.IsSorted(ids) || len(slices.Compact(ids)) != 24 {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestAFloorPastTheLayoutsEndIsNotReady(t *testing.T) {
	shape := shapeOf(2, 4, 0)
	e := start(t, shape, clocktest.Manual(clocktest.Start))
	e.Grant(Grant{1, shape.Ticks + 5, shape.Ticks + 9})
	if _, err := next(t.Context(), e); !errors.Is(err, firn.ErrExhausted) || !errors.Is(e.Status().Err, firn.ErrExhausted) {
		t.Errorf("a call gave %v, and the status %v", err, e.Status().Err)
	}
}

func TestALeaseAndAStorelessEngineClash(t *testing.T) {
	engine := func(storeless bool) *Engine {
		shape := shapeOf(5, 5, 0)
		shape.EpochMs, shape.Ticks = 0, 1<<50
		e, err := New(Config{Shape: shape, Clock: clock.System{}, Storeless: storeless})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(e.Close)
		return e
	}
	clashes := func(e *Engine, worker int64) bool { return e.Grant(Grant{worker, 0, math.MaxInt64}) }
	leased, otherLease, storeless := engine(false), engine(false), engine(true)
	got := []bool{clashes(leased, 1), clashes(otherLease, 1), clashes(storeless, 1), clashes(storeless, 2), clashes(leased, 2), clashes(leased, 2)}
	clashes(leased, 3)
	leased.Revoke(3)
	clashes(otherLease, 4)
	otherLease.Close()
	got = append(got, clashes(storeless, 3), clashes(storeless, 4))
	if want := []bool{false, false, true, false, true, false, false, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
