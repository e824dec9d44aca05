package sim

import (
	"maps"
	"strings"
)

// A writeName tells apart the writes that one process may have under way.
type writeName struct {
	process      *process
	record, task string
}

// mirrorAudit follows the writes to both stores of a mirror. Only what both have acknowledged may be issued.
type mirrorAudit struct {
	site   *site
	ids    idAuditor
	halves map[writeName]*call // that only the first store has acknowledged so far
	owners map[string]bool     // the tokens of acknowledged claims
}

func nameOf(c *call) writeName {
	task, _ := c.ctx.Value(taskName{}).(string)
	return writeName{c.process, c.record.Name, task}
}

func sameWrite(earlier, c *call) bool {
	return earlier != nil && earlier.record.Mark == c.record.Mark && maps.Equal(earlier.record.Attrs, c.record.Attrs)
}

func (a *mirrorAudit) sent(c *call) {
	if c.db.side > 0 {
		return
	}
	half := a.halves[nameOf(c)]
	if half != nil {
		c.process.note("mirror: only the first store acknowledged a write")
		delete(a.halves, nameOf(c))
	}
	// A mirror reads before it creates, and before it sends a write again to tell its stores apart.
	// By then the time that the caller went by has passed.
	if c.ctx.Value(bySync{}) == nil && c.record.Version != 0 && !sameWrite(half, c) {
		a.ids.sent(c)
	}
}

func (a *mirrorAudit) applied(c *call, old revision) {
	w, p, rec := a.site.world, c.process, c.record
	c.replaced = old
	if c.db.side != a.site.keeper {
		return // it may take any write, since it reuses versions
	}
	isRelease := strings.HasPrefix(rec.Name, workerPrefix) && rec.Attrs["owner"] == "" && c.ctx.Value(bySync{}) == nil
	switch {
	case isHalted(rec.Attrs):
		w.fail("p%d halted %s, although one store has kept its writes", p.id, rec.Name)
	case rec.Attrs["lost"] != "":
		w.fail("p%d called for an operator, although one store has kept its writes: %s", p.id, rec.Attrs["lost"])
	case rec.Mark < old.Mark && !isRelease:
		w.fail("p%d lowered the mark of %s from %d to %d", p.id, rec.Name, old.Mark, rec.Mark)
	case old.Attrs["aside"] != "" && rec.Attrs["aside"] == "":
		w.fail("p%d overwrote %s, which was set aside", p.id, rec.Name)
	case a.owners[rec.Attrs["owner"]] && old.Attrs["owner"] != "" && old.Attrs["owner"] != rec.Attrs["owner"]:
		w.fail("p%d wrote its old token over another's record, %s", p.id, rec.Name)
	case rec.Attrs["owner"] != "" && old.Attrs["owner"] == "" && rec.Attrs["floor"] == old.Attrs["floor"] && old.Mark > 0:
		p.note("mirror: renewal of a record without an owner")
	}
}

func (a *mirrorAudit) acknowledged(c *call) {
	if c.db.side == 0 {
		a.halves[nameOf(c)] = c
		return
	}
	first := a.halves[nameOf(c)]
	if !sameWrite(first, c) {
		return
	}
	delete(a.halves, nameOf(c))
	if token := c.record.Attrs["owner"]; token != "" {
		a.owners[token] = true
	}
	switch was := [2]revision{first.replaced, c.replaced}; {
	case was[0].Version == 0 != (was[1].Version == 0):
		c.process.note("mirror: write restores a vanished record")
	case was[0].Attrs["owner"] != was[1].Attrs["owner"]:
		c.process.note("mirror: write over two owners")
	case was[0].Mark != was[1].Mark:
		c.process.note("mirror: write over two marks")
	}
	if c.ctx.Value(bySync{}) == nil {
		a.ids.grantedByBoth(c, min(first.replaced.Mark, c.replaced.Mark))
	}
}
