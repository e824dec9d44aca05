package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// maxRenewalWait is how long a caller at the ceiling waits for a store that seemed well.
const maxRenewalWait = time.Second

// A Generator issues strictly rising IDs from workers that it holds in a store.
// It is safe for concurrent use. Make one per process, and close it.
type Generator struct {
	engine *engine.Engine
	keeper *keeper
	close  func() error
}

var _ firn.Source = (*Generator)(nil)

// New claims workers in the store and keeps them until [Generator.Close].
// The context bounds only the claim. A store that is slow to answer gets about 30 seconds.
//
// It fails with [firn.ErrWorkerTaken] if too few numbers are free,
// [firn.ErrMismatch] if the namespace has another layout, [firn.ErrClock] if this
// host is over a minute from the store's clock, and [firn.ErrUnavailable] if the store is away.
func New(ctx context.Context, st store.Store, opts ...Option) (*Generator, error) {
	settings, err := applyOptions(st, opts)
	if err != nil {
		return nil, err
	}
	k, err := startKeeper(ctx, st, settings)
	if err != nil {
		return nil, err
	}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		k.run(running)
	}()
	g := &Generator{engine: k.engine, keeper: k, close: sync.OnceValue(func() error {
		stop()
		<-stopped
		return k.releaseAll()
	})}
	if settings.Runs != nil {
		*settings.Runs = runSource{g}
	}
	return g, nil
}

// NextID returns the next ID, as a rule from memory and at once.
//
// It waits for the next tick if this one is full, and for up to a second for a
// renewal if the generator has reached its ceiling. It returns
// [firn.ErrUnavailable] while the store has been away for longer than the window,
// [firn.ErrExhausted] after the layout's end, [firn.ErrClosed] after Close, and
// the context's error if that ends during a wait.
func (g *Generator) NextID(ctx context.Context) (firn.ID, error) {
	if id := g.engine.TryNext(); id != 0 {
		return id, nil
	}
	return g.nextSlowly(ctx)
}

func (g *Generator) nextSlowly(ctx context.Context) (id firn.ID, err error) {
	err = g.underCeiling(ctx, func() error {
		id, err = g.engine.Next(ctx, nil)
		return err
	})
	return id, err
}

// AppendIDs appends n rising IDs, 0 to [firn.MaxBatch], to dst. It waits for as
// many ticks as they need, and fails as [Generator.NextID] does. On error it returns dst unchanged.
func (g *Generator) AppendIDs(ctx context.Context, dst []firn.ID, n int) (ids []firn.ID, err error) {
	err = g.underCeiling(ctx, func() error {
		ids, err = g.engine.Append(ctx, dst, n, nil)
		return err
	})
	return ids, err
}

// runSource is the generator as a [batch.RunSource], which is not part of the public API.
type runSource struct{ g *Generator }

func (s runSource) TryOne(ctx context.Context) (id firn.ID, err error) {
	if id := s.g.engine.TryNext(); id != 0 {
		return id, nil
	}
	err = s.g.underCeiling(ctx, func() error {
		id, err = s.g.engine.TryOne()
		return err
	})
	return id, err
}

func (s runSource) TryRuns(ctx context.Context, dst []batch.Run, n, leave int) (taken batch.Taken, err error) {
	err = s.g.underCeiling(ctx, func() error {
		taken, err = s.g.engine.TryRuns(dst, n, leave)
		return err
	})
	return taken, err
}

// underCeiling runs issue. After a pause or a clock jump the ceiling can be
// behind although the store is well, and then one renewal is worth waiting for.
func (g *Generator) underCeiling(ctx context.Context, issue func() error) error {
	var giveUp <-chan time.Time
	for {
		last := g.keeper.outcome.Load()
		err := issue()
		if !errors.Is(err, engine.ErrCeiling) {
			return err
		}
		if last.err != nil {
			return g.errStopped()
		}
		g.keeper.hurry()
		if giveUp == nil {
			giveUp = g.keeper.Clock.After(maxRenewalWait)
		}
		select {
		case <-last.outdated:
		case <-giveUp:
			return g.errStopped()
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", g.errStopped(), ctx.Err())
		}
	}
}

// errStopped gives the keeper's trouble as text only: whatever its kind, the generator will try again.
func (g *Generator) errStopped() error {
	cause := "a renewal is under way"
	if trouble := g.keeper.outcome.Load().err; trouble != nil {
		cause = trouble.Error()
	}
	return fmt.Errorf("%w: %w (%s)", firn.ErrUnavailable, engine.ErrCeiling, cause)
}

// Ready returns nil if the generator can issue now, or else the reason. It does not call the store.
func (g *Generator) Ready() error {
	err := g.engine.Status().Err
	if errors.Is(err, engine.ErrCeiling) {
		return g.errStopped()
	}
	return err
}

// Layout returns the layout of the generator's namespace.
func (g *Generator) Layout() snowflake.Layout { return g.keeper.layout }

// Close stops issuing and releases the workers, so that others can have them at
// once. It waits up to 5 seconds for the store. An error is harmless: the
// workers then become free at their ceilings, as after a crash.
func (g *Generator) Close() error { return g.close() }

// Stats are a generator's figures since it was made.
type Stats struct {
	snowflake.Stats

	Workers     []int64       // the flat numbers held, in order
	Runway      time.Duration // how long it can issue if the store goes away now
	Renewals    uint64        // acknowledged, counted per worker
	StoreErrors uint64        // renewals and claims that the store failed
	LeasesLost  uint64        // workers found taken over or rolled back
	ClockAlarm  bool          // the wall clock has jumped, and nothing has confirmed that yet
}

// Stats returns the current figures. It does not call the store.
func (g *Generator) Stats() Stats {
	status, k := g.engine.Status(), g.keeper
	return Stats{
		Stats:       snowflake.Stats(status.Stats),
		Workers:     slices.Clone(*k.workers.Load()),
		Runway:      status.Runway,
		Renewals:    k.renewals.Load(),
		StoreErrors: k.storeErrors.Load(),
		LeasesLost:  k.lost.Load(),
		ClockAlarm:  status.Disputed,
	}
}
