package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/store"
)

// The two ways to lose a worker.
var (
	errOtherOwner = errors.New("another process took it over")
	errRolledBack = errors.New("the store has lost writes that it acknowledged")
)

// A holding is a worker of ours, with its record as of our last acknowledged write.
type holding struct {
	record
	floorMs int64
}

// grant lets the engine use what the store has acknowledged, in whole ticks.
func (k *keeper) grant(h *holding) {
	k.engine.Grant(engine.Grant{Worker: h.worker, Floor: k.shape.TickFrom(h.floorMs), Ceiling: k.shape.TickAt(h.ceilingMs)})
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
	})
	switch {
	case err == nil:
		k.grant(h)
		k.renewals.Add(1)
	case errors.Is(err, errOtherOwner) || errors.Is(err, errRolledBack):
		k.drop(h)
		k.lost.Add(1)
		k.Logger.Error("lost a worker; claiming afresh", "worker", h.worker, "namespace", k.Namespace, "cause", err)
		if errors.Is(err, errRolledBack) && !k.pinned() {
			// Numbers that live processes hold may look free now. Each of them finds out at its next renewal.
			k.claimAfter = k.Clock.Monotonic() + rollbackHoldOff
		}
		return nil
	}
	return err
}

// release gives a worker back. It is the only write that lowers a mark, so issuing stops first.
func (k *keeper) release(ctx context.Context, h *holding) error {
	unopenedMs := k.shape.StartMs(k.drop(h))
	err := k.rewrite(ctx, h, func(r *record) {
		r.ceilingMs = max(h.floorMs, min(r.ceilingMs, unopenedMs))
		r.owner, r.address = "", ""
	})
	if err != nil && !errors.Is(err, errOtherOwner) {
		return fmt.Errorf("worker %d stays blocked until %s: %w", h.worker, formatMs(h.ceilingMs), err)
	}
	return nil
}

// drop stops issuing for a worker and returns the first tick that was never opened.
func (k *keeper) drop(h *holding) (unopened int64) {
	k.setHeld(slices.DeleteFunc(k.held, func(other *holding) bool { return other == h }))
	return k.engine.Revoke(h.worker)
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
		// A record that is behind is a stale read or a rollback; a write over our own version tells which.
		if behind = seen.version < h.version; !behind {
			if seen.owner != h.owner {
				return fmt.Errorf("%w: %q", errOtherOwner, seen.holder)
			}
			next.version, next.ceilingMs = seen.version, max(seen.ceilingMs, h.ceilingMs)
		}
		change(&next)
		if next, err = k.writeWorker(ctx, next); err == nil {
			h.record = next
		}
		return err
	})
	if behind && errors.Is(err, store.ErrConflict) {
		return errRolledBack
	}
	return err
}
