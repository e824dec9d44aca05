package lease

import (
	"context"
	"time"

	"github.com/firn/firn/internal/engine"
)

const (
	// Without a store's clock a jump is believed once it has lasted a thousandth of its size, within these
	// bounds. So a night's suspend is soon over, and a time service has a while to take back a wild step.
	jumpProofDivisor = 1000
	shortestProof    = 30 * time.Second
	longestProof     = 15 * time.Minute

	// farAhead is a lead over the wall clock that an operator should hear of.
	farAhead = defaultMaxWindow + 2*engine.MaxSkew
)

// settleClockJump lets the engine follow a far jump of the wall clock, if it has more than this host's word
// for it. A jump cannot be taken back: the IDs, and the worker's ceiling, would stay ahead.
func (k *keeper) settleClockJump(ctx context.Context) error {
	status := k.engine.Status()
	if !status.Disputed {
		return nil
	}
	trueTime, hasClock, err := k.storeTime(ctx)
	if !hasClock {
		trueTime = time.UnixMilli(status.WallMs).Add(status.JumpSize)
		if status.JumpAge < proofTime(status.JumpSize) || !trueTime.Before(k.layout.End()) {
			return nil
		}
	}
	if err == nil {
		k.engine.ConfirmClock(trueTime)
	}
	return err
}

func proofTime(jump time.Duration) time.Duration {
	return min(max(jump.Abs()/jumpProofDivisor, shortestProof), longestProof)
}
