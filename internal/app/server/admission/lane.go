package admission

import (
	"container/list"
	"time"

	"github.com/firn/firn/internal/batch"
)

// The lanes, in the order in which they get what the others leave.
const (
	single = iota // needs one ID
	small         // needs no more than is issued in smallTime, or in one tick
	large
	spare // has all that it needs, and would take more

	laneCount
)

const (
	smallTime = 10 * time.Millisecond

	// Requests for one ID may queue for singleTime, and minSingles of them always may.
	singleTime = 30 * time.Millisecond
	minSingles = 256

	// maxBatches may wait in each other lane, since a waiting gRPC call takes a goroutine.
	maxBatches = 1024

	// paceTime is how long a lane's pace is measured for.
	paceTime = 200 * time.Millisecond

	// margin stretches the forecast for a request behind others, so that few are admitted in vain.
	margin = 1.1
)

// A waiter is one request in the line.
type waiter struct {
	Want
	deadline, spareUntil time.Time

	lane  *lane
	place *list.Element // nil once it has left

	runs []batch.Run
	have int
	err  error
	done chan struct{}
}

func (w *waiter) needs() int { return max(w.Least-w.have, 0) }

// canTake returns how many more IDs bring w up to total, within its limit on runs.
func (w *waiter) canTake(total, runLength int) int {
	if w.MaxRuns == 0 {
		return total - w.have
	}
	return int(min(int64(total-w.have), int64(w.MaxRuns-len(w.runs)-1)*int64(runLength)))
}

type lane struct {
	waiters list.List
	needs   int64 // of all its waiters

	// pace is how many IDs a tick has lately given this lane. Other lanes and a busy CPU lower it.
	pace       float64
	dealt      int64
	dealtSince time.Time
}

func (q *lane) first() *waiter { return q.waiters.Front().Value.(*waiter) }

func (q *lane) add(w *waiter, now time.Time, perTick int) {
	if q.waiters.Len() == 0 {
		q.pace, q.dealt, q.dealtSince = float64(perTick), 0, now
	}
	w.lane, w.place = q, q.waiters.PushBack(w)
	q.needs += int64(w.needs())
}

func (q *lane) remove(w *waiter) {
	q.waiters.Remove(w.place)
	q.needs -= int64(w.needs())
	w.place = nil
}

func (q *lane) measurePace(now time.Time, supply Supply) {
	if elapsed := now.Sub(q.dealtSince); elapsed >= max(paceTime, 2*supply.Tick) {
		q.pace = min(max(float64(q.dealt)*float64(supply.Tick)/float64(elapsed), 1), float64(supply.PerTick))
		q.dealt, q.dealtSince = 0, now
	}
}

func (l *Line) laneFor(w *waiter) int {
	switch {
	case w.needs() == 0:
		return spare
	case w.Least == 1:
		return single
	case int64(w.Least) <= l.issuedIn(smallTime):
		return small
	}
	return large
}

// issuedIn returns how many IDs the ticks of so much time have, or one tick if that is longer.
func (l *Line) issuedIn(d time.Duration) int64 {
	return int64(l.supply.PerTick) * int64(max(d/l.supply.Tick, 1))
}

func (l *Line) busyLanes() (n int) {
	for kind := range l.lanes {
		if l.demand(kind) > 0 {
			n++
		}
	}
	return n
}

// demand returns how many IDs a lane could use.
func (l *Line) demand(kind int) int {
	if kind == spare && l.wantSpare > 0 {
		return l.supply.PerTick
	}
	return int(min(l.lanes[kind].needs, int64(l.supply.PerTick)))
}

// inTime is the rule of admission: it reports whether w would be served soon enough if it joined a lane now.
func (l *Line) inTime(w *waiter, kind int, now time.Time) bool {
	q := &l.lanes[kind]
	switch {
	case kind == spare:
		return true
	case q.waiters.Len() == 0:
		return l.meetsDeadline(w, float64(w.needs()), float64(l.supply.PerTick), now)
	case kind == single && q.needs >= max(l.issuedIn(singleTime)/int64(l.busyLanes()), minSingles):
		return false
	case kind != single && q.waiters.Len() >= maxBatches:
		return false
	}
	// Those who wait have found the present tick used up.
	return l.meetsDeadline(w, margin*float64(q.needs+int64(w.needs()))+q.pace, q.pace, now)
}

// meetsDeadline reports whether so many IDs are dealt by w's deadline. The first tick's may be there already.
func (l *Line) meetsDeadline(w *waiter, ids, pace float64, now time.Time) bool {
	return (ids/pace-1)*l.supply.Tick.Seconds() <= w.deadline.Sub(now).Seconds()
}
