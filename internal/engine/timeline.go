package engine

import (
	"slices"
	"time"

	"github.com/firn/firn/internal/clock"
)

const (
	// MaxSkew is how far the wall clock may be from the store's clock.
	MaxSkew = time.Minute

	// sameReading is how close two readings of the wall clock must be to count as the same.
	sameReading = 10 * time.Millisecond

	// A monotonic clock that goes back by up to this is waited for. One that goes further has been reset.
	monotonicWobble = time.Second

	// slowdown divides the speed of generator time while it leads the wall clock.
	slowdown = 2

	// latestWall, in the year 2255, leaves room for sums below the end of a Duration.
	latestWall = 9e9 * time.Second
)

// A timeline turns an unruly wall clock into generator time, which never goes
// back and never stalls. Its times count from the Unix epoch.
type timeline struct {
	clock clock.Clock

	now    time.Duration // generator time
	mono   time.Duration // the monotonic clock when now was computed
	offset time.Duration // the wall clock that we believe, less the monotonic clock
	jumps  uint64

	monoReset time.Duration // added to the monotonic clock, to undo its resets

	gated    bool          // large jumps need the store's word
	anchor   time.Duration // the offset that they are measured from
	disputed bool          // the wall clock has jumped, and we have not followed

	disputedOffset, disputedSince time.Duration // where it has jumped to, and when by the monotonic clock
}

func newTimeline(c clock.Clock, gated bool) timeline {
	t := timeline{clock: c, gated: gated, mono: c.Monotonic()}
	// With nothing to compare to yet, the middle of three readings outvotes a wild one.
	var offsets [3]time.Duration
	for i := range offsets {
		offsets[i] = t.readOffset()
	}
	slices.Sort(offsets[:])
	t.offset, t.anchor = offsets[1], offsets[1]
	t.now = t.wall()
	return t
}

// readOffset reads the wall clock first, so a pause between the two readings makes time early, never late.
func (t *timeline) readOffset() time.Duration {
	wall := min(max(t.clock.Now().Sub(time.Unix(0, 0)), 0), latestWall)
	t.readMonotonic()
	return wall - t.mono
}

// readMonotonic does not trust the name: some hypervisors and CPUs do let that clock go back.
func (t *timeline) readMonotonic() {
	mono := t.clock.Monotonic() + t.monoReset
	if back := t.mono - mono; back > monotonicWobble {
		t.monoReset += back
	}
	t.mono = max(t.mono, mono)
}

func (t *timeline) wall() time.Duration { return t.mono + t.offset }

func (t *timeline) lead() time.Duration { return t.now - t.wall() }

// advance brings generator time up to date and reports whether the wall clock has jumped.
func (t *timeline) advance() (jumped bool) {
	since := t.mono
	offset := t.readOffset()
	switch {
	case (offset - t.offset).Abs() <= sameReading:
		t.offset, t.disputed = offset, false
	case (offset - t.readOffset()).Abs() > sameReading:
		// One reading alone moves nothing.
	case t.gated && (offset-t.anchor).Abs() > MaxSkew:
		if !t.disputed || (offset-t.disputedOffset).Abs() > MaxSkew {
			t.disputedOffset, t.disputedSince = offset, t.mono
		}
		jumped, t.disputed = !t.disputed, true
	default:
		t.offset, t.disputed, jumped = offset, false, true
		t.jumps++
	}
	t.now = max(t.wall(), t.now+(t.mono-since)/slowdown)
	return jumped
}

// waitFor returns how long generator time will take to reach target.
func (t *timeline) waitFor(target time.Duration) time.Duration {
	return min(slowdown*(target-t.now), target-t.wall())
}
