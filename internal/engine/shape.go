package engine

import "time"

// Names of the two fields that are not part of the worker number.
const (
	TimeField     = "time"
	SequenceField = "sequence"
)

// A Shape is what is left of a layout without its field names. Equal shapes
// give equal IDs.
//
//	| time | high worker bits | sequence | low worker bits |
//	       ^ TimeShift                   ^ SeqShift
type Shape struct {
	EpochMs, TickMs int64
	Ticks           int64 // how many ticks give IDs below 2^63

	TimeShift, SeqShift, SeqBits uint8
}

// ShapeOf reduces a valid layout, whose fields run from high to low.
func ShapeOf[F ~struct {
	Name string
	Bits int
}](epoch time.Time, tick time.Duration, fields []F) Shape {
	s := Shape{EpochMs: epoch.UnixMilli(), TickMs: tick.Milliseconds()}
	for i := len(fields) - 1; i >= 0; i-- {
		field := struct {
			Name string
			Bits int
		}(fields[i])
		bits := uint8(field.Bits)
		switch field.Name {
		case TimeField:
			s.Ticks = 1 << min(bits, 63-s.TimeShift)
			continue
		case SequenceField:
			s.SeqShift, s.SeqBits = s.TimeShift, bits
		}
		s.TimeShift += bits
	}
	return s
}

// Workers returns how many worker numbers there are.
func (s Shape) Workers() int64 { return 1 << (s.TimeShift - s.SeqBits) }

// PerTick returns how many IDs one worker has in one tick.
func (s Shape) PerTick() int64 { return 1 << s.SeqBits }

// Spread returns how many sequences a set-aside worker's quiet tick may start at, so that id % n is even.
func (s Shape) Spread() int64 {
	if s.SeqShift != 0 {
		return 1
	}
	return max(1, min(s.PerTick()/4, 1024))
}

// TickAt returns the tick that holds a Unix millisecond, or -1 before the epoch.
func (s Shape) TickAt(unixMs int64) int64 {
	if unixMs < s.EpochMs {
		return -1
	}
	return (unixMs - s.EpochMs) / s.TickMs
}

// TickFrom returns the first tick that starts at or after a Unix millisecond.
func (s Shape) TickFrom(unixMs int64) int64 { return s.TickAt(unixMs-1) + 1 }

// StartMs returns the Unix millisecond at which a tick starts.
func (s Shape) StartMs(tick int64) int64 { return s.EpochMs + tick*s.TickMs }

// End returns the first time that has no IDs.
func (s Shape) End() time.Time { return time.UnixMilli(s.StartMs(s.Ticks)).UTC() }

// Compose joins values that are known to fit.
func (s Shape) Compose(tick, worker, sequence int64) uint64 {
	high, low := worker>>s.SeqShift, worker&(1<<s.SeqShift-1)
	return uint64(tick)<<s.TimeShift | uint64((high<<s.SeqBits|sequence)<<s.SeqShift|low)
}

// Split is the inverse of Compose.
func (s Shape) Split(id uint64) (tick, worker, sequence int64) {
	below := int64(id & (1<<s.TimeShift - 1))
	high, low := below>>(s.SeqShift+s.SeqBits), below&(1<<s.SeqShift-1)
	return int64(id >> s.TimeShift), high<<s.SeqShift | low, below >> s.SeqShift & (s.PerTick() - 1)
}
