package clock

import "time"

const (
	// minRateSpan keeps the cost of reading the clocks under 0.1% of a measurement.
	minRateSpan = 200 * time.Microsecond

	// maxCyclesPerNs is above any real counter; a higher rate means that it jumped.
	maxCyclesPerNs = 10
)

// A Rate converts time to cycles, learning from readings that its owner takes
// anyway. It errs low, and gives 0 until it has two measurements.
type Rate struct {
	cycles           uint64
	at               time.Duration
	started          bool
	latest, previous float64 // cycles per nanosecond
}

// Observe notes that the monotonic clock read at, between the counter readings before and after.
func (r *Rate) Observe(before uint64, at time.Duration, after uint64) {
	if r.started {
		if at-r.at < minRateSpan {
			return
		}
		// The inner pair of readings, so that a preemption can only lower the rate.
		r.previous, r.latest = r.latest, float64(before-r.cycles)/float64(at-r.at)
		if r.latest > maxCyclesPerNs {
			r.latest = 0
		}
	}
	r.cycles, r.at, r.started = after, at, true
}

// Cycles returns a count that the counter passes within d. One jump of the
// counter spoils one measurement, so the lower of two is used.
func (r *Rate) Cycles(d time.Duration) uint64 {
	return uint64(float64(d) * min(r.latest, r.previous))
}
