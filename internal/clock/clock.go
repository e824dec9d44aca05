// Package clock reads wall time, monotonic time and the CPU's cycle counter.
package clock

import "time"

// MaxNap is the longest sleep for [Nap], which watches no context.
const MaxNap = 2 * time.Millisecond

// A Clock tells the time. Tests and the simulator supply their own.
type Clock interface {
	// Now returns the wall time, which may jump either way.
	Now() time.Time

	// Monotonic returns the time since some fixed moment. It never goes back.
	Monotonic() time.Duration

	// After returns a channel that receives once d has passed on the monotonic clock.
	After(d time.Duration) <-chan time.Time
}

// System is the machine's clock.
type System struct{}

var processStart = time.Now()

// Now implements [Clock].
func (System) Now() time.Time { return time.Now() }

// Monotonic implements [Clock].
func (System) Monotonic() time.Duration { return time.Since(processStart) }

// After implements [Clock].
func (System) After(d time.Duration) <-chan time.Time { return time.After(d) }
