package snowflake

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
)

const (
	maxFields = 8
	maxTick   = time.Minute

	// maxPartBits bounds the sequence, and the worker number as a whole.
	maxPartBits = 32

	// maxSpanMs, 285,000 years, keeps every time of a layout exact as a JSON number.
	maxSpanMs = 1 << 53
)

var (
	fieldNamePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

	// Epochs lie in [earliestEpoch, latestEpoch).
	earliestEpoch = time.Unix(0, 0)
	latestEpoch   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

	errZeroLayout = fmt.Errorf("%w: the zero Layout has no fields; use DefaultLayout, ParseLayout or NewLayout", firn.ErrInvalid)
)

// A Field is a run of bits in an ID. "time" and "sequence" have their own
// meaning; any other name is a node field.
type Field struct {
	Name string
	Bits int
}

// A Layout says what the bits of an ID mean. The default one:
//
//	| 0 | time: 41 bits of ms since 2020 | region: 5 | worker: 5 | sequence: 12 |
//
// The node fields, read from high to low, form one flat worker number.
// Layouts are values and can be compared with ==. The zero Layout is not usable.
type Layout struct {
	shape  engine.Shape
	fields [maxFields]Field
	count  int
}

// NewLayout makes a layout from its fields, highest first. The first is "time",
// one is "sequence", and up to six more name the node. They take at most 64
// bits: 32 for the sequence and 32 for the node. The tick is 1 ms to 1 minute,
// and both it and the epoch are whole milliseconds.
func NewLayout(epoch time.Time, tick time.Duration, fields ...Field) (Layout, error) {
	if err := checkLayout(epoch, tick, fields); err != nil {
		return Layout{}, fmt.Errorf("%w: layout: %w", firn.ErrInvalid, err)
	}
	l := Layout{shape: engine.ShapeOf(epoch, tick, fields), count: len(fields)}
	copy(l.fields[:], fields)
	return l, nil
}

func checkLayout(epoch time.Time, tick time.Duration, fields []Field) error {
	switch {
	case epoch.Before(earliestEpoch) || !epoch.Before(latestEpoch) || epoch.Nanosecond()%1e6 != 0:
		return fmt.Errorf("epoch %s must be a whole millisecond from 1970 to 2199", epoch.Format(time.RFC3339Nano))
	case tick < time.Millisecond || tick > maxTick || tick%time.Millisecond != 0:
		return fmt.Errorf("tick %s must be whole milliseconds from 1ms to %s", tick, maxTick)
	case len(fields) < 2 || len(fields) > maxFields:
		return fmt.Errorf("it has %d fields; want 2 to %d", len(fields), maxFields)
	case fields[0].Name != engine.TimeField:
		return fmt.Errorf("the first field must be %q, not %.40q", engine.TimeField, fields[0].Name)
	}
	total, bitsOf := 0, map[string]int{}
	for _, f := range fields {
		switch {
		case !fieldNamePattern.MatchString(f.Name):
			return fmt.Errorf("field name %.40q must be 1 to 32 of a-z, 0-9 and _, starting with a letter", f.Name)
		case f.Name == "epoch" || f.Name == "tick":
			return fmt.Errorf("a field cannot be named %q", f.Name)
		case bitsOf[f.Name] != 0:
			return fmt.Errorf("field %q appears twice", f.Name)
		case f.Bits < 1 || f.Bits > 63:
			return fmt.Errorf("field %q has %d bits; want 1 to 63", f.Name, f.Bits)
		}
		bitsOf[f.Name] = f.Bits
		total += f.Bits
	}
	timeBits, seqBits := fields[0].Bits, bitsOf[engine.SequenceField]
	switch {
	case seqBits == 0:
		return fmt.Errorf("it needs a field named %q", engine.SequenceField)
	case total > 64:
		return fmt.Errorf("the fields take %d bits; an ID has 64", total)
	case seqBits > maxPartBits || total-timeBits-seqBits > maxPartBits:
		return fmt.Errorf("the sequence may take %d bits, and so may the node fields together", maxPartBits)
	case tick.Milliseconds() > maxSpanMs>>timeBits:
		return fmt.Errorf("%d bits of %s ticks span more than 2^53 ms", timeBits, tick)
	}
	return nil
}

// Epoch returns the time of tick 0.
func (l Layout) Epoch() time.Time { return time.UnixMilli(l.shape.EpochMs).UTC() }

// Tick returns the unit of the time field.
func (l Layout) Tick() time.Duration { return time.Duration(l.shape.TickMs) * time.Millisecond }

// End returns the first time for which no ID is issued: the time field is full, or IDs would reach 2^63.
func (l Layout) End() time.Time { return l.shape.End() }

// Fields returns the fields, highest first.
func (l Layout) Fields() []Field { return slices.Clone(l.fields[:l.count]) }

// Workers returns how many worker numbers there are.
func (l Layout) Workers() int64 { return l.shape.Workers() }

// PerTick returns how many IDs one worker can issue in one tick.
func (l Layout) PerTick() int64 { return l.shape.PerTick() }

// Regions returns how many values the highest node field has, or 1 if the
// layout has fewer than two node fields. Each region has an equal share of the
// worker numbers, in order.
func (l Layout) Regions() int64 {
	if l.count < 4 {
		return 1
	}
	if l.fields[1].Name == engine.SequenceField {
		return 1 << l.fields[2].Bits
	}
	return 1 << l.fields[1].Bits
}

// WorkerNumber returns the flat number of a worker within a region.
func (l Layout) WorkerNumber(region, worker uint32) (int64, error) {
	if l.count == 0 {
		return 0, errZeroLayout
	}
	perRegion := l.Workers() / l.Regions()
	if err := l.checkRange("region", int64(region), l.Regions()); err != nil {
		return 0, err
	}
	if err := l.checkRange("worker", int64(worker), perRegion); err != nil {
		return 0, err
	}
	return int64(region)*perRegion + int64(worker), nil
}

func (l Layout) checkRange(what string, value, count int64) error {
	if value < 0 || value >= count {
		return fmt.Errorf("%w: %s %d is outside 0..%d in layout %s", firn.ErrInvalid, what, value, count-1, l)
	}
	return nil
}
