package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/store"
)

const (
	// fewChoices is how many of the lowest free numbers a claim picks from. It
	// grows with each conflict, so that processes that start at once spread out.
	fewChoices    = 4
	choicesGrowth = 8
	mostChoices   = 1024

	// After this many conflicts on one listing, the listing is read again.
	conflictsPerListing = 8
	maxListings         = 64

	namedHolders = 8
)

var errBarred = errors.New("belongs to a server of the other system")

// moment is the time by two clocks, in Unix ms.
type moment struct {
	wallMs   int64 // ours
	passedMs int64 // the earlier of ours and the store's
}

// free says whether r's holder can no longer issue.
func (m moment) free(r record) bool { return r.ceilingMs <= m.passedMs }

// claimMissing takes workers until the generator has its width.
func (k *keeper) claimMissing(ctx context.Context) error {
	now, err := k.checkClock(ctx)
	if err != nil {
		return err
	}
	if err := k.enter(ctx); err != nil {
		return err
	}
	if k.pinned() {
		return k.claimPinned(ctx, now)
	}
	return k.claimFree(ctx, now)
}

// checkClock keeps a host with a wrong clock from blocking numbers far into the future.
func (k *keeper) checkClock(ctx context.Context) (moment, error) {
	storeNow, hasClock, err := k.storeTime(ctx)
	wallMs := k.engine.Status().WallMs
	if err != nil || !hasClock {
		return moment{wallMs, wallMs}, err
	}
	if time.UnixMilli(wallMs).Sub(storeNow).Abs() > engine.MaxSkew {
		return moment{}, fmt.Errorf("%w: this host reads %s and the store %s, more than %s apart; set the clocks",
			firn.ErrClock, formatMs(wallMs), formatMs(storeNow.UnixMilli()), engine.MaxSkew)
	}
	return moment{wallMs, min(wallMs, storeNow.UnixMilli())}, nil
}

func (k *keeper) claimFree(ctx context.Context, now moment) error {
	choices := fewChoices
	for range maxListings {
		records, err := k.listWorkers(ctx)
		if err != nil {
			return err
		}
		barred, err := k.barred(ctx)
		if err != nil {
			return err
		}
		missing := k.Width - len(k.held)
		candidates := k.candidates(records, barred, now, missing+mostChoices)
		// At the start it is all or nothing; a running generator takes what it can get.
		if len(candidates) == 0 || len(candidates) < missing && !k.started {
			return k.errRangeFull(records, barred, len(candidates))
		}
		for conflicts := 0; len(candidates) > 0 && conflicts < conflictsPerListing; {
			i := k.Rand.IntN(min(choices, len(candidates)))
			err := k.claim(ctx, candidates[i])
			candidates = slices.Delete(candidates, i, i+1)
			switch {
			case errors.Is(err, store.ErrConflict) || errors.Is(err, errBarred):
				conflicts++
				choices = min(choicesGrowth*choices, mostChoices)
			case err != nil || len(k.held) == k.Width:
				return err
			}
		}
	}
	return fmt.Errorf("%w: others took every free worker first, %d times over", firn.ErrUnavailable, maxListings)
}

// candidates returns up to limit numbers that may be claimed, best first.
func (k *keeper) candidates(records map[int64]record, barred func(int64) bool, now moment, limit int) []record {
	var free, justReleased []record
	for i := int64(0); i <= k.hi-k.lo && len(free) < limit; i++ {
		worker := k.lo + i
		if k.FromTop {
			worker = k.hi - i
		}
		r := records[worker]
		r.worker = worker
		switch {
		case r.pinned || r.aside || k.holds(worker) || barred(worker):
		case now.free(r):
			free = append(free, r)
		case r.owner == "" && (r.ceilingMs <= now.wallMs+k.shape.TickMs || k.justRecovered(r, now)):
			justReleased = append(justReleased, r)
		}
	}
	// A number released in this very tick costs a wait, which beats failing a quick restart.
	if len(free) < k.Width-len(k.held) {
		return append(free, justReleased...)
	}
	return free
}

// justRecovered reports whether r's ceiling is ahead of the clock only as every floor is after a recovery.
func (k *keeper) justRecovered(r record, now moment) bool {
	recoveredMs := k.space.RecoveredMs()
	return now.wallMs < recoveredMs && r.ceilingMs <= recoveredMs+longestMaxWindow.Milliseconds()
}

// claim takes a worker, if its record is still old. The old ceiling becomes the floor,
// unless a recovery has said that the store may have forgotten a higher one.
func (k *keeper) claim(ctx context.Context, old record) error {
	if err := k.admit(ctx, old.worker); err != nil {
		return err
	}
	status := k.engine.Status()
	k.lastToken = rand.Text()
	floorMs := max(old.ceilingMs, k.space.RecoveredMs())
	// No longer a window than is needed, since a claim whose reply is lost blocks the number to no purpose.
	written, err := k.writeWorker(ctx, record{
		worker: old.worker, version: old.version, floorMs: floorMs,
		ceilingMs: k.ceilingAfter(max(floorMs, status.NowMs), k.neededWindow()),
		owner:     k.lastToken, holder: k.holder, address: k.Address, renewedMs: status.WallMs, pinned: k.pinned(),
		slowWindowMs: k.slowWindowMs(),
	})
	if err != nil {
		return err
	}
	h := &holding{record: written}
	k.setHeld(append(k.held, h))
	k.grant(h)
	if old.ceilingMs > max(status.NowMs, k.space.RecoveredMs())+farAhead.Milliseconds() {
		k.Logger.Warn("an earlier holder of this worker ran ahead of this host's clock, and IDs go on from its time; "+
			"for true times check the clock, and pin a number that has not been used", "worker", h.worker, "from", formatMs(floorMs))
	}
	k.Logger.Debug("claimed a worker", "worker", h.worker, "namespace", k.Namespace)
	return nil
}

func (k *keeper) errRangeFull(records map[int64]record, barred func(int64) bool, free int) error {
	var holders []string
	for worker := k.lo; worker <= k.hi; worker++ {
		if len(holders) == namedHolders {
			holders = append(holders, "and more")
			break
		}
		if barred(worker) {
			holders = append(holders, fmt.Sprintf("%d %s", worker, errBarred))
		} else if r, used := records[worker]; used {
			holders = append(holders, r.describe())
		}
	}
	return fmt.Errorf("%w: need %d and found %d in %d..%d of namespace %q: %s",
		firn.ErrWorkerTaken, k.Width-len(k.held), free, k.lo, k.hi, k.Namespace, strings.Join(holders, "; "))
}
