package sim

import (
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
)

// origin is the true time at which every run starts.
var origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func (w *world) trueTime() time.Time { return origin.Add(w.now()) }

// A host has the clocks, whose errors outlive its processes.
type host struct {
	world                 *world
	wallPPM, monotonicPPM time.Duration // drift
	offset                time.Duration // of the wall clock
	missed, heldAt        time.Duration // of the monotonic clock, by suspends
	wild                  atomic.Int64  // the error of the next wall reading alone
	jumps                 int
}

func drifted(d, ppm time.Duration) time.Duration { return d + d/1000*ppm/1000 }

func (h *host) wall() time.Time { return origin.Add(drifted(h.world.now(), h.wallPPM) + h.offset) }

func (h *host) jump(d time.Duration) {
	h.offset += d
	h.jumps++
}

// suspend holds the monotonic clock still for d.
func (h *host) suspend(d time.Duration) {
	h.heldAt = h.monotonic()
	h.missed = drifted(h.world.now()+d, h.monotonicPPM) - h.heldAt
	h.jumps++
}

func (h *host) monotonic() time.Duration {
	return max(drifted(h.world.now(), h.monotonicPPM)-h.missed, h.heldAt)
}

func (h *host) setRight() { h.jump(h.world.trueTime().Sub(h.wall())) }

// A processClock is the clock.Clock of one process on a host.
type processClock struct {
	host    *host
	process *process
}

func withClock(h *host, p *process) lease.Option {
	return func(s *leaseopt.Settings) { s.Clock = processClock{h, p} }
}

func (c processClock) Now() time.Time { return c.host.wall().Add(time.Duration(c.host.wild.Swap(0))) }

func (c processClock) Monotonic() time.Duration { return c.host.monotonic() }

func (c processClock) After(d time.Duration) <-chan time.Time {
	fired, due := make(chan time.Time, 1), c.Monotonic()+d
	var wait func()
	wait = func() {
		left := max(due-c.Monotonic(), 0)
		// Timers are a little late, like real ones.
		c.process.after(drifted(left, -c.host.monotonicPPM)+left/4096+c.host.world.between(time.Microsecond, 50*time.Microsecond), func() {
			if c.Monotonic() < due {
				wait()
			} else {
				fired <- time.Time{}
			}
		})
	}
	c.process.post("timer", int64(d), wait)
	return fired
}
