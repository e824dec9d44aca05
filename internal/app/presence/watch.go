package presence

import (
	"time"

	"github.com/firn/firn/internal/stored"
)

// A watch is one listing of a store, and what the one before it had. Its times are this process's own.
type watch struct {
	began, beganBefore time.Time
	seen, seenBefore   map[string]sighting
}

// A sighting bounds when a record got its present time, whatever the writer's clock says.
type sighting struct {
	owner     string
	unixMs    int64
	highestMs int64     // of this owner
	after, by time.Time // after is zero if unknown
}

func (w watch) next(began time.Time) watch {
	return watch{began: began, beganBefore: w.began, seen: map[string]sighting{}, seenBefore: w.seen}
}

// age returns how old the time in an attribute is, and for how long it has been seen not to change.
func (w watch) age(rec stored.Record, attr string, now time.Time) (age, still time.Duration) {
	s := sighting{owner: rec.Attrs[stored.Owner], unixMs: rec.Number(attr), by: time.Now()}
	switch before, known := w.seenBefore[rec.Name]; {
	case !known || before.owner != s.owner:
	case before.unixMs == s.unixMs:
		s = before
	case before.highestMs < s.unixMs:
		s.after = w.beganBefore
	default: // a store that went back, or has caught up again, gives no sign of life
		s.highestMs = before.highestMs
	}
	s.highestMs = max(s.highestMs, s.unixMs)
	w.seen[rec.Name] = s
	age, still = ageOf(s.unixMs, now), max(0, w.began.Sub(s.by))
	if !s.after.IsZero() {
		age = min(age, time.Since(s.after))
	}
	return max(age, still), still
}
