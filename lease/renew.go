package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/store"
)

// The ways to lose a worker.
var (
	errOtherOwner = errors.New("another process took it over")
	errDisowned   = errors.New("its record no longer names an owner")
	errRolledBack = errors.New("the store has lost writes that it acknowledged")
)

func isLost(err error) bool {
	return errors.Is(err, errOtherOwner) || errors.Is(err, errDisowned) || errors.Is(err, errRolledBack)
}

// A holding is a worker of ours, with its record as of our last acknowledged write.
type holding struct {
	record
	releasing  bool
	releasedMs int64 // the ceiling that the release writes
}

// owns reports whether seen is still our record. A mirror drops the owner where its
// stores disagree, and then our own ceiling proves that nobody has claimed since.
// It proves nothing once we may have lowered it, by a release.
func (h *holding) owns(seen record) bool {
	disputed := seen.owner == "" && seen.floorMs == h.floorMs && !h.releasing
	return !seen.aside && (seen.owner == h.owner || disputed && seen.ceilingMs == h.ceilingMs)
}

// reservedMs returns the time below which no later holder may issue.
func (h *holding) reservedMs() int64 {
	if h.releasing {
		return h.releasedMs
	}
	return h.ceilingMs
}

// grant lets the engine use what the store has acknowledged, in whole ticks.
func (k *keeper) grant(h *holding) {
	if clash := k.engine.Grant(engine.Grant{Worker: h.worker, Floor: k.shape.TickFrom(h.floorMs), Ceiling: k.shape.TickAt(h.ceilingMs)}); clash {
		k.Logger.Warn(engine.ClashWarning, "worker", h.worker)
	}
}

// renew moves a worker's ceiling ahead, or finds that the worker is no longer ours.
func (k *keeper) renew(ctx context.Context, h *holding) error {
	err := k.admit(ctx, h.worker)
	if errors.Is(err, errBarred) {
		k.Logger.Warn("leaving a worker to the other system", "worker", h.worker)
		return k.release(ctx, h)
	}
	if err != nil {
		return err
	}
	err = k.rewrite(ctx, h, func(r *record) {
		status := k.engine.Status()
		r.ceilingMs, r.renewedMs = max(r.ceilingMs, k.ceilingAfter(status.NowMs, k.window())), status.WallMs
		r.slowWindowMs = k.slowWindowMs()
	})
	switch {
	case err == nil:
		k.grant(h)
		k.renewals.Add(1)
	case isLost(err):
		k.lose(ctx, h, err)
		return nil
	}
	return err
}

// lose gives up a worker that is no longer ours. The round goes on to claim another.
func (k *keeper) lose(ctx context.Context, h *holding, cause error) {
	k.lost.Add(1)
	details := []any{"worker", h.worker, "namespace", k.Namespace, "cause", cause}
	if k.mirrored() {
		_, _ = k.Member.Enter(ctx, 0) // the mirror may have ended since the last claim
	}
	if k.mirrored() && !errors.Is(cause, errOtherOwner) {
		// The store that kept its writes still has our ceiling, so callers need not wait for the new worker.
		k.Logger.Warn("the mirror's stores disagree about a worker; claiming afresh", details...)
		k.forget(h)
		k.replaced = append(k.replaced, h.worker)
		return
	}
	k.publish(nil) // callers wait for this round's claim, whatever the last round met
	k.drop(h)
	k.Logger.Error("lost a worker; claiming afresh", details...)
	if k.reportRollback(ctx, h, cause) && !k.pinned() {
		// Numbers that live processes hold may look free now. Each of them finds out at its next renewal.
		k.claimAfter = k.Clock.Monotonic() + rollbackHoldOff
	}
}

func (k *keeper) revokeReplaced() {
	for _, worker := range k.replaced {
		if !k.holds(worker) {
			k.engine.Revoke(worker)
		}
	}
	k.replaced = nil
}

// mirrored reports whether a loss by one store is harmless, and so no reason for alarm.
func (k *keeper) mirrored() bool { return k.Member.Status().Space.ViaMirror() }

// reportRollback tells the other processes if cause shows lost writes that no recovery has covered yet.
func (k *keeper) reportRollback(ctx context.Context, h *holding, cause error) (reported bool) {
	if !errors.Is(cause, errRolledBack) {
		return false
	}
	if s, err := k.Member.Enter(ctx, 0); k.mirrored() || err == nil && s.RecoveredMs() >= h.ceilingMs {
		return false
	}
	k.Member.Report(ctx, fmt.Sprintf("the record of worker %d has gone back", h.worker))
	return true
}

// release gives a worker back. It is the only write that lowers a mark, so issuing stops first.
func (k *keeper) release(ctx context.Context, h *holding) error {
	unopenedMs := k.shape.StartMs(k.drop(h))
	h.releasing, h.releasedMs = true, max(h.floorMs, min(h.ceilingMs, unopenedMs))
	err := k.rewrite(ctx, h, func(r *record) { r.ceilingMs, r.owner, r.address = h.releasedMs, "", "" })
	k.reportRollback(ctx, h, err)
	if err != nil && !errors.Is(err, errOtherOwner) && !errors.Is(err, errDisowned) {
		return fmt.Errorf("worker %d stays blocked until %s: %w", h.worker, formatMs(h.ceilingMs), err)
	}
	return nil
}

// drop stops issuing for a worker and returns the first tick that was never opened.
func (k *keeper) drop(h *holding) (unopened int64) {
	k.forget(h)
	return k.engine.Revoke(h.worker)
}

func (k *keeper) forget(h *holding) {
	k.setHeld(slices.DeleteFunc(k.held, func(other *holding) bool { return other == h }))
}

// rewrite changes our record, as long as it is ours. It reads first for two
// reasons: a write whose reply was lost may have moved the version on, and after
// a rollback another owner's version may happen to equal ours.
func (k *keeper) rewrite(ctx context.Context, h *holding, change func(*record)) error {
	behind := false
	err := k.retryConflicts(ctx, func() error {
		seen, err := k.readWorker(ctx, h.worker)
		if err != nil {
			return err
		}
		next := h.record
		switch behind = k.isBehind(h, seen); {
		case !behind:
			if err := h.checkStillOurs(seen); err != nil {
				return err
			}
			next.version, next.ceilingMs = seen.version, seen.ceilingMs
		case seen.version >= h.version:
			return store.ErrConflict // our own version may be another owner's by now, so just read again
		}
		// A record that is behind is a stale read or a rollback. As a rule it is the first, and our own version still stands.
		change(&next)
		if next, err = k.writeWorker(ctx, next); err == nil {
			h.record = next
		}
		return err
	})
	switch {
	case !behind || !errors.Is(err, store.ErrConflict):
		return err
	case k.mirrored():
		return errRolledBack // which raises no alarm there, and stops no caller
	}
	return k.confirmRollback(ctx, h.worker, h.version)
}

// isBehind reports whether seen is older than our last acknowledged write.
// A mirror's version says nothing of that: it changes when either store goes back.
func (k *keeper) isBehind(h *holding, seen record) bool {
	if k.mirrored() {
		return seen.ceilingMs < h.reservedMs()
	}
	return seen.version < h.version
}

// checkStillOurs judges a record that is not behind.
func (h *holding) checkStillOurs(seen record) error {
	var err error
	switch {
	case h.owns(seen) && seen.ceilingMs >= h.ceilingMs:
		return nil
	case h.owns(seen):
		return errRolledBack
	case seen.owner == "":
		err = errDisowned
	default:
		err = fmt.Errorf("%w: %q", errOtherOwner, seen.holder)
	}
	// Whoever came after us in a store that kept our writes started where we end, or above that.
	ourRelease := h.releasing && seen.owner == "" && seen.floorMs == h.floorMs
	if seen.ceilingMs < h.reservedMs() || seen.floorMs < h.reservedMs() && !ourRelease {
		err = fmt.Errorf("%w, and %w", errRolledBack, err)
	}
	return err
}
