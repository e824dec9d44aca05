package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// These runs cross a midnight with keys of every kind. They judge by what callers get, and not by the store's writes.

var kindBranches = []string{
	"kinds: ordered call", "kinds: date of the first day", "kinds: date of the second day", "kinds: key of a family",
	"kinds: call refused, out of IDs", "setup: store with a clock", "setup: store without a clock",
}

var managedKinds = slices.Concat(kindBranches, []string{"kinds: retired", "kinds: revived", "kinds: call refused, retired"})

var kindScenarios = []*scenario{
	{name: "kinds of key", run: func(w *world) { runKindFaults(oneStore(w)) }, mustHit: slices.Concat(managedKinds, commonFaults)},
	{name: "kinds of key, mirrored", run: func(w *world) { runKindFaults(twoStores(w)) }, mustHit: slices.Concat(managedKinds, commonFaults, mirrorLosses)},
	{name: "kinds of key, no fault", run: runKindsCalm, mustHit: append([]string{"store: write conflicts", "kinds: no gap"}, kindBranches...)},
}

func TestKeyKinds(t *testing.T) { runSeeds(t, kindScenarios, 450) }

// A shop is a fleet whose keys all have the same settings.
type shop struct {
	*fleet
	name    string // of the key, or of its family
	spec    segment.Spec
	history *kindAudit
}

func newShop(s *site, length time.Duration) *shop {
	w := s.world
	w.runFor(24*time.Hour - w.between(time.Second, length))
	s.hasClock = w.oneIn(2)
	w.note(nil, map[bool]string{true: "setup: store with a clock", false: "setup: store without a clock"}[s.hasClock])

	spec := segment.Spec{Ordered: w.oneIn(2), Family: w.oneIn(3)}
	switch w.rand.IntN(3) {
	case 0:
		spec.Period, spec.Digits = "day", pick(w, 2, 6)
	case 1:
		spec.Max = pick[int64](w, 60, 1_000_000)
	}
	if !spec.Ordered {
		spec.Step = pick[int64](w, 1, 5, 40)
	}
	sh := &shop{fleet: newFleet(s, "order"), name: "order", spec: spec, history: newKindAudit(s, spec)}
	if spec.Family {
		sh.name, sh.keys = "order:", []string{"order:a", "order:b"}
	}
	s.auditWith(sh.history)
	sh.start()
	return sh
}

// manage runs an operator's command in some member.
func (sh *shop) manage(done string, command func(context.Context, *segment.Allocator) error) {
	m := pick(sh.world, sh.members...)
	m.after(m.world.latency(), func() {
		m.spawn(func() error { return command(m.asOperator(), m.allocator) }, func(err error) {
			if err == nil {
				m.note(done)
			}
		})
	})
}

func (sh *shop) define() {
	sh.manage("kinds: defined", func(ctx context.Context, a *segment.Allocator) error { return a.Define(ctx, sh.name, sh.spec) })
}

func (sh *shop) revive(key string) {
	sh.manage("kinds: revived", func(ctx context.Context, a *segment.Allocator) error { return a.Revive(ctx, key) })
}

// load keeps asking for IDs while going returns true.
func (sh *shop) load(going func() bool) {
	w := sh.world
	w.repeat(pick(w, 30*time.Millisecond, 200*time.Millisecond), func() bool {
		key := pick(w, sh.keys...)
		for range pick(w, 1, 1, 4) {
			m := pick(w, sh.members...)
			m.after(w.latency(), func() { sh.draw(m, key, 1+w.rand.IntN(pick(w, 1, 4))) })
		}
		return going()
	})
}

func (sh *shop) draw(m *member, key string, n int) {
	if m.calls >= 4 {
		return
	}
	m.calls++
	call, consecutive := sh.history.begin(m.process, key), m.world.oneIn(3)
	var spans []span
	m.spawn(func() error {
		source, err := m.allocator.Key(context.Background(), key)
		if err == nil {
			m.yield("call")
			spans, err = take(m.life, source, n, consecutive)
		}
		return err
	}, func(err error) {
		m.calls--
		switch {
		case err == nil:
			sh.history.issued(call, spans)
		case errors.Is(err, firn.ErrExhausted) && (sh.spec.Digits == 2 || sh.spec.Max == 60):
			m.note("kinds: call refused, out of IDs")
			sh.history.answered(call)
		case sh.site.onlyLosses:
			m.world.fail("p%d: a call for IDs of %q fails without a fault: %v", m.id, key, err)
		case errors.Is(err, firn.ErrUnknownKey):
			m.note("kinds: call refused, retired")
		case !errors.Is(err, firn.ErrUnavailable) && (!errors.Is(err, firn.ErrClosed) || !m.closing):
			m.world.fail("p%d: a call for IDs of %q returns the error %v", m.id, key, err)
		}
	})
}

func runKindFaults(s *site) {
	w := s.world
	length := w.between(3*time.Second, 8*time.Second)
	sh := newShop(s, length)
	if s.mirrored() {
		s.loseWritesFor(length)
	}
	sh.define()
	s.startFaults()
	sh.load(func() bool { return true })
	w.repeat(time.Second/2, func() bool {
		i, key := w.rand.IntN(len(sh.members)), pick(w, sh.keys...)
		switch m, roll := sh.members[i], w.rand.IntN(10); {
		case sh.faultsOver || !m.awake() || m.closing:
		case roll < 2:
			sh.restart(i)
		case roll < 4:
			sh.define()
		case roll < 5:
			sh.manage("kinds: retired", func(ctx context.Context, a *segment.Allocator) error { return a.Retire(ctx, key) })
		case roll < 7:
			sh.revive(key)
		default:
			s.disturb(m.process, w.between(0, pick(w, time.Second, longestDelay)))
		}
		return !sh.faultsOver
	})
	w.runFor(length)

	sh.faultsOver = true
	s.stopFaults()
	calmSince := w.now()
	w.await(2*recovery, func() string {
		for _, m := range sh.members {
			for _, key := range sh.keys {
				if sh.history.lastAnswer[accountName{m.process, key}] < calmSince {
					pick(w, sh.define, func() { sh.revive(key) })()
					return fmt.Sprintf("p%d has no answer for %q", m.id, key)
				}
			}
		}
		return ""
	})
}

// runKindsCalm has nothing but competing processes. No call may fail, and an ordered key has no gap.
func runKindsCalm(w *world) {
	length := w.between(3*time.Second, 5*time.Second)
	sh := newShop(pick(w, oneStore, twoStores)(w), length)
	sh.site.onlyLosses = true
	sh.define()
	w.runFor(time.Second)
	until := w.now() + length
	sh.load(func() bool { return w.now() < until })
	w.runFor(length + 2*time.Second)
	if sh.spec.Ordered {
		sh.history.requireNoGap()
	}
}
