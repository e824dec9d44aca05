package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/internal/names"
)

var (
	keyPrefix = names.Keys(names.DefaultNamespace)
	spaceName = names.Space(names.DefaultNamespace)
)

// byOperator is in the context of a create or an advance, whose writes grant nothing.
type byOperator struct{}

// A span is the IDs [from, to).
type span struct{ from, to int64 }

func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

// An account is one process's dealings with one key.
type account struct {
	granted []span // acknowledged to it, with neighbours joined
	highest int64  // ID issued
	halted  bool   // a call has returned ErrHalted since its last ID

	lost      []span // granted by writes that a hidden loss has undone
	foundLost []span // those that a check has looked for since
}

func (a *account) lostUpTo(end int64) []span {
	return slices.DeleteFunc(slices.Clone(a.lost), func(s span) bool { return s.to > end })
}

func (a *account) grantedUpTo() int64 {
	if len(a.granted) == 0 {
		return 0
	}
	return a.granted[len(a.granted)-1].to
}

// A grant is one reservation, with the time at which the store applied it.
type grant struct {
	accountName
	span
	at time.Duration
}

type accountName struct {
	process *process
	key     string
}

// keyAudit checks each write to a key's record, and each segment ID.
type keyAudit struct {
	world      *world
	accounts   map[accountName]*account
	spans      map[string][]span // issued by anyone, by key, in order
	rolledBack bool

	// With one store and a hidden loss, lost ranges are granted again.
	mayRepeat bool
	grants    []grant
}

func (a *keyAudit) account(p *process, key string) *account {
	name := accountName{p, key}
	if a.accounts[name] == nil {
		a.accounts[name] = &account{}
	}
	return a.accounts[name]
}

func isHalted(attrs map[string]string) bool { return attrs["halted"] != "" }

func (a *keyAudit) sent(c *call) {
	if isHalted(c.record.Attrs) && !a.rolledBack {
		c.process.note("segment: stale read looks like a rollback")
	}
}

func (a *keyAudit) applied(c *call, old revision) {
	w, p, key, mark := a.world, c.process, strings.TrimPrefix(c.record.Name, keyPrefix), c.record.Mark
	c.replaced = old
	if c.record.Name == spaceName {
		if c.record.Attrs["lost"] != "" && !a.rolledBack {
			w.fail("p%d announced a loss without cause: %s", p.id, c.record.Attrs["lost"])
		}
		return
	}
	switch granted := a.account(p, key).grantedUpTo(); {
	case mark < old.Mark:
		w.fail("p%d lowered the mark of %q from %d to %d", p.id, key, old.Mark, mark)
	case c.ctx.Value(byOperator{}) != nil:
		p.note("segment: operator's write", old.Mark, mark)
	case isHalted(c.record.Attrs) && (!a.rolledBack || mark != old.Mark):
		w.fail("p%d halted %q without cause, or moved its mark while halting it", p.id, key)
	case isHalted(old.Attrs) && isHalted(c.record.Attrs):
		p.note("segment: halt notes a higher mark", mark)
	case isHalted(c.record.Attrs) && old.Version == 0:
		p.note("segment: halt of a vanished key")
	case isHalted(c.record.Attrs):
		p.note("segment: halt", mark)
	case isHalted(old.Attrs) || old.Version == 0 || old.Mark < granted:
		w.fail("p%d, granted up to %d, reserved from %q although its record was %+v", p.id, granted, key, old.Record)
	default:
		p.note("segment: reservation", old.Mark, mark)
		c.appliedAt = w.now()
	}
}

func (a *keyAudit) acknowledged(c *call) {
	if c.record.Name == spaceName || c.ctx.Value(byOperator{}) != nil || c.record.Mark == c.replaced.Mark {
		return
	}
	a.grant(c, c.replaced.Mark)
}

// grantedByBoth is acknowledged for a mirror. A write that leaves the mark alone grants nothing, but may repair a store.
func (a *keyAudit) grantedByBoth(c *call, lowerMark int64) {
	if c.record.Name != spaceName && c.ctx.Value(byOperator{}) == nil && c.record.Mark > lowerMark {
		c.process.note("segment: reservation or repair", lowerMark, c.record.Mark)
		a.grant(c, lowerMark)
	}
}

func (a *keyAudit) grant(c *call, from int64) {
	key := strings.TrimPrefix(c.record.Name, keyPrefix)
	a.grants = append(a.grants, grant{accountName{c.process, key}, span{from, c.record.Mark}, c.appliedAt})
	if own := a.account(c.process, key); len(own.granted) > 0 && from <= own.grantedUpTo() {
		last := &own.granted[len(own.granted)-1]
		last.to = max(last.to, c.record.Mark)
	} else {
		own.granted = append(own.granted, span{from, c.record.Mark})
	}
}

// undo notes the grants since some time as lost, and returns them.
func (a *keyAudit) undo(since time.Duration) (lost []grant) {
	a.rolledBack, a.mayRepeat = true, true
	for _, g := range a.grants {
		if g.at > since {
			own := a.accounts[g.accountName]
			lost, own.lost = append(lost, g), append(own.lost, g.span)
		}
	}
	return lost
}

// checked hears that the store has answered a check, which began when the spans had been lost.
func (a *keyAudit) checked(p *process, key string, lost []span) {
	own := a.account(p, key)
	for _, s := range lost {
		if !slices.Contains(own.foundLost, s) {
			if own.foundLost = append(own.foundLost, s); own.highest < s.from {
				p.note("segment: lost range checked before its first use", s.from, s.to)
			}
		}
	}
}

func (a *keyAudit) checkNoneOf(foundLost []span, p *process, issued []span) {
	for _, lost := range foundLost {
		if slices.ContainsFunc(issued, lost.overlaps) {
			a.world.fail("p%d issued %v, although it had checked its lost range %v", p.id, issued, lost)
		}
	}
}

func (a *keyAudit) repeated(p *process, key string, s, earlier span) {
	both := span{max(s.from, earlier.from), min(s.to, earlier.to)}
	for name, own := range a.accounts {
		if a.mayRepeat && name.key == key && slices.ContainsFunc(own.lost, both.overlaps) {
			p.note("segment: IDs of a lost range repeat", both.from, both.to)
			return
		}
	}
	a.world.fail("p%d issued %v of %q, which repeats some of %v", p.id, s, key, earlier)
}

// issued checks the IDs of one call, which began when the process had issued up to last.
func (a *keyAudit) issued(p *process, key string, last int64, spans []span) {
	w, own := a.world, a.account(p, key)
	for _, s := range spans {
		if s.from <= last || s.to <= s.from {
			w.fail("p%d issued %v of %q after %d", p.id, s, key, last)
		}
		all := a.spans[key]
		i, _ := slices.BinarySearchFunc(all, s.from, func(other span, from int64) int {
			if other.to <= from {
				return -1
			}
			return 1
		})
		joined, end := s, i
		for ; end < len(all) && all[end].overlaps(s); end++ {
			a.repeated(p, key, s, all[end])
			joined = span{min(joined.from, all[end].from), max(joined.to, all[end].to)}
		}
		a.spans[key] = slices.Replace(all, i, end, joined)
		if !slices.ContainsFunc(own.granted, func(g span) bool { return g.from <= s.from && s.to <= g.to }) {
			w.fail("p%d issued %v of %q, but the store has granted it only %v", p.id, s, key, own.granted)
		}
		last = s.to - 1
		w.tally[idsChecked] += s.to - s.from
		w.tally["segment: spans checked"]++
	}
	if len(spans) > 1 {
		p.note("segment: batch spans ranges")
	}
	own.highest, own.halted = max(own.highest, last), false
	p.note("segment: call returns IDs", spans[0].from, last)
}
