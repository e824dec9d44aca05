package engine

import (
	"cmp"
	"math"
	"slices"
)

// A Grant lets the engine issue for Worker in the ticks [Floor, Ceiling).
type Grant struct {
	Worker, Floor, Ceiling int64
}

// Grant adds a worker or replaces its grant. It counts from the next tick opened.
// For a new worker it reports a clash: this process uses it both with and without a lease.
func (e *Engine) Grant(g Grant) (clash bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i, found := e.findGrant(g.Worker)
	if found {
		e.grants[i] = g
		return false
	}
	e.grants = slices.Insert(e.grants, i, g)
	return e.countUse(g.Worker, 1)
}

// Revoke stops all issuing for a worker, and returns the first tick that the engine has never opened.
func (e *Engine) Revoke(worker int64) (unopened int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i, found := e.findGrant(worker); found {
		e.grants = slices.Delete(e.grants, i, i+1)
		e.countUse(worker, -1)
	}
	open := e.open.Load()
	if slices.Contains(e.workers, worker) {
		// A tick's workers cannot change, so the others wait for the next one.
		e.issued += open.seal()
	}
	return open.index + 1
}

func (e *Engine) findGrant(worker int64) (int, bool) {
	return slices.BinarySearchFunc(e.grants, worker, func(g Grant, w int64) int { return cmp.Compare(g.Worker, w) })
}

// lanesAt returns the lanes of the workers whose grants cover a tick, or nil.
func (e *Engine) lanesAt(index int64) []lane {
	e.scratch = e.scratch[:0]
	for _, g := range e.grants {
		if g.Floor <= index && index < g.Ceiling {
			e.scratch = append(e.scratch, g.Worker)
		}
	}
	if len(e.scratch) == 0 {
		return nil
	}
	if !slices.Equal(e.scratch, e.workers) {
		e.workers = slices.Clone(e.scratch)
		e.lanes = lanesFor(e.shape, e.workers)
	}
	return e.lanes
}

// firstGranted returns the first tick from index on that some grant covers.
func (e *Engine) firstGranted(index int64) (first int64, ok bool) {
	first = math.MaxInt64
	for _, g := range e.grants {
		if from := max(g.Floor, index); from < g.Ceiling {
			first, ok = min(first, from), true
		}
	}
	return first, ok
}
