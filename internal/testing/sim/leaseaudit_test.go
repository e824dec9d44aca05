package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

const shortestWindowMs = 5000

var workerPrefix = names.Workers(names.DefaultNamespace)

// A tenure is one token's hold on a worker, as the store saw it. Times are Unix ms.
type tenure struct {
	holder  *holder
	worker  int64
	floor   int64 // the mark that the claim replaced
	ceiling int64 // the highest mark acknowledged, or the one it was released at
	version int64 // of the last write acknowledged
	issued  int64 // the time of its latest ID
	lost    bool  // its holder has said so
	hidden  bool  // a rollback struck it, and its holder cannot tell
}

type workerTick struct{ worker, timeMs int64 }

// leaseAudit checks each write to a worker record, and each snowflake ID.
type leaseAudit struct {
	world    *world
	layout   snowflake.Layout
	hasClock bool
	holders  map[*process]*holder
	tenures  map[string]*tenure // by token
	ids      map[firn.ID]struct{}
	ticks    map[workerTick]*holder

	asides, used map[int64]bool // workers

	// mayRepeat is for a newcomer to a store that lost writes, which no rule can keep off a number in use.
	mayRepeat  bool
	restoredAt time.Duration
}

func workerOf(c *call) (worker int64, ok bool) {
	number, ok := strings.CutPrefix(c.record.Name, workerPrefix)
	worker, _ = strconv.ParseInt(number, 10, 64)
	return worker, ok
}

func (a *leaseAudit) sent(c *call) {
	h, mark := a.holders[c.process], c.record.Mark
	worker, ok := workerOf(c)
	if !ok || h == nil {
		return
	}
	h.drawSoon()
	if c.isProbe = a.isProbe(h, worker, c.record); c.isProbe || c.record.Attrs["owner"] == "" {
		return
	}
	reached := a.layout.Decode(uint64(h.highest)).Time.UnixMilli()
	if h.role.host.jumps == h.jumpsAtStart {
		reached = max(reached, h.role.host.wall().UnixMilli()-1)
	}
	if mark < reached+shortestWindowMs {
		a.world.fail("p%d has reached time %d and asks for ceiling %d, less than a window ahead", h.id, reached, mark)
	}
	if (mark-a.layout.Epoch().UnixMilli())%a.layout.Tick().Milliseconds() != 0 {
		a.world.fail("p%d asks for ceiling %d, which is inside a tick", h.id, mark)
	}
	if time.UnixMilli(mark).Sub(a.world.trueTime()) > hugeJump/2 {
		a.world.fail("p%d believed a bad clock, and asks for ceiling %d", h.id, mark)
	}
}

// isProbe reports whether a holder writes back just what it read, below a version that was acknowledged to it.
func (a *leaseAudit) isProbe(h *holder, worker int64, write store.Record) bool {
	read := h.lastRead[write.Name]
	return read.Version == write.Version && read.Mark == write.Mark && maps.Equal(read.Attrs, write.Attrs) &&
		slices.ContainsFunc(h.tenures, func(t *tenure) bool { return t.worker == worker && t.version > write.Version })
}

func (a *leaseAudit) applied(c *call, old revision) {
	worker, ok := workerOf(c)
	if !ok {
		a.checkAnnouncement(c)
		return
	}
	p, mark, token := c.process, c.record.Mark, c.record.Attrs["owner"]
	before := a.tenures[old.Attrs["owner"]]
	switch {
	case c.isProbe && a.restoredAt == 0:
		a.world.fail("p%d put an old record of worker %d back", p.id, worker)
	case c.isProbe:
		p.note("lease: rollback confirmed", worker)
	case old.Attrs["aside"] != "":
		a.world.fail("p%d overwrote worker %d, which was set aside", p.id, worker)
	case c.record.Attrs["aside"] != "":
		p.note("lease: set aside", worker)
		if old.Version != 0 {
			a.world.fail("p%d set worker %d aside, which was used before", p.id, worker)
		}
	case token == "":
		a.released(p, worker, mark, before)
	case a.tenures[token] == nil:
		a.claimed(a.holders[p], worker, mark, old)
		a.tenures[token] = &tenure{holder: a.holders[p], worker: worker, floor: old.Mark}
	case a.tenures[token] == before:
		p.note("lease: renewal", worker, mark)
		if mark < old.Mark {
			a.world.fail("p%d lowered the ceiling of worker %d from %d to %d in a renewal", p.id, worker, old.Mark, mark)
		}
		if before.version != old.Version {
			p.note("lease: renewal over an unacknowledged write")
		}
		if old.Version < before.version && !before.hidden {
			a.world.fail("p%d repaired the record of worker %d, which was rolled back", p.id, worker)
		}
	case a.mayRepeat && old.at > p.readAt[c.record.Name] && p.readAt[c.record.Name] > a.restoredAt:
		// Versions are reused after a rollback, so a claim between a holder's read and its write can go unseen.
		p.note("lease: rollback hidden by a reused version")
		a.tenures[token].hidden = true
	default:
		a.world.fail("p%d wrote its old token over another's record of worker %d", p.id, worker)
	}
}

func (a *leaseAudit) checkAnnouncement(c *call) {
	switch cause := c.record.Attrs["lost"]; {
	case cause == "":
	case a.restoredAt > 0:
		c.process.note("lease: loss announced")
	default:
		a.world.fail("p%d announced a loss without cause: %s", c.process.id, cause)
	}
}

func (a *leaseAudit) claimed(h *holder, worker, mark int64, old revision) {
	w, before := a.world, a.tenures[old.Attrs["owner"]]
	ahead := time.UnixMilli(old.Mark).After(w.trueTime())
	switch {
	case mark < old.Mark+shortestWindowMs:
		w.fail("p%d claimed worker %d with ceiling %d, less than a window above the old one, %d", h.id, worker, mark, old.Mark)
	case h.role.pinned && (worker < h.role.pin || worker >= h.role.pin+int64(h.role.width)):
		w.fail("p%d is pinned to %d and claimed worker %d", h.id, h.role.pin, worker)
	case !h.role.pinned && old.Attrs["pinned"] != "":
		w.fail("p%d leased worker %d, which was last held pinned", h.id, worker)
	case !h.role.pinned && a.hasClock && ahead && before != nil && before.holder != h:
		w.fail("p%d leased worker %d before the store's clock had passed its ceiling", h.id, worker)
	}
	switch {
	case old.Version == 0:
		h.note("lease: claim of a new number", worker, mark)
	case before == nil && ahead:
		h.note("lease: claim of a released number whose floor is ahead", worker, mark)
	case before == nil:
		h.note("lease: claim of a released number", worker, mark)
	case h.role.pinned && ahead:
		h.note("lease: pinned takeover below the ceiling", worker, mark)
	case before.holder.dead || before.holder == h:
		h.note("lease: claim of an abandoned number", worker, mark)
	default:
		h.note("lease: claim from a live holder", worker, mark)
	}
	if h.generator != nil {
		h.note("lease: claim by a running generator")
	}
}

func (a *leaseAudit) released(p *process, worker, mark int64, t *tenure) {
	switch {
	case t == nil || t.holder.process != p:
		a.world.fail("p%d released worker %d, which it does not hold", p.id, worker)
		return
	case mark < t.floor:
		a.world.fail("p%d released worker %d at %d, below its floor %d", p.id, worker, mark, t.floor)
	case t.issued != 0 && mark < t.issued+a.layout.Tick().Milliseconds():
		a.world.fail("p%d released worker %d at %d, but has used the tick at %d", p.id, worker, mark, t.issued)
	case mark == t.floor:
		p.note("lease: release at the floor", worker, mark)
	default:
		p.note("lease: release", worker, mark)
	}
	t.ceiling = min(t.ceiling, mark)
}

func (a *leaseAudit) acknowledged(c *call) {
	t := a.tenures[c.record.Attrs["owner"]]
	if t == nil || c.isProbe {
		return
	}
	h := t.holder
	if !slices.Contains(h.tenures, t) {
		h.tenures = append(h.tenures, t)
	}
	t.ceiling, t.version, h.grantedAt = max(t.ceiling, c.record.Mark), c.version, a.world.now()
	h.drawSoon()
	h.drawAtCeiling(t)
}

// grantedByBoth is acknowledged for a mirror, whose stores need not agree on who held the worker before.
func (a *leaseAudit) grantedByBoth(c *call, lowerMark int64) {
	worker, ok := workerOf(c)
	if token := c.record.Attrs["owner"]; ok && token != "" && a.holders[c.process] != nil {
		if a.tenures[token] == nil {
			a.tenures[token] = &tenure{holder: a.holders[c.process], worker: worker, floor: lowerMark}
			c.process.note("lease: claim", worker, c.record.Mark)
		} else {
			c.process.note("lease: renewal", worker, c.record.Mark)
		}
		a.acknowledged(c)
	}
}

func (a *leaseAudit) setAside(p *process, worker int64) {
	p.note("lease: set aside for good", worker)
	if a.asides[worker] = true; a.used[worker] {
		a.world.fail("p%d set worker %d aside, which has issued IDs", p.id, worker)
	}
}

// A start is what a holder had when a call for IDs began.
type start struct {
	highest firn.ID
	lost    []*tenure
}

func (h *holder) startCall() start {
	s := start{highest: h.highest}
	for _, t := range h.tenures {
		if t.lost {
			s.lost = append(s.lost, t)
		}
	}
	return s
}

// issued checks the IDs that one call returned.
func (a *leaseAudit) issued(h *holder, from start, ids []firn.ID) {
	w, last, checked := a.world, from.highest, workerTick{}
	for _, id := range ids {
		if id <= last {
			w.fail("p%d issued %d after %d", h.id, id, last)
		}
		if _, repeated := a.ids[id]; repeated && !a.mayRepeat {
			w.fail("p%d repeated ID %d", h.id, id)
		}
		last, a.ids[id] = id, struct{}{}
		parts := a.layout.Decode(uint64(id))
		if at := (workerTick{parts.Worker, parts.Time.UnixMilli()}); at != checked {
			a.usedTick(h, from, at)
			if at.timeMs == checked.timeMs {
				w.tally["engine: change of worker inside a tick"]++
			}
			checked = at
		}
	}
	h.highest, h.issuedAt = max(h.highest, last), w.now()
	w.tally[idsChecked] += int64(len(ids))
	h.note("lease: call returns IDs", int64(len(ids)), int64(last), checked.worker, checked.timeMs)
}

func (a *leaseAudit) usedTick(h *holder, from start, at workerTick) {
	if other := a.ticks[at]; other != nil && other != h && !a.mayRepeat {
		a.world.fail("p%d and p%d both used worker %d in the tick at %d", other.id, h.id, at.worker, at.timeMs)
	}
	if a.asides[at.worker] {
		a.world.fail("p%d used worker %d, which was set aside", h.id, at.worker)
	}
	a.ticks[at], a.used[at.worker] = h, true
	end := at.timeMs + a.layout.Tick().Milliseconds()
	for _, t := range h.tenures {
		if t.worker != at.worker || at.timeMs < t.floor || end > t.ceiling || slices.Contains(from.lost, t) {
			continue
		}
		t.issued = max(t.issued, at.timeMs)
		if at.timeMs == t.floor {
			a.world.tally["engine: ID in the tick at the floor"]++
		}
		if end == t.ceiling {
			a.world.tally["engine: ID in the last tick under the ceiling"]++
		}
		return
	}
	a.world.fail("p%d used worker %d in the tick at %d, which the store has not granted it", h.id, at.worker, at.timeMs)
}
