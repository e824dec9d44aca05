package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn"
)

// watchEvery is how often a pinned claimant reads the record that it waits for.
const watchEvery = 200 * time.Millisecond

var errWatching = errors.New("watching whether the last holder of a pinned worker is alive")

// A watch is a record as it was when we began to wait for it.
type watch struct {
	record
	since time.Duration
}

// sameWrite looks past a mirror's repair, which changes the version and may drop the owner.
func (r record) sameWrite(other record) bool {
	if r.version = other.version; r.owner == "" || other.owner == "" {
		r.owner = other.owner
	}
	return r == other
}

// unreleased is also true of a record whose owner a mirror has dropped.
func (r record) unreleased() bool { return r.owner != "" || r.renewedMs != 0 }

// mayRetake reports whether r is a worker that we gave up only because a mirror's stores disagreed.
// Each claim that fails halfway adds a window to the ceiling, so only a few go without a watch.
func (k *keeper) mayRetake(r record) bool {
	const windowsAhead = 4
	return slices.Contains(k.replaced, r.worker) && r.holder == k.holder &&
		r.ceilingMs < k.ceilingAfter(k.engine.Status().NowMs, windowsAhead*k.shortestWindow())
}

// claimPinned takes one look at each missing worker. It never waits, so the
// workers already held are renewed meanwhile.
func (k *keeper) claimPinned(ctx context.Context, now moment) error {
	var watching error
	for worker := k.lo; worker <= k.hi; worker++ {
		if k.holds(worker) {
			continue
		}
		err := k.retryConflicts(ctx, func() error { return k.tryPinned(ctx, worker, now) })
		if errors.Is(err, errWatching) {
			watching = err
		} else if err != nil {
			return err
		}
	}
	return watching
}

func (k *keeper) tryPinned(ctx context.Context, worker int64, now moment) error {
	r, err := k.readWorker(ctx, worker)
	if err != nil {
		return err
	}
	if r.aside {
		return fmt.Errorf("%w: %s", firn.ErrWorkerTaken, r.describe())
	}
	if r.unreleased() && !now.free(r) && !k.mayRetake(r) {
		mono := k.Clock.Monotonic()
		w, watched := k.watches[worker]
		switch {
		case !watched:
			k.Logger.Info("waiting to see whether the worker's last holder is alive", "worker", worker, "holder", r.holder)
			k.watches[worker] = watch{r, mono}
			return errWatching
		case r.version > w.version && !r.sameWrite(w.record):
			k.watches[worker] = watch{r, mono}
			// A live holder's write names it in both stores of a mirror, and our own claim may have landed unacknowledged.
			if r.owner == "" || r.owner == k.lastToken {
				return errWatching
			}
			return errAlive(r)
		case mono-w.since < k.watchTime(r):
			return errWatching
		}
	}
	if err = k.claim(ctx, r); err == nil {
		delete(k.watches, worker)
	}
	return err
}

func errAlive(r record) error {
	return fmt.Errorf("%w: %s, which is alive; give each process its own worker, or pin none", firn.ErrWorkerTaken, r.describe())
}

// watchTime is long enough for a live holder to have renewed.
func (k *keeper) watchTime(r record) time.Duration {
	if r.pinned {
		return max(k.shortestWindow(), min(time.Duration(r.slowWindowMs)*time.Millisecond, longestSlowWindow))
	}
	return maxRenewEvery + minWindow
}

// slowWindowMs tells claimants to watch for longer, or is 0.
func (k *keeper) slowWindowMs() int64 {
	if window := k.neededWindow(); k.pinned() && window > k.shortestWindow() {
		return window.Milliseconds()
	}
	return 0
}
