package engine

import (
	"time"

	"github.com/firn/firn/internal/clock"
)

// A tick is crowded if the one just before it gave IDs, one at a time, at twice what a
// default worker can. At such rates the cycle counter, and moving the slot counter
// between cores, are nearly all the cost, so TryNext saves on both. That
// about doubles the rate of a wide generator. Neither saving touches uniqueness.
// Batches gain nothing from them, and so do not count.
const (
	crowdedPerMs = 8192

	// In a crowded tick only every eighth call asks whether it is still running.
	callsPerClockRead = 8

	// endSlack lets callers who are still there open the next tick before the timer fires.
	endSlack = 200 * time.Microsecond

	collisionSpinCycles = 16_000 // 4 to 8 µs
)

// endByTimer ends a crowded tick by timer. If the callers stop, the seven calls
// that do not look at the clock could otherwise come at any later time.
func (e *Engine) endByTimer(t *tick) {
	if !t.crowded {
		return
	}
	left := e.time.waitFor(e.startOf(t.index+1)) + endSlack
	if e.endTimer == nil {
		// Hitting a later tick only sends one caller to the slow path.
		e.endTimer = time.AfterFunc(left, func() { e.open.Load().lasts.Store(0) })
		return
	}
	e.endTimer.Reset(left)
}

// spinAfterCollision is for one of two cores that have just collided, so that the other
// has the slot counter's cache line to itself for a while. Without it, two
// busy cores together give about half the IDs that one does.
func spinAfterCollision() {
	for start := clock.Cycles(); ; {
		if spun := clock.Cycles() - start; spun == 0 || spun >= collisionSpinCycles { // a stuck counter ends it too
			return
		}
	}
}
