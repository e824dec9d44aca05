package segment

import (
	"slices"
	"sync/atomic"

	"github.com/firn/firn/internal/ledger"
)

// A cursor is the range being issued. Callers add to an offset and never to an
// ID, so those who overshoot the range cannot wrap past 2^63.
type cursor struct {
	ledger.Range

	// A caller whose offset is above lookAheadAt checks whether the next range is due. It is at most Count.
	lookAheadAt atomic.Int64

	// taken changes with every ID, so it has to itself the pair of cache lines that CPUs fetch together.
	_     [104]byte
	taken atomic.Int64
	_     [120]byte
}

func (c *cursor) used() int64 { return min(c.taken.Load(), c.Count) }

// take claims n IDs if the range still has that many, and returns the offset after them.
func (c *cursor) take(n int64) (end int64, ok bool) {
	for {
		taken := c.taken.Load()
		if taken > c.Count-n {
			return 0, false
		}
		if c.taken.CompareAndSwap(taken, taken+n) {
			return taken + n, true
		}
	}
}

// seal makes every take fail, and returns how much of the range was used.
func (c *cursor) seal() int64 { return min(c.taken.Swap(c.Count), c.Count) }

// A buffer holds a key's reserved IDs, in rising order. Anyone may take from
// the current cursor; all else needs the key's lock. A cursor is sealed before
// it is replaced, so a slow caller cannot get an ID from it after a higher one is out.
type buffer struct {
	current atomic.Pointer[cursor]
	ahead   []ledger.Range

	// checked is the value of granted when the ranges ahead were last looked for in the store.
	checked int64

	// granted is the end of the highest range ever added.
	granted int64

	// issuedBase plus the current cursor's use is the number of IDs issued.
	issuedBase int64
}

func (b *buffer) issued() int64 { return b.issuedBase + b.current.Load().used() }

func (b *buffer) prefetched() (n int64) {
	for _, r := range b.ahead {
		n += r.Count
	}
	return n
}

func (b *buffer) remaining() int64 {
	c := b.current.Load()
	return c.Count - c.used() + b.prefetched()
}

// add keeps the part of r that lies above all earlier ranges, and reports whether there was any.
func (b *buffer) add(r ledger.Range) bool {
	first := max(r.First, b.granted)
	if first >= r.End() {
		return false
	}
	b.ahead = append(b.ahead, ledger.Range{First: first, Count: r.End() - first})
	b.granted = r.End()
	return true
}

// take claims the lowest n IDs, or nothing. If they must be consecutive it
// claims the lowest such run and drops the IDs below it.
func (b *buffer) take(n int64, consecutive bool) []ledger.Range {
	old := b.current.Load()
	if end, ok := old.take(n); ok {
		return []ledger.Range{{First: old.First + end - n, Count: n}}
	}
	if len(b.ahead) == 0 {
		return nil
	}

	used := old.seal()
	parts := []ledger.Range{{First: old.First + used, Count: old.Count - used}}
	missing := n - parts[0].Count
	for i, r := range b.ahead {
		if consecutive && r.First != parts[len(parts)-1].End() {
			parts, missing = parts[:0], n
		}
		count := min(missing, r.Count)
		parts = append(parts, ledger.Range{First: r.First, Count: count})
		if missing -= count; missing == 0 {
			next := &cursor{Range: r}
			next.taken.Store(count)
			b.current.Store(next)
			b.ahead = slices.Delete(b.ahead, 0, i+1)
			b.issuedBase += used + n - count
			return parts
		}
	}
	old.taken.Store(used) // whoever came while it was sealed got nothing
	return nil
}

// drop gives up every ID that is not issued yet.
func (b *buffer) drop() {
	b.issuedBase += b.current.Load().seal()
	b.current.Store(new(cursor))
	b.ahead = nil
}
