package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/store"
)

const (
	maxRenewEvery   = 10 * time.Second
	rollbackHoldOff = maxRenewEvery + time.Second

	// minRoundGap keeps a clock that jumps all the time from flooding the store.
	minRoundGap = 100 * time.Millisecond
	maxRetryGap = 2 * time.Second
	stoppedGap  = 500 * time.Millisecond

	maxBusyWait = 30 * time.Second

	// A window covers this many rounds of a slow store, up to longestSlowWindow.
	roundsPerWindow   = 4
	longestSlowWindow = time.Minute
)

var errHoldingOff = fmt.Errorf("%w; waiting until every holder has noticed", errRolledBack)

// A keeper holds a generator's workers: it claims them, keeps their ceilings
// ahead and gives them back. One goroutine at a time drives it; others read
// only its atomics.
type keeper struct {
	*namespace
	engine *engine.Engine
	holder string
	born   time.Duration
	wake   chan struct{}

	held       []*holding
	replaced   []int64 // lost workers whose grants last until others are claimed; see lose
	watches    map[int64]watch
	claimAfter time.Duration
	roundBegan time.Duration
	lastRound  time.Duration // how long the last one without trouble took
	lastToken  string        // of the latest claim, acknowledged or not
	started    bool
	alarms     alarms

	workers                     atomic.Pointer[[]int64]
	outcome                     atomic.Pointer[outcome]
	renewals, storeErrors, lost atomic.Uint64
}

// An outcome is the keeper's latest trouble, or nil. Its channel closes when there is a newer one.
type outcome struct {
	err      error
	outdated chan struct{}
}

// localHolder returns how the name of every holder on this host begins. It is only a label.
func localHolder() string {
	host, _ := os.Hostname()
	return host + " pid "
}

func newKeeper(n *namespace) (*keeper, error) {
	k := &keeper{
		namespace: n,
		holder:    fmt.Sprint(localHolder(), os.Getpid()),
		born:      n.Clock.Monotonic(),
		wake:      make(chan struct{}, 1),
		watches:   map[int64]watch{},
	}
	k.claimAfter = k.born
	k.setHeld(nil)
	k.outcome.Store(&outcome{outdated: make(chan struct{})})
	var err error
	k.engine, err = engine.New(engine.Config{Shape: n.shape, Clock: n.Clock, Seed: n.Rand.Uint64(), Gated: true, OnJump: k.hurry})
	return k, err
}

// startKeeper returns a keeper that holds its full width.
func startKeeper(ctx context.Context, st store.Store, settings leaseopt.Settings) (k *keeper, err error) {
	giveUp := settings.Clock.Monotonic() + maxBusyWait
	for {
		err = againIfLayoutRaced(func() error {
			n, err := openNamespace(ctx, st, settings)
			if err != nil {
				return err
			}
			if k, err = newKeeper(n); err != nil {
				return err
			}
			return k.start(ctx)
		})
		// Many processes that start at once can keep a healthy store busy past one call's deadline.
		if !errors.Is(err, context.DeadlineExceeded) || settings.Clock.Monotonic() >= giveUp ||
			sleep(ctx, settings.Clock, minRoundGap) != nil {
			return k, err
		}
	}
}

// start claims the generator's full width, or gives back what it got.
func (k *keeper) start(ctx context.Context) error {
	err := k.round(ctx)
	for errors.Is(err, errWatching) {
		if err = sleep(ctx, k.Clock, watchEvery); err == nil {
			err = k.round(ctx)
		}
	}
	if err != nil {
		_ = k.releaseAll() // what stays claimed is free again in one short window
		return err
	}
	k.started = true
	k.raiseAlarms(nil)
	return nil
}

// run does rounds until ctx ends.
func (k *keeper) run(ctx context.Context) {
	for sleep(ctx, k.Clock, minRoundGap) == nil {
		select {
		case <-k.Clock.After(k.nextRoundIn() - minRoundGap):
		case <-k.wake:
		case <-ctx.Done():
			return
		}
		if err := k.round(ctx); ctx.Err() == nil {
			k.raiseAlarms(err)
		}
	}
}

// hurry asks for a round now.
func (k *keeper) hurry() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// round renews every worker and claims what is missing. It returns the first trouble.
func (k *keeper) round(ctx context.Context) (trouble error) {
	note := func(err error) {
		if errors.Is(err, firn.ErrUnavailable) {
			k.storeErrors.Add(1)
		}
		if trouble == nil && err != nil {
			trouble = err
			k.publish(err) // at once: the rest of the round may take many timeouts
		}
	}
	k.roundBegan = k.Clock.Monotonic()
	note(k.settleClockJump(ctx))
	for _, h := range slices.Clone(k.held) {
		note(k.renew(ctx, h))
	}
	switch {
	case len(k.held) == k.Width:
	case k.Clock.Monotonic() < k.claimAfter:
		note(errHoldingOff)
	default:
		note(k.claimMissing(ctx))
	}
	if len(k.held) == k.Width {
		k.revokeReplaced()
	}
	if trouble == nil {
		k.lastRound = k.Clock.Monotonic() - k.roundBegan
		k.publish(nil)
	}
	return trouble
}

func (k *keeper) publish(err error) {
	close(k.outcome.Swap(&outcome{err, make(chan struct{})}).outdated)
}

func (k *keeper) nextRoundIn() time.Duration {
	status := k.engine.Status()
	if status.Runway == 0 {
		return stoppedGap
	}
	// Less than a window is left after a fresh claim or a slow round.
	left := k.window()
	for _, h := range k.held {
		left = min(left, time.Duration(h.ceilingMs-status.NowMs)*time.Millisecond)
	}
	gap := min(left/3, maxRenewEvery)
	if k.pinned() {
		gap = min(gap, k.shortestWindow()/3) // a claimant may watch for no longer than that window
	}
	if k.outcome.Load().err != nil {
		// The nearer the ceiling, the sooner it matters that the store is back.
		gap = min(left/16, maxRetryGap)
	}
	return max(gap, minRoundGap)
}

// releaseAll stops issuing and gives every worker back, within one deadline.
func (k *keeper) releaseAll() error {
	k.engine.Close()
	k.publish(nil) // wakes callers at the ceiling, who then find it closed
	ctx, cancel := context.WithTimeout(context.Background(), minWindow)
	defer cancel()
	var first error
	for _, h := range slices.Clone(k.held) {
		first = cmp.Or(first, k.release(ctx, h))
	}
	return first
}

func (k *keeper) pinned() bool { return k.Worker != nil }

func (k *keeper) holds(worker int64) bool {
	_, found := slices.BinarySearch(*k.workers.Load(), worker)
	return found
}

func (k *keeper) setHeld(held []*holding) {
	k.held = held
	workers := make([]int64, len(held))
	for i, h := range held {
		workers[i] = h.worker
	}
	slices.Sort(workers)
	k.workers.Store(&workers)
}

func (k *keeper) shortestWindow() time.Duration {
	return max(minWindow, minWindowTicks*k.layout.Tick())
}

// neededWindow is the shortest window that outlasts the next renewal, however slow the store or many the workers.
func (k *keeper) neededWindow() time.Duration {
	round := max(k.lastRound, k.Clock.Monotonic()-k.roundBegan)
	return max(min(roundsPerWindow*round, longestSlowWindow, k.MaxWindow), k.shortestWindow())
}

// window grows with age: an old process rides out a long outage, and a crash loop blocks each number briefly.
func (k *keeper) window() time.Duration {
	if k.pinned() {
		return k.neededWindow()
	}
	return max(min(k.Clock.Monotonic()-k.born, k.MaxWindow), k.neededWindow())
}

// ceilingAfter returns the first tick boundary that is a window or more after a Unix millisecond.
func (k *keeper) ceilingAfter(unixMs int64, window time.Duration) int64 {
	return k.shape.StartMs(k.shape.TickFrom(unixMs + window.Milliseconds()))
}
