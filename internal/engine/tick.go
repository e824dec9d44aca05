package engine

import (
	"sync/atomic"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

// sealed is a slot count beyond any tick's limit, and too far from 2^64 for refused calls to wrap it.
const sealed = 1 << 62

// A lane is one worker's part of a tick.
type lane struct {
	bits uint64 // the worker number, in its place in an ID

	// Workers that differ only below the sequence form a group, whose IDs interleave.
	groupStart, groupSize uint64
}

// A tick is the IDs of one time value, as numbered slots in ID order. All but
// the atomics is fixed before it is published. The slot counter is apart
// from the time bits, so no number of refused calls can carry into them.
type tick struct {
	_       [56]byte // keeps the contended counter on a cache line of its own
	next    atomic.Uint64
	batched atomic.Uint64 // the slots that went to batches
	_       [48]byte

	// The tick counts as running for lasts stamps from began. See Engine.stamp.
	began uint64
	lasts atomic.Uint64

	first, limit      uint64
	timeBits, seqMask uint64
	lanes             []lane
	seqBits, seqShift uint8
	crowded           bool // see crowded.go
	index             int64
}

// slots are those in [from, to) of a tick, owned by one caller.
type slots struct {
	tick     *tick
	from, to uint64
}

func (r slots) empty() bool { return r.from >= r.to }

// take returns up to n slots, or none if the tick is full or sealed.
func (t *tick) take(n uint64) slots {
	to := t.next.Add(n)
	return slots{t, to - n, min(to, t.limit)}
}

// takeLeaving is take, short of the last leave slots. A race can cost those, but only take's add gives a slot.
func (t *tick) takeLeaving(n, leave uint64) slots {
	return t.take(min(n, t.limit-min(t.next.Load()+leave, t.limit)))
}

// seal refuses all later takes and returns how many slots were used since the last seal.
func (t *tick) seal() uint64 {
	t.lasts.Store(0)
	return t.used(t.next.Swap(sealed))
}

func (t *tick) used(next uint64) uint64 {
	if next >= sealed {
		return 0
	}
	return min(next, t.limit) - t.first
}

func (t *tick) id(slot uint64) firn.ID {
	own := &t.lanes[slot>>(t.seqBits&63)]
	if own.groupSize == 1 {
		return firn.ID(t.timeBits | own.bits | (slot&t.seqMask)<<(t.seqShift&63))
	}
	inGroup := slot - own.groupStart<<(t.seqBits&63)
	sequence, member := inGroup/own.groupSize, inGroup%own.groupSize
	return firn.ID(t.timeBits | t.lanes[own.groupStart+member].bits | sequence<<(t.seqShift&63))
}

// evenlySpaced returns the IDs of as many slots from slot on as form a run, up to most.
func (t *tick) evenlySpaced(slot, most uint64) batch.Run {
	n := uint64(1)
	if t.lanes[slot>>t.seqBits].groupSize == 1 { // or else the group's workers take turns
		n = min(most, t.seqMask+1-slot&t.seqMask)
	}
	return batch.Run{First: t.id(slot), Count: int(n), Stride: 1 << t.seqShift}
}

// fill writes the IDs of consecutive slots to ids.
func (t *tick) fill(ids []firn.ID, slot uint64) {
	for len(ids) > 0 {
		r := t.evenlySpaced(slot, uint64(len(ids)))
		batch.Fill(ids[:r.Count], r.First, firn.ID(r.Stride))
		ids, slot = ids[r.Count:], slot+uint64(r.Count)
	}
}

// lanesFor lays out workers, given in rising order, so that slot order is ID order.
func lanesFor(shape Shape, workers []int64) []lane {
	lanes := make([]lane, len(workers))
	for start := 0; start < len(workers); {
		end := start
		for end < len(workers) && workers[end]>>shape.SeqShift == workers[start]>>shape.SeqShift {
			end++
		}
		for i := start; i < end; i++ {
			lanes[i] = lane{shape.Compose(0, workers[i], 0), uint64(start), uint64(end - start)}
		}
		start = end
	}
	return lanes
}
