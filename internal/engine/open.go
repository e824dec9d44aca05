package engine

import (
	"fmt"
	"time"

	"github.com/firn/firn"
)

const (
	// maxFloorWait is how many ticks the engine waits for a floor. A floor further
	// ahead means that a clock is behind, and generator time moves up to it.
	maxFloorWait = 2

	// busyTicks is how long after a half-used tick the sequence keeps starting at 0.
	busyTicks = 8
)

// A delay is how long a caller must wait before it tries again.
type delay struct {
	length  time.Duration
	untilMs int64 // on the wall clock
}

// reserve is the slow path. It returns up to n slots, opening a tick if one is due, or else a delay.
func (e *Engine) reserve(n uint64) (slots, delay, error) { return e.reserveLeaving(n, 0) }

// reserveLeaving is reserve for a caller to whom a tick is full while it still has leave slots.
func (e *Engine) reserveLeaving(n, leave uint64) (slots, delay, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return slots{}, delay{}, errClosed
	}
	stamp := e.stamp()
	e.advanceTime()
	if e.cycles != nil {
		e.rate.Observe(stamp, e.time.mono, e.cycles())
	}

	// Whatever the clocks say, no tick is opened twice.
	open := e.open.Load()
	index := max(e.shape.TickAt(e.time.now.Milliseconds()), open.index)
	if index == open.index {
		if r := open.takeLeaving(n, leave); !r.empty() {
			if age := stamp - open.began; int64(age) >= 0 { // unless the counter went back
				open.lasts.Store(age + e.stampsLeft(index))
				e.endByTimer(open)
			}
			return r, delay{}, nil
		}
		return e.delayUntil(index + 1)
	}

	first, err := e.firstUsable(index)
	switch {
	case err != nil:
		return slots{}, delay{}, err
	case first > index+maxFloorWait:
		e.time.now = e.startOf(first)
	case first > index:
		return e.delayUntil(first)
	}
	return e.openTick(first, stamp, n, leave), delay{}, nil
}

// firstUsable returns the first tick from index on that may be opened, or why there is none.
func (e *Engine) firstUsable(index int64) (int64, error) {
	first, granted := e.firstGranted(index)
	switch {
	case index >= e.shape.Ticks:
		return 0, e.errEnded()
	case !granted:
		return 0, ErrCeiling
	case first >= e.shape.Ticks:
		return 0, fmt.Errorf("%w: an earlier holder, whose clock was far ahead, has used this worker number up to the layout's end; use another number",
			firn.ErrExhausted)
	}
	return first, nil
}

// openTick takes the opener's slots before it publishes the tick, so a caller who waited is served.
func (e *Engine) openTick(index int64, stamp, n, leave uint64) slots {
	half := uint64(e.shape.PerTick() / 2)
	last := e.open.Load()
	used := last.seal()
	e.issued += used
	if used >= half {
		e.busyUntil = last.index + busyTicks
	}

	t := new(tick) // never reused: a paused caller may hold an old one for any time
	t.index, t.timeBits = index, e.shape.Compose(index, 0, 0)
	t.seqBits, t.seqShift, t.seqMask = e.shape.SeqBits, e.shape.SeqShift, uint64(e.shape.PerTick()-1)
	t.lanes = e.lanesAt(index)
	t.limit = uint64(len(t.lanes)) << t.seqBits
	if t.seqShift == 0 && index > e.busyUntil && n < half {
		t.first = e.rand.Uint64N(half) // or a quiet generator's IDs would all be 0 modulo any power of two
	}
	if t.id(t.first) == 0 {
		t.first++
	}
	t.crowded = e.cycles != nil && index == last.index+1 && used >= last.batched.Load()+crowdedPerMs*uint64(e.shape.TickMs)
	t.next.Store(t.first)
	t.began = stamp
	t.lasts.Store(e.stampsLeft(index))

	r := t.takeLeaving(n, leave)
	e.open.Store(t)
	e.endByTimer(t)
	return r
}

func (e *Engine) delayUntil(index int64) (slots, delay, error) {
	length := e.time.waitFor(e.startOf(index))
	return slots{}, delay{length, (e.time.wall() + length + time.Millisecond - 1).Milliseconds()}, nil
}

func (e *Engine) advanceTime() {
	if e.time.advance() && e.onJump != nil {
		e.onJump()
	}
}

func (e *Engine) startOf(index int64) time.Duration {
	return time.Duration(e.shape.StartMs(index)) * time.Millisecond
}

// stampsLeft returns how many stamps will surely pass before a tick is over.
func (e *Engine) stampsLeft(index int64) uint64 {
	left := e.startOf(index+1) - e.time.now
	if e.cycles != nil {
		return e.rate.Cycles(left)
	}
	return uint64(left)
}
