// Package clocktest has a clock for tests to command.
package clocktest

import (
	"sync"
	"time"
)

// Start is where a test's wall time begins.
var Start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A Clock is a clock.Clock whose wall time can jump and be distorted.
type Clock struct {
	mu      sync.Mutex
	since   time.Time // zero for a manual clock
	mono    time.Duration
	wall    time.Time // at monotonic zero
	distort func() time.Duration
}

// Manual returns a clock that moves only by Advance, or at once when someone waits on it.
func Manual(wall time.Time) *Clock { return &Clock{wall: wall} }

// Following returns a clock that runs with package time, for use under testing/synctest.
func Following(wall time.Time) *Clock { return &Clock{wall: wall, since: time.Now()} }

// Now implements clock.Clock.
func (c *Clock) Now() time.Time {
	mono := c.Monotonic()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.distort != nil {
		mono += c.distort()
	}
	return c.wall.Add(mono)
}

// Monotonic implements clock.Clock.
func (c *Clock) Monotonic() time.Duration {
	if !c.since.IsZero() {
		return time.Since(c.since)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mono
}

// After implements clock.Clock.
func (c *Clock) After(d time.Duration) <-chan time.Time {
	if !c.since.IsZero() {
		return time.After(d)
	}
	c.Advance(d)
	passed := make(chan time.Time)
	close(passed)
	return passed
}

// Advance lets time pass on a manual clock.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mono += d
}

// Jump moves the wall clock alone.
func (c *Clock) Jump(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wall = c.wall.Add(d)
}

// Distort adds the function's result to each later reading of the wall clock.
func (c *Clock) Distort(by func() time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.distort = by
}

// DistortOnce adds d to one reading, after skip true ones.
func (c *Clock) DistortOnce(skip int, d time.Duration) {
	c.Distort(func() time.Duration {
		if skip--; skip == -1 {
			return d
		}
		return 0
	})
}
