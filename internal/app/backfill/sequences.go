package backfill

import (
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
)

const (
	cellBits = 22 // 8 MiB of counters

	// maxHeavyTicks bounds the ticks that are counted one by one. A tick needs
	// about a quarter of its capacity in rows to become one.
	maxHeavyTicks = 1 << 20
)

// A sequencer hands out one worker's IDs for ticks that come in any order, in bounded memory.
//
// Many ticks share each of a fixed number of counters. That skips sequences but
// never repeats one, since a tick always meets the same counter and it only
// rises. A counter stops at half a tick, and from there each of its ticks is
// counted by itself, so such a heavy tick costs the others nothing.
type sequencer struct {
	shape  engine.Shape
	worker int64

	cells  []uint16
	shared int64           // the first sequence that no cell hands out
	spread uint64          // a quiet tick starts below this, so that id % n is even
	heavy  map[int64]int64 // a tick's next sequence
	spills map[int64]int64 // where a full tick's last row went
}

// newSequencer returns a sequencer that has handed out nothing. The ticks known to be heavy get all their sequences.
func newSequencer(shape engine.Shape, worker int64, heavy map[int64]int64) *sequencer {
	s := &sequencer{
		shape: shape, worker: worker,
		cells: make([]uint16, 1<<cellBits), shared: min(shape.PerTick()/2, 1<<15), spread: uint64(shape.Spread()),
		heavy: make(map[int64]int64, len(heavy)), spills: map[int64]int64{},
	}
	for tick := range heavy {
		s.heavy[tick] = 0
	}
	if worker == 0 {
		s.markTaken(0) // which means empty
	}
	return s
}

// cell returns a tick's shared counter, and the sequence at which it starts.
func (s *sequencer) cell(tick int64) (counter *uint16, start int64) {
	const goldenRatio = 0x9E3779B97F4A7C15
	hash := uint64(tick) * goldenRatio
	hash = (hash ^ hash>>32) * goldenRatio
	return &s.cells[hash>>(64-cellBits)], int64(hash >> 24 % s.spread)
}

// markTaken makes sure that an ID, and those below it in its tick, are not handed out.
func (s *sequencer) markTaken(id int64) {
	tick, _, sequence := s.shape.Split(uint64(id))
	if next, own := s.heavy[tick]; own || sequence >= s.shared {
		s.heavy[tick] = max(next, sequence+1)
		return
	}
	counter, _ := s.cell(tick)
	*counter = max(*counter, uint16(sequence+1))
}

// take returns a new ID in the tick or, if that is full, in the next one with room, and how many ticks later that is.
func (s *sequencer) take(tick int64) (id firn.ID, late int64, err error) {
	if len(s.heavy) > maxHeavyTicks {
		return 0, 0, fmt.Errorf("more than %d ticks are crowded with rows; fill this table without a time column", maxHeavyTicks)
	}
	for at := max(tick, s.spills[tick]); at < s.shape.Ticks; at = max(at+1, s.spills[at]) {
		sequence, own := s.heavy[at]
		if !own {
			counter, start := s.cell(at)
			if sequence = max(int64(*counter), start); sequence < s.shared {
				*counter = uint16(sequence + 1)
			}
		}
		if sequence == s.shape.PerTick() {
			continue
		}
		if own || sequence >= s.shared {
			s.heavy[at] = sequence + 1
		}
		if at > tick {
			s.spills[tick] = at
		}
		return firn.ID(s.shape.Compose(at, s.worker, sequence)), at - tick, nil
	}
	return 0, 0, fmt.Errorf("%w: the layout ends before every row has an ID", firn.ErrExhausted)
}
