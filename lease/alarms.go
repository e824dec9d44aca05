package lease

import (
	"errors"
	"time"

	"github.com/firn/firn/internal/engine"
)

const endWarningEvery = 24 * time.Hour

// alarms is what has been logged, so that each change is logged once.
type alarms struct {
	troubled, stopped, disputed bool
	clockJumps                  uint64
	endWarnedMs                 int64
}

// raiseAlarms logs what has changed, given the trouble of the round just done.
func (k *keeper) raiseAlarms(trouble error) {
	status, was := k.engine.Status(), k.alarms
	now := alarms{
		troubled: trouble != nil, stopped: errors.Is(status.Err, engine.ErrCeiling), disputed: status.Disputed,
		clockJumps: status.ClockSteps, endWarnedMs: was.endWarnedMs,
	}
	log := k.Logger.With("namespace", k.Namespace)
	switch {
	case now.stopped && !was.stopped:
		log.Error("no worker has time reserved; issuing no IDs until one has", "cause", trouble)
	case now.troubled && !was.troubled:
		log.Warn("cannot renew or claim every worker; trying again", "runway", status.Runway.Round(time.Millisecond), "cause", trouble)
	case !now.troubled && was.troubled:
		log.Info("all workers are renewed again")
	}
	if now.disputed && !was.disputed {
		log.Error("the wall clock jumped, and nothing confirms it yet; keeping to monotonic time. If the new time is right, a restart takes it at once",
			"jump", status.JumpSize.Round(time.Second))
	}
	if now.clockJumps != was.clockJumps {
		message := "the wall clock jumped"
		if status.ClockLead > farAhead {
			message += " back, and IDs lead it; for true times restart this process, and if it pins a worker, pin another"
		}
		log.Warn(message, "lead", status.ClockLead.Round(time.Millisecond))
	}
	if status.EndsSoon && status.NowMs-was.endWarnedMs >= endWarningEvery.Milliseconds() {
		now.endWarnedMs = status.NowMs
		log.Warn("the ID layout ends soon", "layout", k.layout.String(), "end", k.layout.End().Format(time.RFC3339))
	}
	k.alarms = now
}
