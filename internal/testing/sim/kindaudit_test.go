package sim

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn/segment"
)

// kindAudit holds the IDs that callers get to the promises of their key's kind.
type kindAudit struct {
	site *site
	spec segment.Spec

	ids        map[string]map[int64]bool // by key
	highest    map[accountName]int64     // without a process, that of all
	lastAnswer map[accountName]time.Duration
}

// A kindCall is a call for IDs, as it began.
type kindCall struct {
	accountName
	at    time.Duration
	date  int64 // a second earlier
	above int64 // what it must exceed
}

func newKindAudit(s *site, spec segment.Spec) *kindAudit {
	return &kindAudit{
		site: s, spec: spec, ids: map[string]map[int64]bool{}, highest: map[accountName]int64{}, lastAnswer: map[accountName]time.Duration{},
	}
}

func (*kindAudit) sent(*call)                 {}
func (*kindAudit) acknowledged(*call)         {}
func (*kindAudit) grantedByBoth(*call, int64) {}

func (a *kindAudit) applied(c *call, old revision) {
	if c.record.Mark < old.Mark || isHalted(c.record.Attrs) {
		a.site.world.fail("p%d wrote %+v over %+v", c.process.id, c.record, old.Record)
	}
}

// date returns the date after d. The store's clock and the hosts' are 30 years apart.
func (a *kindAudit) date(d time.Duration) int64 {
	now := time.Now()
	if a.site.hasClock {
		now = a.site.world.trueTime()
	}
	date, _ := strconv.ParseInt(now.Add(d).UTC().Format("20060102"), 10, 64)
	return date
}

func (a *kindAudit) begin(p *process, key string) kindCall {
	c := kindCall{accountName: accountName{p, key}, at: p.world.now(), date: a.date(-time.Second)}
	if c.above = a.highest[c.accountName]; a.spec.Ordered {
		c.above = a.highest[accountName{key: key}]
	}
	return c
}

func (a *kindAudit) answered(c kindCall) { a.lastAnswer[c.accountName] = c.at }

func (a *kindAudit) unit() int64 { return int64(math.Pow10(a.spec.Digits)) }

func (a *kindAudit) issued(c kindCall, spans []span) {
	w, p, last := a.site.world, c.process, c.above
	if a.ids[c.key] == nil {
		a.ids[c.key] = map[int64]bool{}
	}
	for _, s := range spans {
		for id := s.from; id < s.to; id++ {
			switch date := id / a.unit(); {
			case a.ids[c.key][id]:
				w.fail("p%d repeated %d of %q", p.id, id, c.key)
			case id <= last:
				w.fail("p%d issued %d of %q in a call that began after %d was returned", p.id, id, c.key, last)
			case a.spec.Max != 0 && id > a.spec.Max:
				w.fail("p%d issued %d of %q, whose max is %d", p.id, id, c.key, a.spec.Max)
			case a.spec.Period != "" && (date < c.date || date > a.date(0) || id%a.unit() == 0):
				w.fail("p%d issued %d of %q between the dates %d and %d", p.id, id, c.key, c.date, a.date(0))
			}
			a.ids[c.key][id], last = true, id
			w.tally[idsChecked]++
		}
	}
	for _, name := range []accountName{c.accountName, {key: c.key}} {
		a.highest[name] = max(a.highest[name], last)
	}
	a.answered(c)
	p.note("kinds: call returns IDs", spans[0].from, last)
	if a.spec.Ordered {
		p.note("kinds: ordered call")
	}
	if a.spec.Family {
		p.note("kinds: key of a family")
	}
	if a.spec.Period != "" {
		p.note("kinds: date of the " + []string{"second", "first"}[last/a.unit()%2] + " day")
	}
}

func (a *kindAudit) requireNoGap() {
	for _, key := range slices.Sorted(maps.Keys(a.ids)) {
		for _, id := range slices.Sorted(maps.Keys(a.ids[key])) {
			if opens := id == 1 || a.spec.Period != "" && id%a.unit() == 1; !opens && !a.ids[key][id-1] {
				a.site.world.fail("%q has a gap below %d", key, id)
			}
		}
		a.site.world.note(nil, "kinds: no gap")
	}
}
