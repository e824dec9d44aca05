package admission

import (
	"context"
	"slices"
	"time"

	"github.com/firn/firn/internal/clock"
)

const (
	// A request for one ID cannot wait out a tick of more than longTick. So for keepTime after one has come,
	// or requests have met in the line, batches leave an eighth of each tick until its last lastCall.
	longTick = 25 * time.Millisecond
	keepTime = 10 * time.Second
	lastCall = 20 * time.Millisecond
)

func (l *Line) hasLongTicks() bool { return l.supply.Tick > longTick }

func (l *Line) keptForSingles(now time.Time) int {
	if l.askedForOne.Swap(false) {
		l.keepUntil = now.Add(keepTime)
	}
	if l.hasLongTicks() && now.Before(l.keepUntil) {
		return l.supply.PerTick / 8
	}
	return 0
}

// deal serves the line, tick after tick, until it is empty.
func (l *Line) deal() {
	for keeping := true; ; {
		l.mu.Lock()
		r := round{Line: l, now: time.Now()}
		if keeping {
			r.leave = l.keptForSingles(r.now)
		}
		r.run()
		if l.busyLanes() == 0 {
			l.dealing.Store(false)
			l.mu.Unlock()
			return
		}
		l.mu.Unlock()

		if r.err != nil {
			l.awaitSource()
		}
		if keeping = r.leave == 0 || r.wait == 0; !keeping {
			r.wait -= lastCall
		}
		if r.wait > clock.MaxNap {
			time.Sleep(r.wait)
		} else if r.wait > 0 {
			clock.Nap(r.wait)
		}
	}
}

// awaitSource gives a generator that failed its time to renew, outside the lock. If it fails again, so do all who wait.
func (l *Line) awaitSource() {
	_, err := l.supply.Source.TryOne(context.Background())
	if err == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for kind := range l.lanes {
		if kind == spare {
			err = nil
		}
		for q := &l.lanes[kind]; q.waiters.Len() > 0; {
			l.finish(q.first(), err)
		}
	}
}

// A round deals out one tick. It holds the line's lock, so a waiter gets no ID that is older than its request.
type round struct {
	*Line
	now   time.Time
	leave int

	// Either of these ends the round.
	wait time.Duration // until the next tick
	err  error
}

func (r *round) run() {
	room := r.supply.PerTick - r.leave
	fair := r.fairPart(room)
	for kind := range r.lanes {
		quota := room
		for later := kind + 1; later < laneCount; later++ {
			quota -= min(r.demand(later), fair)
		}
		room -= r.serve(kind, max(quota, 1))
	}
	// This hands out what a lane left of its part, and finds the tick's end.
	for kind := range r.lanes {
		r.serve(kind, r.supply.PerTick)
		r.lanes[kind].measurePace(r.now, r.supply)
	}
	next := r.now.Add(r.wait)
	for place := r.lanes[spare].waiters.Front(); place != nil; {
		w := place.Value.(*waiter)
		if place = place.Next(); !next.Before(w.spareUntil) {
			r.finish(w, nil)
		}
	}
}

// fairPart returns the equal part of the lanes that want more than that. The others get all they want.
func (r *round) fairPart(room int) int {
	var demands [laneCount]int
	for kind := range demands {
		demands[kind] = r.demand(kind)
	}
	slices.Sort(demands[:])
	for i, demand := range demands {
		if part := room / (laneCount - i); demand >= part {
			return max(part, 1)
		}
		room -= demand
	}
	return r.supply.PerTick
}

func (r *round) over() bool { return r.wait > 0 || r.err != nil }

// serve gives a lane up to quota IDs, and returns how many.
func (r *round) serve(kind, quota int) (given int) {
	q := &r.lanes[kind]
	if kind == spare {
		for place, left := q.waiters.Front(), q.waiters.Len(); place != nil && given < quota && !r.over(); left-- {
			w := place.Value.(*waiter)
			place = place.Next()
			given += r.give(w, min(w.Most, w.have+max((quota-given)/left, 1)))
		}
		return given
	}
	for q.waiters.Len() > 0 && given < quota && !r.over() {
		// If the pace has fallen, the IDs are better spent on one behind it.
		if w := q.first(); w.have == 0 && q.waiters.Len() > 1 && !r.meetsDeadline(w, float64(w.Least), q.pace, r.now) {
			r.refuse(w)
		} else {
			given += r.give(w, min(w.Least, w.have+quota-given))
		}
	}
	return given
}

// give tries to bring w up to total IDs, moves it on if it has enough, and returns how many it got.
func (r *round) give(w *waiter, total int) int {
	n := w.canTake(total, r.supply.RunLength)
	if n <= 0 {
		r.finish(w, nil)
		return 0
	}
	taken, err := r.supply.Source.TryRuns(r.notWaiting, w.runs, n, r.leave)
	if r.wait, r.err = taken.Wait, err; r.over() {
		return 0
	}
	needed := w.needs()
	w.runs, w.have = taken.Runs, w.have+taken.Count
	w.lane.needs -= int64(needed - w.needs())
	w.lane.dealt += int64(taken.Count)
	switch {
	case w.have == w.Most:
		r.finish(w, nil)
	case needed > 0 && w.needs() == 0:
		w.lane.remove(w)
		r.lanes[spare].add(w, r.now, r.supply.PerTick)
	}
	return taken.Count
}
