package sim

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

const (
	// hugeJump is beyond any ceiling that a sound clock leads to.
	hugeJump = 6 * time.Hour

	// recovery is how long a generator may take to issue once its numbers are free:
	// a delayed write, a hung call, the wait after a rollback and a pinned watch.
	recovery = 45 * time.Second

	residentPin = 14 // above every leasable number
	noWorker    = -1
)

var leaseFaults = scenario{name: "leases", run: runLeaseFaults, mustHit: append([]string{
	"setup: store with a clock", "setup: store without a clock", "setup: tick 1ms", "setup: tick 1s",
	"setup: sequence lowest", "setup: sequence in the middle", "setup: width above 1", "setup: long run",
	"fault: clock drift", "fault: clock jump forward", "fault: clock jump back",
	"fault: clock jump forward, over a minute", "fault: clock jump back, over a minute",
	"fault: wild reading", "fault: wild reading at the start", "fault: suspend", "fault: number barred",
	"lease: claim of a new number", "lease: claim of a released number", "lease: claim of a released number whose floor is ahead",
	"lease: claim of an abandoned number", "lease: claim from a live holder", "lease: claim by a running generator",
	"lease: pinned takeover below the ceiling", "lease: renewal", "lease: renewal over an unacknowledged write",
	"lease: release", "lease: release at the floor", "lease: release fails", "lease: set aside", "lease: set aside refused",
	"lease: alarm, record has another owner", "lease: running below its width",
	"lease: start refused, pinned number taken", "lease: start refused, range full",
	"lease: start refused, bad clock", "lease: start refused, store away",
	"lease: call refused at the ceiling", "lease: call refused while closing", "lease: stopped generator resumes",
	"engine: call would wait for a tick", "engine: change of worker inside a tick",
	"engine: ID in the tick at the floor", "engine: ID in the last tick under the ceiling",
	"engine: clock jump followed", "engine: clock jump disputed", "engine: disputed jump confirmed by the store",
	"engine: time leads the wall clock",
}, commonFaults...)}

// A cluster is some generators that share a store. There are just enough
// numbers for the residents; visitors join them while the faults last.
type cluster struct {
	world     *world
	site      *site
	audit     *leaseAudit
	residents []*role
	roles     []*role // residents and visitors
	leasable  int64   // numbers, from 0
	spare     int64   // how many of the highest may be pinned or set aside
	barred    atomic.Int64
}

func newEmptyCluster(s *site) *cluster {
	w := s.world
	s.hasClock = w.oneIn(2)
	c := &cluster{world: w, site: s, audit: &leaseAudit{
		world: w, layout: randomLayout(w), hasClock: s.hasClock, asides: map[int64]bool{}, used: map[int64]bool{},
		holders: map[*process]*holder{}, tenures: map[string]*tenure{}, ids: map[firn.ID]struct{}{}, ticks: map[workerTick]*holder{},
	}}
	s.auditWith(c.audit)
	c.barred.Store(noWorker)
	if c.audit.hasClock {
		w.note(nil, "setup: store with a clock")
	} else {
		w.note(nil, "setup: store without a clock")
	}
	return c
}

func newCluster(s *site) *cluster {
	w, c := s.world, newEmptyCluster(s)
	for range pick(w, 1, 2, 2, 3, 4) {
		c.leasable += int64(c.addRole(pick(w, 1, 1, 1, 2, 3), noWorker).width)
	}
	if w.oneIn(3) {
		c.addRole(pick(w, 1, 1, 2), residentPin)
	}
	c.residents = c.roles
	c.spare = pick[int64](w, 0, 1, 2)
	c.leasable += c.spare
	return c
}

// randomLayout has 16 workers, and so few IDs in a tick that ticks fill up.
func randomLayout(w *world) snowflake.Layout {
	fields := pick(w, "worker:4,sequence:1", "worker:4,sequence:3", "region:3,sequence:2,worker:1", "sequence:2,worker:4")
	tick := pick(w, "1ms", "1s")
	layout, err := snowflake.ParseLayout("time:41," + fields + ",epoch=2024-01-01T00:00:00.123Z,tick=" + tick)
	if err != nil {
		panic(err)
	}
	w.note(nil, "setup: tick "+tick)
	if layout.Fields()[2].Name == "sequence" && len(layout.Fields()) == 3 {
		w.note(nil, "setup: sequence lowest")
	} else {
		w.note(nil, "setup: sequence in the middle")
	}
	return layout
}

// addRole starts a program soon, and often at the same moment as others.
func (c *cluster) addRole(width int, pin int64) *role {
	w := c.world
	r := &role{
		host: &host{world: w}, width: width, pinned: pin != noWorker, pin: pin,
		maxWindow: pick(w, 5*time.Second, 8*time.Second, 10*time.Minute),
	}
	if width > 1 {
		w.note(nil, "setup: width above 1")
	}
	c.roles = append(c.roles, r)
	w.after(w.between(0, pick(w, time.Millisecond, 3*time.Second)), func() { c.start(r) })
	return r
}

// load keeps asking random generators for IDs.
func (c *cluster) load(meanGap time.Duration) {
	c.world.repeat(meanGap, func() bool {
		if h := pick(c.world, c.roles...).holder; h != nil && h.running() {
			h.readStats()
			h.after(0, h.draw)
		}
		return true
	})
}

func runLeaseFaults(w *world) {
	c := newCluster(oneStore(w))
	c.addVisitors()
	// A long run has as many faults, but lets windows grow to minutes.
	second := time.Second
	if w.oneIn(100) {
		w.note(nil, "setup: long run")
		second *= 15
	}
	c.runWithFaults(w.between(10*second, 30*second), second)
	c.awaitRecovery()
}

func (c *cluster) addVisitors() {
	w := c.world
	for range pick(w, 0, 1, 1, 2) {
		pin := pick[int64](w, noWorker, noWorker, residentPin)
		if c.spare > 0 && w.oneIn(3) {
			pin = c.leasable - 1
		}
		c.addRole(1, pin)
	}
	if c.spare > 0 && w.oneIn(2) {
		w.after(w.between(0, pick(w, time.Millisecond, 5*time.Second)), c.setAside)
	}
}

// runWithFaults strikes about once in a second, which may be longer than a real one.
func (c *cluster) runWithFaults(length, second time.Duration) {
	w, faulty := c.world, true
	for _, r := range c.roles {
		c.spoilClock(r.host)
	}
	c.site.startFaults()
	c.load(second / 2)
	w.repeat(pick(w, second, 2*second), func() bool {
		if r := pick(w, c.roles...); faulty && r.holder != nil && r.holder.awake() {
			c.strike(r.holder, second)
		}
		return faulty
	})
	w.runFor(length)

	faulty = false
	c.site.stopFaults()
	c.barred.Store(noWorker)
	for _, r := range c.roles {
		r.host.setRight()
	}
	c.dismissVisitors()
}

func (c *cluster) spoilClock(h *host) {
	w := c.world
	if w.oneIn(3) {
		w.note(nil, "fault: clock drift")
		h.wallPPM = w.between(-5000, 5000)
		h.monotonicPPM = pick(w, h.wallPPM, w.between(-5000, 5000))
	}
	skew := pick(w, 0, 0, 3*time.Millisecond, time.Second, 8*time.Second)
	h.offset = w.between(-skew, skew)
	if w.oneIn(8) {
		w.note(nil, "fault: wild reading at the start")
		h.wild.Store(int64(pick(w, hugeJump, -hugeJump)))
	}
}

// strike does one bad thing to a process or its host.
func (c *cluster) strike(h *holder, second time.Duration) {
	w, host := c.world, h.role.host
	length := w.between(0, pick(w, 2*second, 12*second))
	switch roll := w.rand.IntN(16); {
	case roll < 2:
		h.note("fault: crash")
		h.exit(w.between(0, pick(w, time.Millisecond, 3*time.Second)))
	case roll < 5 && h.running():
		h.close()
	case roll < 8:
		c.jumpClock(h)
	case roll == 8 && h.running():
		h.note("fault: wild reading")
		host.wild.Store(int64(pick(w, hugeJump, -hugeJump, -100*time.Millisecond)))
		h.readStats()
		h.after(0, h.draw)
	case roll == 9:
		c.suspend(h, length)
	case roll == 10:
		h.note("fault: number barred")
		c.barred.Store(w.rand.Int64N(c.leasable))
		w.after(length, func() { c.barred.Store(noWorker) })
	default:
		c.site.disturb(h.process, length)
	}
}

func (c *cluster) jumpClock(h *holder) {
	w := c.world
	size, over := w.between(0, pick(w, 15*time.Millisecond, 2*time.Second, 10*time.Second)), ""
	forward := w.oneIn(2)
	// Without a store clock a jump forward is followed, and blocks numbers for as long.
	if w.oneIn(4) && (c.audit.hasClock || !forward || w.oneIn(8)) {
		size, over = w.between(61*time.Second, 70*time.Second), ", over a minute"
		if c.audit.hasClock && w.oneIn(2) {
			size = hugeJump
		}
	}
	if forward {
		h.note("fault: clock jump forward"+over, size.Milliseconds())
		h.role.host.jump(size)
	} else {
		h.note("fault: clock jump back"+over, size.Milliseconds())
		h.role.host.jump(-size)
	}
	h.after(0, h.draw)
}

// suspend stops a host's monotonic clock along with its process, so on waking the wall clock has jumped.
func (c *cluster) suspend(h *holder, length time.Duration) {
	if c.world.oneIn(12) {
		length += time.Minute
	}
	h.note("fault: suspend", length.Milliseconds())
	h.pause(length)
	h.role.host.suspend(length)
}

func (c *cluster) setAside() {
	p := c.world.newProcess()
	var worker int64
	p.spawn(func() (err error) {
		worker, _, err = lease.SetAside(p.life, c.site.connect(p), "backfill", lease.WithLayout(c.audit.layout),
			lease.WithWorkers(c.leasable-c.spare, c.leasable-1), withClock(&host{world: c.world}, p), lease.WithLogger(slog.New(slog.DiscardHandler)))
		return err
	}, func(err error) {
		switch {
		case errors.Is(err, firn.ErrWorkerTaken) || errors.Is(err, firn.ErrUnavailable):
			p.note("lease: set aside refused")
		case err != nil || c.site.latest(fmt.Sprint(workerPrefix, worker)).Attrs["aside"] == "" && !c.site.mirrored():
			c.world.fail("p%d did not set worker %d aside, and has the error %v", p.id, worker, err)
		default:
			c.audit.setAside(p, worker)
		}
	})
}

func (c *cluster) dismissVisitors() {
	for _, r := range c.roles[len(c.residents):] {
		r.retired = true
		if h := r.holder; h != nil && h.running() {
			h.close()
		} else if h != nil {
			h.kill()
		}
	}
}

// awaitRecovery demands that every resident is granted time, holds its full
// width and issues, soon after the ceilings now in the store have passed.
func (c *cluster) awaitRecovery() {
	w, since, blocked := c.world, c.world.now(), time.Duration(0)
	for _, name := range c.site.names(workerPrefix) {
		blocked = max(blocked, time.UnixMilli(c.site.latest(name).Mark).Sub(w.trueTime()))
	}
	for _, p := range w.processes {
		blocked = max(blocked, p.pausedUntil-since)
	}
	stopped := map[*holder]bool{}
	w.await(blocked+recovery, func() (missing string) {
		for _, r := range c.residents {
			h := r.holder
			if h == nil || !h.running() {
				missing = "a program has not started"
				continue
			}
			h.readStats()
			if err := h.generator.Ready(); err != nil {
				missing, stopped[h] = fmt.Sprintf("p%d is not ready: %v", h.id, err), true
			} else if h.grantedAt <= since || h.issuedAt <= since || len(h.stats.Workers) < r.width || h.stats.ClockAlarm {
				missing = fmt.Sprintf("p%d of width %d has not recovered: %+v", h.id, r.width, h.stats)
				h.after(w.between(0, time.Millisecond), h.draw)
			} else if stopped[h] {
				delete(stopped, h)
				h.note("lease: stopped generator resumes")
			}
		}
		return missing
	})
}
