package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/space"
)

const (
	// filling is the threshold of deploy/alerts.yaml.
	filling = 0.7

	// mostNamedKeys get a finding each. The other troubled keys are counted.
	mostNamedKeys = 20

	// tableTime is the least time that another system's table gets, since it is read whole.
	tableTime = 5 * time.Second
)

// A trouble is what is wrong with one key.
type trouble struct {
	key          string
	urgency      float64 // up to 1, the share of its IDs that are reserved
	status       Status
	message, fix string
}

// Urgencies above that of any key that still issues.
const (
	stopped = 2
	halted  = 3
)

// A census counts keys, and keeps the most urgent troubles.
type census struct {
	now                  time.Time
	keys, troubled, halt int
	worst                []trouble
}

func (e *exam) checkKeys(ctx context.Context, main home) {
	if !e.cfg.Issues(config.Segment) {
		return
	}
	h := e.readKeysHome(ctx, main)
	r := h.reporter(e, checkKeys)
	if h.unusable != "" {
		r.unchecked(h.unusable, fixOthersFirst)
		return
	}
	if table := e.site(stores.KeyTable); table != nil {
		e.checkTableKeys(ctx, r, table)
		return
	}
	if err := h.CheckRoom(ctx); errors.Is(err, firn.ErrExhausted) {
		r.warn(splitAdvice(withoutKind(err), "move to another kind of store"))
	}
	c := census{now: time.Now()}
	if storeNow, err := h.Now(ctx); err == nil { // or else the check of the clocks has said why
		c.now = storeNow
	}
	complete, err := ledger.Scan(ctx, h.Store, e.cfg.Namespace, time.Now().Add(e.scanTime), c.add)
	c.reportTroubles(r)
	switch {
	case err != nil:
		r.unchecked(fmt.Sprintf("the reading failed after %s: %v", count(c.keys, "key"), err), fixTryAgain)
	case !complete:
		r.unchecked(fmt.Sprintf("there are more keys than the %d that were read", c.keys), "give --scan-time more than "+e.scanTime.String())
	case c.keys == 0:
		r.ok("there are no keys yet")
	case c.troubled == 0:
		r.ok("of %s, none is halted or near its end", count(c.keys, "key"))
	}
}

func (e *exam) checkTableKeys(ctx context.Context, r reporter, s *site) {
	ctx, cancel := context.WithTimeout(ctx, max(e.scanTime, tableTime))
	defer cancel()
	table, err := compat.SegmentTable(s.visit.DB, s.visit.Kind, e.cfg.SegmentTable, slog.New(slog.DiscardHandler))
	var entries []ledger.Entry
	if err == nil {
		entries, err = table.List(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		r.unchecked("the table could not be read in time", "give --scan-time more than "+max(e.scanTime, tableTime).String())
		return
	case err != nil:
		r.unchecked("cannot read the table: "+withoutKind(err), fixOthersFirst)
		return
	}
	c := census{now: time.Now()}
	for _, entry := range entries {
		entry.Kind = new(keyspec.Kind)
		c.add(entry)
	}
	if c.reportTroubles(r); c.troubled == 0 {
		r.ok("of %s, none is at its end", count(c.keys, "key"))
	}
	r.unchecked("another system's table cannot note that a key is halted", "look at firn_key_halted in each server's metrics")
}

func (c *census) add(entry ledger.Entry) {
	if entry.Retired {
		return
	}
	c.keys++
	t, found := troubleOf(entry, c.now)
	if !found {
		return
	}
	if c.troubled++; entry.Halted {
		c.halt++
	}
	at, _ := slices.BinarySearchFunc(c.worst, t, func(a, b trouble) int { return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(a.key, b.key)) })
	if at < mostNamedKeys {
		c.worst = slices.Insert(c.worst, at, t)
		c.worst = c.worst[:min(len(c.worst), mostNamedKeys)]
	}
}

func troubleOf(key ledger.Entry, now time.Time) (_ trouble, found bool) {
	t := trouble{key: key.Name, urgency: stopped, status: Warning}
	switch {
	case key.Halted:
		t.urgency, t.status, t.fix = halted, Failed, space.Advice
		t.message = fmt.Sprintf("it is halted, since the store lost writes; it had reached at least %d", key.HighestMark)
		return t, true
	case key.Kind == nil:
		_, err := keyspec.Compile(key.Spec)
		t.message, t.fix = "this Firn cannot use its settings: "+withoutKind(err), "run the release that created it, or a later one"
		return t, true
	}
	t.urgency = key.Kind.Fullness(key.Mark, now)
	room, err := key.Kind.Room(key.Name, key.Mark, now)
	switch {
	case err != nil:
		t.urgency = stopped
		t.message, t.fix = splitAdvice(withoutKind(err), "move to a new key")
	case t.urgency <= filling:
		return t, false
	case key.Spec.Period != "":
		t.message = fmt.Sprintf("it has reserved %d%% of this %s's IDs, and has %d left for %v", int(100*t.urgency), key.Spec.Period, room.Left, room.Lasts.Round(time.Second))
		t.fix = "a key's digits are fixed, so create one with more, and move its callers there"
	default:
		t.message = fmt.Sprintf("it has reserved %d%% of its IDs, and has %d left up to its max", int(100*t.urgency), room.Left)
		t.fix = "raise the max with `firn keys set`, or move to a new key"
	}
	return t, true
}

func (c *census) reportTroubles(r reporter) {
	for _, t := range c.worst {
		r.exam.on(checkKeys, "key "+strconv.Quote(t.key)).add(t.status, t.message, t.fix)
	}
	if more := c.halt - mostNamedKeys; more > 0 {
		r.fail("and "+count(more, "more halted key"), space.Advice)
	}
	if more := c.troubled - max(len(c.worst), c.halt); more > 0 {
		r.warn("and "+count(more, "more key")+" near or at the end", "see them with `firn keys list`, and those of a family with --prefix")
	}
}
