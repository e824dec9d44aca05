package admission

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

// SpareTime is how long a request goes on taking IDs that it can do without. It is
// short beside the age that clients allow an ID, and long beside a round trip.
const SpareTime = 20 * time.Millisecond

// A Supply is a generator, and what its layout and width let it give.
type Supply struct {
	Source    batch.RunSource
	Tick      time.Duration
	PerTick   int
	RunLength int // of each run but a tick's first
}

// A Want asks for Least to Most IDs. With MaxRuns above 0 it ends, short if need be, at so many runs.
type Want struct{ Least, Most, MaxRuns int }

// A Line deals out snowflake IDs when more are wanted than a tick has. It is safe for concurrent use.
//
// Requests wait in lanes by their size. A lane serves one request after another, since requests
// that shared every tick would all be late together. Each lane is sure of an equal part of a tick.
type Line struct {
	supply     Supply
	errRefused error
	refused    atomic.Uint64

	// dealing is set while a goroutine runs deal. Only the holder of mu changes it.
	dealing atomic.Bool

	// askedForOne is set, if ticks are long, by a request for one ID.
	askedForOne atomic.Bool

	mu         sync.Mutex
	lanes      [laneCount]lane
	wantSpare  int       // waiters that are in the spare lane, or will be
	keepUntil  time.Time // see keptForSingles
	notWaiting context.Context
}

// NewLine returns an empty line.
func NewLine(supply Supply) *Line {
	ended, end := context.WithCancel(context.Background())
	end()
	perSecond := float64(supply.PerTick) / supply.Tick.Seconds()
	return &Line{supply: supply, notWaiting: ended, errRefused: fmt.Errorf(
		"%w: its layout and width give %.0f snowflake IDs a second, and these could not be issued in time: retry, ask for fewer, or raise --width",
		errOverloaded, perSecond)}
}

// Refused returns how many requests have been refused.
func (l *Line) Refused() uint64 { return l.refused.Load() }

// One returns an ID. It allocates only if it has to wait.
func (l *Line) One(ctx context.Context) (firn.ID, error) {
	if l.hasLongTicks() && !l.askedForOne.Load() {
		l.askedForOne.Store(true)
	}
	if id, err := l.supply.Source.TryOne(ctx); id != 0 || err != nil {
		return id, err
	}
	runs, err := l.wait(ctx, &waiter{Want: Want{Least: 1, Most: 1}})
	if err != nil {
		return 0, err
	}
	return runs[0].First, nil
}

// Take returns rising IDs. It refuses at once if want.Least could not be had by the deadline, which ctx must have.
func (l *Line) Take(ctx context.Context, want Want) ([]batch.Run, error) {
	if want.Most == 1 {
		id, err := l.One(ctx)
		if err != nil {
			return nil, err
		}
		return []batch.Run{{First: id, Count: 1, Stride: 1}}, nil
	}
	w := &waiter{Want: want}
	if !l.dealing.Load() && want.Least <= l.supply.PerTick {
		leave := 0
		if l.hasLongTicks() {
			l.mu.Lock()
			leave = l.keptForSingles(time.Now())
			l.mu.Unlock()
		}
		taken, err := l.supply.Source.TryRuns(ctx, nil, w.canTake(want.Most, l.supply.RunLength), leave)
		if w.runs, w.have = taken.Runs, taken.Count; err != nil || w.have == want.Most {
			return w.runs, err
		}
	} else if want.Least == 1 && l.hasLongTicks() { // what is kept for single IDs spares it a long wait
		if id, err := l.supply.Source.TryOne(ctx); id != 0 && err == nil {
			w.runs, w.have = []batch.Run{{First: id, Count: 1, Stride: 1}}, 1
		}
	}
	return l.wait(ctx, w)
}

func (l *Line) wait(ctx context.Context, w *waiter) ([]batch.Run, error) {
	w.deadline, _ = ctx.Deadline()
	if !l.join(w) {
		l.refused.Add(1)
		return nil, l.errRefused
	}
	select {
	case <-w.done:
	case <-ctx.Done():
		l.mu.Lock()
		switch {
		case w.place == nil: // it has just been finished
		case w.have >= w.Least:
			l.finish(w, nil)
		case errors.Is(ctx.Err(), context.Canceled):
			l.finish(w, ctx.Err())
		default:
			l.refuse(w)
		}
		l.mu.Unlock()
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.runs, nil
}

// join puts w in its lane, unless it would be served too late.
func (l *Line) join(w *waiter) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	kind := l.laneFor(w)
	if !l.inTime(w, kind, now) {
		return false
	}
	w.done, w.spareUntil = make(chan struct{}), now.Add(SpareTime)
	if kind == spare && l.dealing.Load() && l.hasLongTicks() { // the next deal is too far off
		close(w.done)
		return true
	}
	if l.busyLanes() > 0 {
		l.keepUntil = now.Add(keepTime)
	}
	if w.Most > w.Least {
		l.wantSpare++
	}
	l.lanes[kind].add(w, now, l.supply.PerTick)
	if !l.dealing.Swap(true) {
		go l.deal()
	}
	return true
}

func (l *Line) finish(w *waiter, err error) {
	w.lane.remove(w)
	if w.Most > w.Least {
		l.wantSpare--
	}
	w.err = err
	close(w.done)
}

func (l *Line) refuse(w *waiter) {
	l.refused.Add(1)
	l.finish(w, l.errRefused)
}
