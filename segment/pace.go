package segment

import "time"

const (
	// rangeLife is how long a range should last, and so about how long an outage of the store may.
	rangeLife = 10 * time.Minute

	// growth is the most that the rate multiplies the step by at a time. Without
	// it one short burst would reserve, and at a restart waste, the largest range.
	growth = 4
)

// A pace sizes a key's ranges by what happened since its last reservation.
type pace struct {
	keyStep int64 // the least step, as the ledger has it
	step    int64
	catchUp int64 // the least to ask for after a range was too low to use

	// The time and the key's counters at the last reservation.
	at      time.Time
	issued  int64
	starved uint64
}

func newPace(keyStep int64) pace {
	return pace{keyStep: DefaultStep}.granted(keyStep)
}

// next returns the pace for a reservation made now, while callers wait for demand IDs.
func (p pace) next(now time.Time, issued int64, starved uint64, demand int64) pace {
	switch {
	case p.at.IsZero():
	case starved > p.starved:
		p.step = max(p.step*growth, demand)
	default:
		perLife := float64(issued-p.issued) * float64(rangeLife) / float64(max(now.Sub(p.at), 1))
		p.step = int64(min(perLife, float64(p.step*growth)))
	}
	p.step = min(max(p.step, p.keyStep), MaxRange)
	p.at, p.issued, p.starved = now, issued, starved
	return p
}

// granted returns the pace after a reservation that reported the key's step, or 0 for none.
func (p pace) granted(keyStep int64) pace {
	if keyStep > 0 {
		p.keyStep = min(keyStep, MaxRange)
	}
	p.step, p.catchUp = max(p.step, p.keyStep), 0
	return p
}
