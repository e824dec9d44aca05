// Package snowflake makes and decodes time-ordered IDs, with no store.
//
// What it cannot promise: that no other process uses your worker number, and
// that a restarted process finds the wall clock past its last ID. After the clock
// jumps back, IDs lead it for twice as long as the jump, and a restart in that time
// repeats them. Package lease removes both risks and is as fast.
//
// Within one process, IDs rise strictly whatever the clock does, and generators
// for the same layout and worker share their state, so making one per request is safe.
package snowflake

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/engine"
)

// A Generator issues strictly rising IDs. It is safe for concurrent use, starts
// no goroutine and needs no closing.
type Generator struct {
	engine *engine.Engine
	wait   atomic.Value // engine.WaitFunc
}

var _ firn.Source = (*Generator)(nil)

// New returns a generator for a worker in a region, each 0..31 in the default
// layout. In a layout with one node field the region must be 0.
//
// It never uses the tick in which it was made, since an earlier process may
// have, so the first ID can take up to one tick.
func New(region, worker uint32, opts ...Option) (*Generator, error) {
	s := settings{layout: DefaultLayout(), width: 1}
	for _, opt := range opts {
		opt(&s)
	}
	if err := engine.CheckWidth(s.width); err != nil {
		return nil, err
	}
	first, err := s.layout.WorkerNumber(region, worker)
	if err != nil {
		return nil, err
	}
	if perRegion := s.layout.Workers() / s.layout.Regions(); int64(worker)+int64(s.width) > perRegion {
		return nil, fmt.Errorf("%w: width %d from worker %d goes past the last worker, %d",
			firn.ErrInvalid, s.width, worker, perRegion-1)
	}

	start := sharedEngine
	if s.clock != nil {
		start = newEngine
	}
	e, err := start(s, first)
	if err != nil {
		return nil, err
	}
	return &Generator{engine: e}, nil
}

func newEngine(s settings, first int64) (*engine.Engine, error) {
	var c clock.Clock = clock.System{}
	if s.clock != nil {
		c = s.clock
	}
	e, err := engine.New(engine.Config{Shape: s.layout.shape, Clock: c, Seed: rand.Uint64(), Storeless: true})
	if err != nil {
		return nil, err
	}
	status := e.Status()
	floor := s.layout.shape.TickAt(status.NowMs) + 1
	logger := cmp.Or(s.logger, slog.Default())
	for worker := first; worker < first+int64(s.width); worker++ {
		if clash := e.Grant(engine.Grant{Worker: worker, Floor: floor, Ceiling: math.MaxInt64}); clash {
			logger.Warn(engine.ClashWarning, "worker", worker)
		}
	}
	if status.EndsSoon {
		logger.Warn("the ID layout ends soon", "layout", s.layout.String(), "end", formatTime(s.layout.End()))
	}
	return e, nil
}

// Next returns an ID, waiting for the next tick if this one is full. It panics
// once the layout has ended; [Generator.NextID] returns an error instead.
func (g *Generator) Next() uint64 {
	if id := g.engine.TryNext(); id != 0 {
		return uint64(id)
	}
	id, err := g.engine.Next(context.Background(), g.waitFunc())
	if err != nil {
		panic(err)
	}
	return uint64(id)
}

// NextID returns the next ID, as a rule at once. It waits for the next tick if
// this one is full. It returns [firn.ErrExhausted] after the layout's end, and
// the context's error if that ends during a wait.
func (g *Generator) NextID(ctx context.Context) (firn.ID, error) {
	if id := g.engine.TryNext(); id != 0 {
		return id, nil
	}
	return g.engine.Next(ctx, g.waitFunc())
}

// AppendIDs appends n rising IDs, 0 to [firn.MaxBatch], to dst. It waits for as
// many ticks as they need, and fails as [Generator.NextID] does. On error it
// returns dst unchanged.
func (g *Generator) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	return g.engine.Append(ctx, dst, n, g.waitFunc())
}

// SetWaitFunc replaces the sleep for the next tick. The function is given the
// wall time to wait for, in Unix milliseconds, and is called again if it returns
// early. It runs for one caller at a time. Others, and any call that the function
// itself makes, wait on the generator's clock meanwhile. Nil restores the sleep.
func (g *Generator) SetWaitFunc(wait func(until int64)) { g.wait.Store(engine.WaitFunc(wait)) }

func (g *Generator) waitFunc() engine.WaitFunc {
	wait, _ := g.wait.Load().(engine.WaitFunc)
	return wait
}

// Stats are a generator's figures since it was made.
type Stats struct {
	Issued     uint64        // IDs handed out
	TickWaits  uint64        // times that a caller had to wait for a tick
	ClockSteps uint64        // jumps of the wall clock, either way
	ClockLead  time.Duration // how far new IDs' time is ahead of the wall clock
}

// Stats returns the current figures, which include those of generators that share its state.
func (g *Generator) Stats() Stats { return Stats(g.engine.Status().Stats) }
