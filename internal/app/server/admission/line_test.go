package admission

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

const maxWait = 5 * time.Second

// Fake time starts in 2000. Ticks of 10 ms and more are slept through on it, and not in the kernel.
const (
	sonyflake = "time:39,sequence:8,machine:16,epoch=1999-01-01,tick=10ms"
	coarse    = "time:31,worker:10,sequence:13,epoch=1999-01-01,tick=1s"
)

// A crowd asks a real generator for IDs, and notes what became of each request.
type crowd struct {
	*Line
	t         *testing.T
	generator *lease.Generator
	calls     sync.WaitGroup

	mu  sync.Mutex
	ids []firn.ID
}

type outcomes struct {
	ids             int
	served, refused []time.Duration
}

func withCrowd(t *testing.T, spec string, test func(*testing.T, *crowd)) {
	synctest.Test(t, func(t *testing.T) {
		layout, err := snowflake.ParseLayout(spec)
		if err != nil {
			t.Fatal(err)
		}
		supply := Supply{Tick: layout.Tick(), PerTick: int(layout.PerTick()), RunLength: int(layout.PerTick())}
		generator, err := lease.New(t.Context(), new(store.Memory), lease.WithLayout(layout), leaseopt.RunsTo(&supply.Source))
		if err != nil {
			t.Fatal(err)
		}
		defer generator.Close()
		time.Sleep(2 * time.Second) // past the floor, and at the start of a tick
		c := &crowd{Line: NewLine(supply), t: t, generator: generator}
		test(t, c)
		c.calls.Wait()
		time.Sleep(2 * supply.Tick)
		if c.dealing.Load() || c.busyLanes() != 0 {
			t.Error("the line is not empty at the end")
		}
		if slices.Sort(c.ids); len(slices.Compact(c.ids)) != len(c.ids) {
			t.Error("an ID was given twice")
		}
	})
}

func (c *crowd) take(want Want, o *outcomes) {
	ctx, cancel := context.WithTimeout(context.Background(), maxWait)
	defer cancel()
	start := time.Now()
	runs, err := c.Take(ctx, want)
	ids := batch.AppendIDs(nil, runs)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case errors.Is(err, firn.ErrUnavailable):
		o.refused = append(o.refused, time.Since(start))
	case err != nil || len(ids) < want.Least || len(ids) > want.Most || !slices.IsSorted(ids):
		c.t.Errorf("%+v got %d IDs, %v", want, len(ids), err)
	default:
		c.ids, o.ids, o.served = append(c.ids, ids...), o.ids+len(ids), append(o.served, time.Since(start))
	}
}

// offer sends a request at each interval, for so long.
func (c *crowd) offer(want Want, interval, length time.Duration) *outcomes {
	o := new(outcomes)
	c.calls.Go(func() {
		for range length / interval {
			c.calls.Go(func() { c.take(want, o) })
			time.Sleep(interval)
		}
	})
	return o
}

func exactly(n int) Want { return Want{Least: n, Most: n} }

func percentile(times []time.Duration, p int) time.Duration {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}

func TestABurstIsServedAsFarAsTheLayoutAllows(t *testing.T) {
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		var o outcomes
		for range 300 {
			c.calls.Go(func() { c.take(exactly(1000), &o) })
		}
		one := c.offer(exactly(1), 7*time.Millisecond, 4*time.Second)
		c.calls.Wait()
		if possible := 25_600 * 5; o.ids < possible*85/100 || slices.Max(o.refused) != 0 || c.Refused() != uint64(len(o.refused)) {
			t.Errorf("%d of %d IDs were served, and %d requests refused after up to %v", o.ids, possible, len(o.refused), slices.Max(o.refused))
		}
		if len(one.refused) > 0 || slices.Max(one.served) > 10*time.Millisecond {
			t.Errorf("one ID took up to %v, and %d were refused", slices.Max(one.served), len(one.refused))
		}
	})
}

func TestLastingOverload(t *testing.T) {
	const length = 15 * time.Second
	for name, c := range map[string]struct {
		layout       string
		count, times int
	}{
		"twice":               {sonyflake, 1000, 2},
		"ten times":           {sonyflake, 1000, 10},
		"in small requests":   {sonyflake, 100, 2},
		"in long ones":        {sonyflake, 20_000, 10},
		"with ticks of 1 s":   {coarse, 1000, 2},
		"ten times those too": {coarse, 1000, 10},
	} {
		t.Run(name, func(t *testing.T) {
			withCrowd(t, c.layout, func(t *testing.T, line *crowd) {
				start, idTime := time.Now(), line.supply.Tick/time.Duration(line.supply.PerTick)
				many := line.offer(exactly(c.count), idTime*time.Duration(c.count)/time.Duration(c.times), length)
				one := line.offer(exactly(1), 7*time.Millisecond, length)
				line.calls.Wait()
				if possible := int(time.Since(start) / idTime); many.ids+one.ids < possible*9/10 {
					t.Errorf("%d of %d IDs reached callers", many.ids+one.ids, possible)
				}
				if late := percentile(many.refused, 90); len(many.refused) == 0 || late != 0 {
					t.Errorf("of %d refusals, a tenth took %v or more", len(many.refused), late)
				}
				if wait := percentile(one.served, 99); wait >= 50*time.Millisecond || len(one.refused) > 0 {
					t.Errorf("one ID took %v at p99, and %d were refused", wait, len(one.refused))
				}
			})
		})
	}
}

func TestAFloodOfSingleIDsWaitsLittleAndStarvesNobody(t *testing.T) {
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		var one, many outcomes
		c.calls.Go(func() { c.take(exactly(5000), &many) })
		for range 50 {
			time.Sleep(5 * time.Millisecond)
			for range 512 { // twice what a tick has
				c.calls.Go(func() { c.take(exactly(1), &one) })
			}
			time.Sleep(5 * time.Millisecond)
		}
		c.calls.Wait()
		if wait := slices.Max(one.served); wait >= 50*time.Millisecond || slices.Max(one.refused) != 0 || one.ids+many.ids < 50*256 || many.ids != 5000 {
			t.Errorf("%d single IDs took up to %v, and the batch got %d", one.ids, wait, many.ids)
		}
	})
}

func TestEachLaneHasItsPart(t *testing.T) {
	const length = 10 * time.Second
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		buffering := c.offer(Want{Least: 1, Most: 1_000_000}, 3*time.Millisecond, length)
		long := c.offer(exactly(1000), 10*time.Millisecond, length)
		short := c.offer(exactly(100), 5*time.Millisecond, length)
		c.calls.Wait()
		for name, o := range map[string]*outcomes{"buffering": buffering, "long": long, "short": short} {
			if third := 25_600 * 10 / 3; o.ids < third*9/10 {
				t.Errorf("the %s requests got %d IDs, and a third is %d", name, o.ids, third)
			}
		}
		if wait := slices.Max(buffering.served); wait > SpareTime || len(buffering.refused) > 0 {
			t.Errorf("a client that buffers waited %v, and %d were refused", wait, len(buffering.refused))
		}
	})
}

func TestAnIdleLineTakesWhateverFitsTheWait(t *testing.T) {
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		var o outcomes
		c.take(exactly(500*256), &o)
		c.take(exactly(503*256), &o)
		if len(o.served) != 1 || o.ids != 500*256 || !slices.Equal(o.refused, []time.Duration{0}) {
			t.Errorf("got %+v", o)
		}
	})
}

func TestACallerWhoLeavesFreesItsPlace(t *testing.T) {
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		ctx, cancel := context.WithTimeout(t.Context(), maxWait)
		time.AfterFunc(time.Second, cancel)
		if _, err := c.Take(ctx, exactly(100_000)); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		var o outcomes
		if c.take(exactly(100_000), &o); o.ids != 100_000 || c.Refused() != 0 {
			t.Errorf("got %+v, and %d refusals", o, c.Refused())
		}
	})
}

func TestAFailingGeneratorFailsThoseWhoWait(t *testing.T) {
	withCrowd(t, sonyflake, func(t *testing.T, c *crowd) {
		ctx, cancel := context.WithTimeout(t.Context(), maxWait)
		defer cancel()
		start := time.Now()
		time.AfterFunc(time.Second, func() { c.generator.Close() })
		if _, err := c.Take(ctx, exactly(100_000)); !errors.Is(err, firn.ErrClosed) || time.Since(start) > time.Second+c.supply.Tick {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}
