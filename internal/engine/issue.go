package engine

import (
	"context"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/clock"
)

// A WaitFunc waits until a Unix millisecond on the wall clock. Nil means the engine's own clock.
type WaitFunc func(untilMs int64)

// stamp reads the cheapest clock there is. Stamps only answer "is this tick
// still running?", and every "no" goes to the real clock. The cycle counter
// halves the cost of an ID.
func (e *Engine) stamp() uint64 {
	if e.cycles != nil {
		return e.cycles()
	}
	return uint64(e.clock.Monotonic())
}

// TryNext is the fast path: an ID from the open tick, or 0 if it is over or full.
func (e *Engine) TryNext() firn.ID {
	t := e.open.Load()
	var slot uint64
	if t.crowded {
		expected, now := t.next.Load(), t.began
		if expected%callsPerClockRead == 0 {
			now = e.cycles()
		}
		if now-t.began >= t.lasts.Load() {
			return 0
		}
		// A slot other than the expected one means that another core is adding too. Two
		// such cores get neighbouring slots, so the test for odd stops one and not both.
		if slot = t.next.Add(1) - 1; slot != expected && slot%2 == 1 {
			spinAfterCollision()
		}
	} else {
		if e.stamp()-t.began >= t.lasts.Load() {
			return 0
		}
		slot = t.next.Add(1) - 1
	}
	switch {
	case slot >= t.limit:
		return 0
	case t.seqShift == 0: // spares the usual layouts a call
		return firn.ID(t.timeBits | t.lanes[slot>>(t.seqBits&63)].bits | slot&t.seqMask)
	}
	return t.id(slot)
}

// Next returns an ID, waiting for a tick if it must.
func (e *Engine) Next(ctx context.Context, wait WaitFunc) (firn.ID, error) {
	r, err := e.await(ctx, 1, wait)
	if err != nil {
		return 0, err
	}
	return r.tick.id(r.from), nil
}

// Append appends n IDs to dst, as firn.Source describes.
func (e *Engine) Append(ctx context.Context, dst []firn.ID, n int, wait WaitFunc) ([]firn.ID, error) {
	all, err := batch.Extend(dst, n)
	if err != nil {
		return dst, err
	}
	for ids := all[len(dst):]; len(ids) > 0; {
		r, err := e.takeBatch(ctx, len(ids), wait)
		if err != nil {
			return dst, err
		}
		r.tick.fill(ids[:r.to-r.from], r.from)
		ids = ids[r.to-r.from:]
	}
	return all, nil
}

// TryOne returns an ID, or 0 if the tick is full. Unlike TryNext it opens a tick that is due.
func (e *Engine) TryOne() (firn.ID, error) {
	r, _, err := e.reserve(1)
	if err != nil || r.empty() {
		return 0, err
	}
	return r.tick.id(r.from), nil
}

// TryRuns is that of a [batch.RunSource].
func (e *Engine) TryRuns(dst []batch.Run, n, leave int) (batch.Taken, error) {
	r, d, err := e.reserveLeaving(uint64(n), uint64(leave))
	if err != nil || r.empty() {
		if d.length > 0 {
			e.waits.Add(1)
		}
		return batch.Taken{Runs: dst, Wait: d.length}, err
	}
	r.tick.batched.Add(r.to - r.from)
	for slot := r.from; slot < r.to; {
		even := r.tick.evenlySpaced(slot, r.to-slot)
		dst = batch.AppendRun(dst, even)
		slot += uint64(even.Count)
	}
	return batch.Taken{Runs: dst, Count: int(r.to - r.from)}, nil
}

// takeBatch returns 1 to n slots for a batch.
func (e *Engine) takeBatch(ctx context.Context, n int, wait WaitFunc) (r slots, err error) {
	if t := e.open.Load(); e.stamp()-t.began < t.lasts.Load() {
		r = t.take(uint64(n))
	}
	if r.empty() {
		if r, err = e.await(ctx, uint64(n), wait); err != nil {
			return r, err
		}
	}
	r.tick.batched.Add(r.to - r.from)
	return r, nil
}

// await returns 1 to n slots.
func (e *Engine) await(ctx context.Context, n uint64, wait WaitFunc) (slots, error) {
	r, d, err := e.reserve(n)
	if err != nil || !r.empty() {
		return r, err
	}
	e.waits.Add(1)
	first := false
	defer func() {
		if first {
			<-e.queue
		}
	}()
	for {
		if first {
			e.sleep(ctx, d, wait)
		} else {
			first = e.queueUp(ctx, d, wait)
		}
		if err := ctx.Err(); err != nil {
			return slots{}, err
		}
		if r, d, err = e.reserve(n); err != nil || !r.empty() {
			return r, err
		}
	}
}

// queueUp reports whether the caller has reached the head of the queue. Behind a user's
// WaitFunc it waits no longer than the delay, since the caller may be that very function.
func (e *Engine) queueUp(ctx context.Context, d delay, wait WaitFunc) (first bool) {
	var due <-chan time.Time
	select {
	case e.queue <- struct{}{}:
		return true
	default:
		if wait != nil {
			due = e.clock.After(d.length)
		}
	}
	select {
	case e.queue <- struct{}{}:
		return true
	case <-due:
	case <-ctx.Done():
	}
	return false
}

func (e *Engine) sleep(ctx context.Context, d delay, wait WaitFunc) {
	switch {
	case wait != nil:
		wait(d.untilMs)
	case d.length <= clock.MaxNap && e.realClock():
		clock.Nap(d.length)
	default:
		select {
		case <-e.clock.After(d.length):
		case <-ctx.Done():
		}
	}
}
