package ledger

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/clock"
)

const (
	// readingLife is how long one reading of the store's clock serves.
	readingLife = time.Second

	// This host's clock may run slow by one part in driftDivisor, the most that a time service corrects.
	driftDivisor = 2000

	// dateGrace lets a range from a period's last moment reach its callers. Dates may be a second off.
	dateGrace = 500 * time.Millisecond
)

// A storeClock tells the time that opens a dated key's periods: the store's, or else this host's.
type storeClock struct {
	remote clock.Remote // nil if the store has none
	last   atomic.Pointer[reading]
}

type reading struct {
	time            time.Time
	asked, answered time.Time // by this host
}

// now returns a time that the store's clock has reached, and the earliest moment of this host's at which it can have.
func (c *storeClock) now(ctx context.Context) (now, at time.Time, err error) {
	at = time.Now()
	if c.remote == nil {
		return at.Round(0), at, nil
	}
	r := c.last.Load()
	if r == nil || Passed(r.answered.Add(readingLife), at) {
		r = &reading{asked: at}
		if r.time, err = c.remote.Now(ctx); err != nil {
			return now, at, fmt.Errorf("read the store's clock: %w", err)
		}
		r.answered = time.Now()
		c.last.Store(r)
	}
	age := time.Since(r.answered)
	return r.time.Add(age), r.asked.Add(age), nil
}

// Until returns when a date that lasts so long from a moment of this host's is out of date.
func Until(from time.Time, lasts time.Duration) time.Time {
	return from.Add(LessDrift(lasts) + dateGrace)
}

// LessDrift returns how long this host's clock can be trusted not to have passed d of another's.
func LessDrift(d time.Duration) time.Duration { return d - d/driftDivisor }

// Passed reports whether a deadline has come by either of this host's clocks.
// The monotonic one stops in a suspend, and the wall clock can be set back.
func Passed(deadline, now time.Time) bool {
	return !now.Before(deadline) || !now.Round(0).Before(deadline)
}
