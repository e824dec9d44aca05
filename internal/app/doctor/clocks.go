package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

const (
	// noticeableSkew is more than a time service leaves.
	noticeableSkew = time.Second

	fixClocks = "run a time service, such as chrony, on every host"
)

// A reading is a store's clock beside this host's.
type reading struct {
	taken  bool          // the store has a clock that can be read
	ahead  time.Duration // this host's lead, less all that the time of the call could explain
	margin time.Duration // the time of the call
	err    error
}

func readClock(ctx context.Context, s *site) reading {
	remote, ok := clock.Shared(s.visit.Store)
	if !ok {
		return reading{}
	}
	asked := time.Now()
	theirs, err := remote.Now(ctx)
	answered := time.Now()
	return reading{true, max(asked.Sub(theirs), 0) + min(answered.Sub(theirs), 0), answered.Sub(asked), err}
}

func (e *exam) checkClocks() {
	decides := e.cfg.Issues(config.Snowflake) // workers are claimed by the first clock that the store or its mirror has
	for _, s := range e.sites {
		if !s.holdsMarks() || s.Role == stores.KeyTable {
			continue
		}
		r := e.at(checkClock, s)
		switch {
		case s.visit == nil:
			r.unchecked(notOpened, fixOthersFirst)
		case s.visit.Kind == "zk":
			r.unchecked("ZooKeeper tells its time only in reply to a write", fixClocks+"; a server compares the two clocks when it starts")
		case !s.clock.taken:
			r.unchecked("it has no clock of its own to compare with this host's", fixClocks)
			continue
		default:
			s.clock.report(r, decides && s.Role != stores.KeyStore)
		}
		decides = false
	}
}

func (c reading) report(r reporter, decides bool) {
	direction := "ahead of"
	if c.ahead < 0 {
		direction = "behind"
	}
	apart := fmt.Sprintf("this host's clock is %v %s the store's", c.ahead.Abs().Round(time.Millisecond), direction)
	switch {
	case c.err != nil && decides:
		r.fail(fmt.Sprintf("no worker can be claimed, since the store's clock cannot be read: %v", c.err), "let this account read the time; on Redis that is TIME")
	case c.err != nil:
		r.unchecked(fmt.Sprintf("cannot read the store's clock: %v", c.err), "let this account read the time; on Redis that is TIME")
	case c.ahead.Abs() > engine.MaxSkew && decides:
		r.fail(fmt.Sprintf("%s, and beyond %v no worker can be claimed", apart, engine.MaxSkew), fixClocks)
	case c.ahead.Abs() > noticeableSkew:
		r.warn(apart, fixClocks)
	default:
		r.ok("this host's clock is within %v of the store's", (c.ahead.Abs()+c.margin).Truncate(time.Millisecond)+time.Millisecond)
	}
}

// checkHoldersClocks finds a process whose clock was ahead of this host's when it last wrote. That needs no clock in the store.
func (e *exam) checkHoldersClocks(ctx context.Context, main home) {
	r := main.reporter(e, checkClock)
	workers, err := main.All(ctx, names.Workers(e.cfg.Namespace))
	if err != nil {
		r.unchecked(fmt.Sprintf("cannot read the times that other processes wrote: %v", err), fixTryAgain)
		return
	}
	var latest stored.Record
	for _, worker := range workers {
		if worker.Number(stored.Renewed) > latest.Number(stored.Renewed) {
			latest = worker
		}
	}
	if lead := time.Until(time.UnixMilli(latest.Number(stored.Renewed))); lead > noticeableSkew {
		r.warn(fmt.Sprintf("the clock of %q is at least %v ahead of this host's", latest.Attrs[stored.Holder], lead.Round(time.Second)), fixClocks)
	}
}
