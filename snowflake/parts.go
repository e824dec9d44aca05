package snowflake

import (
	"fmt"
	"time"

	"github.com/firn/firn"
)

// Parts is what an ID is made of.
type Parts struct {
	Time     time.Time // the start of the ID's tick
	Worker   int64     // all node fields, as one flat number
	Sequence int64
}

// Compose returns the ID that has these parts, rounding the time down to its
// tick. A part that does not fit is an error; nothing is masked. Compose
// reserves nothing, so a generator may issue the same ID.
func (l Layout) Compose(p Parts) (firn.ID, error) {
	if l.count == 0 {
		return 0, errZeroLayout
	}
	if p.Time.Before(l.Epoch()) {
		return 0, fmt.Errorf("%w: %s is before the layout's epoch %s", firn.ErrInvalid, formatTime(p.Time), formatTime(l.Epoch()))
	}
	if !p.Time.Before(l.End()) {
		return 0, fmt.Errorf("%w: %s is past the layout's end %s", firn.ErrExhausted, formatTime(p.Time), formatTime(l.End()))
	}
	if err := l.checkRange("worker", p.Worker, l.Workers()); err != nil {
		return 0, err
	}
	if err := l.checkRange("sequence", p.Sequence, l.PerTick()); err != nil {
		return 0, err
	}
	return firn.ID(l.shape.Compose(l.shape.TickAt(p.Time.UnixMilli()), p.Worker, p.Sequence)), nil
}

// Decode splits any 64-bit value. Bits above the layout's fields are ignored.
func (l Layout) Decode(id uint64) Parts {
	tick, worker, sequence := l.shape.Split(id)
	tick &= 1<<l.fields[0].Bits - 1
	return Parts{time.UnixMilli(l.shape.StartMs(tick)).UTC(), worker, sequence}
}

// Values returns the value of each of [Layout.Fields] in any 64-bit value.
func (l Layout) Values(id uint64) []uint64 {
	values := make([]uint64, l.count)
	for i := l.count - 1; i >= 0; i-- {
		values[i] = id & (1<<l.fields[i].Bits - 1)
		id >>= l.fields[i].Bits
	}
	return values
}

// Bounds returns the lowest ID of from's tick and the highest of to's, for
// WHERE id BETWEEN lo AND hi. A span that reaches beyond the layout is cut to
// it; one that lies wholly outside is an error.
func (l Layout) Bounds(from, to time.Time) (lo, hi firn.ID, err error) {
	if to.Before(from) {
		return 0, 0, fmt.Errorf("%w: the span ends (%s) before it starts (%s)", firn.ErrInvalid, formatTime(to), formatTime(from))
	}
	if from.Before(l.Epoch()) {
		from = l.Epoch()
	}
	if !to.Before(l.End()) {
		to = l.End().Add(-time.Millisecond)
	}
	if lo, err = l.Compose(Parts{Time: from}); err != nil {
		return 0, 0, err
	}
	if hi, err = l.Compose(Parts{to, l.Workers() - 1, l.PerTick() - 1}); err != nil {
		return 0, 0, err
	}
	return lo, hi, nil
}

// Parse splits an ID of the default layout. The timestamp is in Unix milliseconds.
func Parse(id uint64) (timestamp int64, region, worker, sequence uint32) {
	return int64(id>>22&(1<<41-1)) + defaultEpochMs, uint32(id >> 17 & 31), uint32(id >> 12 & 31), uint32(id & 4095)
}

// ToTime converts a timestamp from [Parse] to a time in UTC.
func ToTime(timestamp int64) time.Time { return time.UnixMilli(timestamp).UTC() }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
