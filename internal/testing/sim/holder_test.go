package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
)

// A role is a program's settings and host. Whenever its process ends, another is started.
type role struct {
	host      *host
	width     int
	pinned    bool
	pin       int64
	maxWindow time.Duration
	holder    *holder
	retired   bool
}

// A holder is a process with a leased generator.
type holder struct {
	*process
	cluster       *cluster
	role          *role
	generator     *lease.Generator // nil while it starts
	jumpsAtStart  int
	lossesAtStart int
	closing       bool
	closeCalled   atomic.Bool
	stopWaiting   context.CancelFunc // set while a caller is blocked

	tenures             []*tenure
	highest             firn.ID
	grantedAt, issuedAt time.Duration
	stats               lease.Stats
}

// closeOnce keeps a second Close from waiting on a mutex, which would stop fake time.
func (h *holder) closeOnce(generator *lease.Generator) error {
	if h.closeCalled.Swap(true) {
		return nil
	}
	return generator.Close()
}

func (c *cluster) start(r *role) {
	if r.retired {
		return
	}
	w := c.world
	h := &holder{process: w.newProcess(), cluster: c, role: r, jumpsAtStart: r.host.jumps, lossesAtStart: c.site.losses()}
	r.holder, c.audit.holders[h.process] = h, h
	h.note("lease: start", int64(r.width), r.pin)
	chance := rand.New(rand.NewPCG(w.rand.Uint64(), 0))
	options := []lease.Option{
		lease.WithLayout(c.audit.layout), lease.WithWidth(r.width), lease.WithMaxWindow(r.maxWindow), lease.WithLogger(h.logger(h.alarm)),
		lease.WithWorkers(0, c.leasable-1), withClock(r.host, h.process),
		func(s *leaseopt.Settings) { s.Rand, s.Guard = chance, guard{h} },
	}
	if r.pinned {
		options = append(options, lease.WithWorkers(0, c.audit.layout.Workers()-1), lease.WithWorker(r.pin))
	}
	var generator *lease.Generator
	h.spawn(func() (err error) {
		if generator, err = lease.New(h.life, c.site.connect(h.process), options...); err == nil {
			context.AfterFunc(h.life, func() { _ = h.closeOnce(generator) }) // only to end its goroutine
		}
		return err
	}, func(err error) {
		if err != nil {
			h.refused(err)
			h.exit(w.between(time.Second, 5*time.Second))
			return
		}
		h.generator = generator
		if !w.oneIn(3) { // or else its first renewal may come before its first ID
			h.after(0, h.draw)
		}
	})
}

func (h *holder) refused(err error) {
	switch {
	case errors.Is(err, firn.ErrWorkerTaken) && h.role.pinned && h.cluster.site.losses() > h.lossesAtStart:
		// A loss can change the record that it watches, as a live holder would. A pinned number has no spare.
		h.note("lease: start refused, pinned record changed by a loss or a holder")
	case h.cluster.site.onlyLosses && h.brokenCalls == 0:
		h.world.fail("p%d cannot start, with a loss as the only fault: %v", h.id, err)
	case errors.Is(err, firn.ErrWorkerTaken) && h.role.pinned:
		h.note("lease: start refused, pinned number taken")
	case errors.Is(err, firn.ErrWorkerTaken):
		h.note("lease: start refused, range full")
	case errors.Is(err, firn.ErrClock):
		h.note("lease: start refused, bad clock")
	case errors.Is(err, firn.ErrUnavailable):
		h.note("lease: start refused, store away")
	default:
		h.world.fail("p%d cannot start: %v", h.id, err)
	}
}

func (h *holder) exit(restartIn time.Duration) {
	h.kill()
	h.role.host.wild.Store(0)
	h.world.after(restartIn, func() { h.cluster.start(h.role) })
}

func (h *holder) running() bool { return h.awake() && h.generator != nil }

// close issues up to the last moment and restarts at once, so that two holders meet in one tick.
func (h *holder) close() {
	if h.closing {
		return
	}
	h.closing = true
	h.note("fault: clean close")
	// Close and the keeper would race to answer a blocked caller, and the run could not be replayed.
	if h.stopWaiting != nil {
		h.stopWaiting()
	}
	h.after(0, h.drawNow)
	h.after(time.Microsecond, func() {
		h.spawn(func() error { return h.closeOnce(h.generator) }, func(err error) {
			if err != nil {
				h.note("lease: release fails")
			}
			if _, err := h.generator.NextID(cancelled); !errors.Is(err, firn.ErrClosed) {
				h.world.fail("p%d is closed, and a call for an ID returns the error %v", h.id, err)
			}
			h.exit(0)
		})
	})
}

func (h *holder) alarm(attrs map[string]slog.Value) {
	worker, lost := attrs["worker"]
	if !lost {
		return
	}
	h.after(0, h.draw)
	c := h.cluster
	now := c.site.latest(fmt.Sprint(workerPrefix, worker.Int64()))
	for _, t := range h.tenures {
		if t.worker == worker.Int64() && !t.lost {
			t.lost = true // it knows that the record is not its own, which ends its right to the worker
			if t.version == now.Version && c.audit.tenures[now.Attrs["owner"]] != t {
				h.note("lease: another owner's version equals the holder's")
			}
		}
	}
	switch cause := attrs["cause"].String(); {
	case strings.Contains(cause, "took it over"):
		h.note("lease: alarm, record has another owner", worker.Int64())
	case strings.Contains(cause, "no longer names"):
		h.note("lease: alarm, record has no owner", worker.Int64())
	case c.site.losses() == 0:
		h.world.fail("p%d took stale reads of worker %d for lost writes", h.id, worker.Int64())
	default:
		h.note("lease: alarm, record is behind", worker.Int64())
	}
}

// draw asks for IDs, in one of the ways that callers do.
func (h *holder) draw() {
	switch {
	case !h.running():
	case h.stopWaiting == nil && !h.closing && h.world.oneIn(4):
		h.drawWaiting()
	default:
		h.drawNow()
	}
}

func (h *holder) batchSize() int {
	return 1 + h.world.rand.IntN(h.role.width*int(h.cluster.audit.layout.PerTick()))
}

func (h *holder) drawNow() {
	from := h.startCall()
	if h.world.oneIn(2) {
		id, err := h.generator.NextID(cancelled)
		h.returned(from, []firn.ID{id}, err)
	} else {
		ids, err := h.generator.AppendIDs(cancelled, nil, h.batchSize())
		h.returned(from, ids, err)
	}
}

// drawWaiting asks for more than a tick may hold, so that faults strike in the middle of the call.
func (h *holder) drawWaiting() {
	ctx, cancel := context.WithCancel(h.life)
	h.stopWaiting = cancel
	from, n := h.startCall(), h.batchSize()+h.batchSize()
	var ids []firn.ID
	h.spawn(func() (err error) {
		ids, err = h.generator.AppendIDs(ctx, nil, n)
		return err
	}, func(err error) {
		cancel()
		h.stopWaiting = nil
		if err == nil && len(ids) != n {
			h.world.fail("p%d asked for %d IDs and got %d", h.id, n, len(ids))
		}
		h.returned(from, ids, err)
	})
}

func (h *holder) returned(from start, ids []firn.ID, err error) {
	switch {
	case err == nil:
		h.cluster.audit.issued(h, from, ids)
	case errors.Is(err, firn.ErrUnavailable) && !h.cluster.site.onlyLosses:
		h.note("lease: call refused at the ceiling")
	case errors.Is(err, context.Canceled):
		h.note("engine: call would wait for a tick")
	case errors.Is(err, firn.ErrClosed) && h.closing:
		h.note("lease: call refused while closing")
	default:
		h.world.fail("p%d: a call for IDs returns the error %v", h.id, err)
	}
}

// drawSoon sometimes draws while a write is under way, or just after its answer.
func (h *holder) drawSoon() {
	if h.closing || h.world.oneIn(4) {
		h.after(h.world.latency(), h.draw)
	}
}

// drawAtCeiling draws in the ticks on both sides of a ceiling, unless it has moved on by then.
func (h *holder) drawAtCeiling(t *tenure) {
	ceiling, tick := t.ceiling, h.cluster.audit.layout.Tick()
	h.after(max(time.UnixMilli(ceiling).Sub(h.role.host.wall())-tick/2, 0), func() {
		if t.ceiling == ceiling {
			h.draw()
			h.after(tick, h.draw)
		}
	})
}

// readStats notes the branches that show only in the generator's figures.
func (h *holder) readStats() {
	was, now := h.stats, h.generator.Stats()
	h.stats = now
	if now.ClockSteps > was.ClockSteps {
		h.note("engine: clock jump followed")
	}
	if now.ClockLead > time.Second && was.ClockLead <= time.Second {
		h.note("engine: time leads the wall clock")
	}
	if now.ClockAlarm && !was.ClockAlarm {
		h.note("engine: clock jump disputed")
	}
	if was.ClockAlarm && !now.ClockAlarm && now.ClockSteps > was.ClockSteps {
		h.note("engine: disputed jump confirmed by the store")
	}
	if len(now.Workers) > 0 && len(now.Workers) < h.role.width && !h.closing {
		h.note("lease: running below its width")
	}
}

// guard is another system, which now and then wants one worker number for itself.
type guard struct{ holder *holder }

func (g guard) Barred(context.Context) (func(int64) bool, error) {
	barred := g.holder.cluster.barred.Load()
	return func(worker int64) bool { return worker == barred }, nil
}

func (g guard) Admit(_ context.Context, worker int64) (bool, error) {
	if worker != g.holder.cluster.barred.Load() {
		return true, nil
	}
	g.holder.yield("guard") // the refusal stops the worker, which must not race with the call that woke the keeper
	return false, nil
}
