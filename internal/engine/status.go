package engine

import "time"

// endWarning is how long before a layout's end its users are warned.
const endWarning = 365 * 24 * time.Hour

// Stats are the counters that every snowflake generator reports.
type Stats struct {
	Issued     uint64
	TickWaits  uint64
	ClockSteps uint64
	ClockLead  time.Duration
}

// Status is the engine at one moment.
type Status struct {
	Stats
	NowMs    int64         // generator time
	WallMs   int64         // the wall clock, as far as it is believed
	Disputed bool          // the wall clock has jumped, and waits for ConfirmClock
	Runway   time.Duration // to the highest ceiling

	// While Disputed: how far the wall clock has jumped, and how long it has stayed there.
	JumpSize, JumpAge time.Duration

	EndsSoon bool  // the layout's end deserves a warning
	Err      error // why nothing can be issued, or nil
}

// Status reads the clock and reports.
func (e *Engine) Status() Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.advanceTime()
	open := e.open.Load()
	s := Status{
		Stats: Stats{
			Issued:     e.issued + open.used(open.next.Load()),
			TickWaits:  e.waits.Load(),
			ClockSteps: e.time.jumps,
			ClockLead:  e.time.lead(),
		},
		NowMs:    e.time.now.Milliseconds(),
		WallMs:   e.time.wall().Milliseconds(),
		Disputed: e.time.disputed,
	}
	if s.Disputed {
		s.JumpSize, s.JumpAge = e.time.disputedOffset-e.time.offset, e.time.mono-e.time.disputedSince
	}
	s.EndsSoon = e.shape.StartMs(e.shape.Ticks)-s.NowMs < endWarning.Milliseconds()

	index := e.shape.TickAt(s.NowMs)
	if _, s.Err = e.firstUsable(index); e.closed {
		s.Err = errClosed
	}
	if s.Err == nil {
		for _, g := range e.grants {
			ceilingMs := min(e.shape.StartMs(min(g.Ceiling, e.shape.Ticks)), latestWall.Milliseconds())
			s.Runway = max(s.Runway, time.Duration(ceilingMs)*time.Millisecond-e.time.now)
		}
	}
	return s
}

// ConfirmClock tells a gated engine the store's time, which was just read. From
// now on it follows a wall clock that is within MaxSkew of that.
func (e *Engine) ConfirmClock(storeNow time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.advanceTime()
	e.time.anchor = storeNow.Sub(time.Unix(0, 0)) - e.time.mono
}
