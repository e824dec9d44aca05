package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/segment"
)

var segmentFaults = scenario{name: "segments", run: runSegmentFaults, mustHit: append([]string{
	"setup: no prefetch", "setup: key near 2^63",
	"segment: created", "segment: create refused", "segment: advanced", "segment: advance refused",
	"segment: reservation", "segment: batch spans ranges", "segment: stale read looks like a rollback",
	"segment: served from memory while cut off", "segment: callers starved", "segment: step grew",
	"segment: call refused, unknown key", "segment: call refused, store away",
	"segment: call refused, out of IDs", "segment: call refused, closed",
}, commonFaults...)}

// A fleet is some allocators that share a store and its keys.
type fleet struct {
	world   *world
	site    *site
	audit   *keyAudit
	keys    []string
	members []*member

	idleChecks bool
	faultsOver bool
}

// A member is a process with an allocator.
type member struct {
	*process
	fleet     *fleet
	allocator *segment.Allocator
	calls     int // under way
	closing   bool
}

func newFleet(s *site, keys ...string) *fleet {
	w := s.world
	f := &fleet{world: w, site: s, keys: keys, audit: &keyAudit{world: w, accounts: map[accountName]*account{}, spans: map[string][]span{}}}
	s.auditWith(f.audit)
	return f
}

func (f *fleet) start() *fleet {
	for range pick(f.world, 2, 3, 4) {
		f.members = append(f.members, f.newMember())
	}
	return f
}

func (f *fleet) newMember() *member {
	m := &member{process: f.world.newProcess(), fleet: f}
	st, logger := f.site.connect(m.process), m.logger(func(map[string]slog.Value) { m.note("segment: alarm") })
	inSpace := space.NewMember(st, names.DefaultNamespace, "", logger)
	options := []segment.Option{
		segment.WithLogger(logger), ledger.As(inSpace), ledger.Use(inTurn{ledger.InStore(st, names.DefaultNamespace, inSpace), m}),
	}
	if f.idleChecks {
		options = append(options, segment.WithIdleChecks())
	}
	if f.world.oneIn(5) {
		m.note("setup: no prefetch")
		options = append(options, segment.WithoutPrefetch())
	}
	allocator, err := segment.New(st, options...)
	if err != nil {
		panic(err)
	}
	m.allocator = allocator
	context.AfterFunc(m.life, func() { _ = allocator.Close() }) // only to end its goroutines
	return m
}

// load keeps asking random members for IDs, with several calls under way in each.
func (f *fleet) load(meanGap time.Duration) {
	w := f.world
	w.repeat(meanGap, func() bool {
		m, key := pick(w, f.members...), pick(w, f.keys...)
		for range pick(w, 1, 1, 3) {
			m.after(f.world.latency(), func() { m.draw(key, 1+w.rand.IntN(pick(w, 1, 4, 30))) })
		}
		return true
	})
}

// draw asks for n IDs, in one of the ways that callers do.
func (m *member) draw(key string, n int) {
	if m.calls >= 4 {
		return
	}
	m.calls++
	w, began := m.world, m.world.now()
	last, consecutive := m.fleet.audit.account(m.process, key).highest, w.oneIn(3) || n > 100
	forbidden := m.fleet.audit.account(m.process, key).foundLost
	var spans []span
	m.spawn(func() error {
		source, err := m.allocator.Key(context.Background(), key)
		if err != nil {
			return err
		}
		m.yield("call") // so that nothing else of this process runs beside the call
		spans, err = take(m.life, source, n, consecutive)
		return err
	}, func(err error) {
		m.calls--
		if err != nil {
			m.refused(key, began, err)
			return
		}
		m.fleet.audit.issued(m.process, key, last, spans)
		m.fleet.audit.checkNoneOf(forbidden, m.process, spans)
		if w.now() == began && m.fleet.site.stores[0].cutOff(m.process) {
			m.note("segment: served from memory while cut off")
		}
	})
}

func take(ctx context.Context, source *segment.Key, n int, consecutive bool) ([]span, error) {
	if consecutive {
		first, err := source.NextRange(ctx, n)
		return []span{{int64(first), int64(first) + int64(n)}}, err
	}
	if n == 1 {
		id, err := source.NextID(ctx)
		return []span{{int64(id), int64(id) + 1}}, err
	}
	ids, err := source.AppendIDs(ctx, nil, n)
	if err == nil && len(ids) != n {
		return nil, fmt.Errorf("asked for %d IDs and got %d", n, len(ids))
	}
	var spans []span
	for i, id := range ids {
		if i == 0 || id != ids[i-1]+1 {
			spans = append(spans, span{int64(id), int64(id)})
		}
		spans[len(spans)-1].to++
	}
	return spans, err
}

func (m *member) refused(key string, began time.Duration, err error) {
	f := m.fleet
	switch {
	case f.site.onlyLosses && !m.closing:
		m.world.fail("p%d: a call for IDs of %q fails, with a loss as the only fault: %v", m.id, key, err)
	case errors.Is(err, firn.ErrUnknownKey):
		m.note("segment: call refused, unknown key")
	case errors.Is(err, firn.ErrUnavailable):
		m.note("segment: call refused, store away")
	case errors.Is(err, firn.ErrExhausted) && (f.exhausted(key) || f.site.fullUntil[keyPrefix+key] > began):
		m.note("segment: call refused, out of IDs")
	case errors.Is(err, firn.ErrClosed) && m.closing:
		m.note("segment: call refused, closed")
	case errors.Is(err, firn.ErrHalted) && f.audit.rolledBack:
		m.note("segment: call refused, halted")
		f.audit.account(m.process, key).halted = true
	default:
		m.world.fail("p%d: a call for IDs of %q returns the error %v", m.id, key, err)
	}
}

func (f *fleet) mark(key string) int64     { return f.site.latest(keyPrefix + key).Mark }
func (f *fleet) exhausted(key string) bool { return f.mark(key) == math.MaxInt64 }

func (m *member) asOperator() context.Context {
	return context.WithValue(context.Background(), byOperator{}, true)
}

func (m *member) create(key string, start int64) {
	step := pick[int64](m.world, 1, 5, 40)
	m.spawn(func() error { return m.allocator.Create(m.asOperator(), key, start, step) }, func(err error) {
		switch {
		case err == nil && m.fleet.mark(key) < start:
			m.world.fail("p%d created %q at %d, but its mark is %d", m.id, key, start, m.fleet.mark(key))
		case err == nil:
			m.note("segment: created", start)
		case errors.Is(err, firn.ErrKeyExists):
			m.note("segment: create refused")
		case m.fleet.faultsOver && m.fleet.mark(key) == 0: // it waited behind a call that a fault had hit
			m.after(m.world.latency(), func() { m.create(key, start) })
		}
	})
}

func (m *member) advance(key string, to int64) {
	m.spawn(func() error { return m.allocator.Advance(m.asOperator(), key, to) }, func(err error) {
		switch {
		case err == nil && m.fleet.mark(key) < to:
			m.world.fail("p%d advanced %q to %d, but its mark is %d", m.id, key, to, m.fleet.mark(key))
		case err == nil:
			m.note("segment: advanced", to)
		case errors.Is(err, firn.ErrInvalid):
			m.note("segment: advance refused", to)
		}
	})
}

func runSegmentFaults(w *world) {
	f := newFleet(oneStore(w), []string{"order", "Order"}[:pick(w, 1, 2)]...).start()
	f.runWithFaults(w.between(4*time.Second, 12*time.Second))
	f.awaitFreshIDs()
	for _, m := range f.members {
		for _, stats := range m.allocator.Stats() {
			w.tally["segment: callers starved"] += int64(stats.Starved)
			if stats.Step > 40 {
				m.note("segment: step grew", stats.Step)
			}
		}
	}
}

// runWithFaults also creates and advances keys at random. Every key exists soon after it returns.
func (f *fleet) runWithFaults(length time.Duration) {
	w, lowest := f.world, int64(1)
	if w.oneIn(8) {
		w.note(nil, "setup: key near 2^63")
		lowest = math.MaxInt64 - 1000
	}
	create := func(m *member, key string) { m.create(key, lowest+w.rand.Int64N(100)) }
	for _, m := range f.members {
		m.after(f.world.latency(), func() { create(m, pick(w, f.keys...)) })
	}

	f.site.startFaults()
	f.load(pick(w, 100*time.Millisecond, 400*time.Millisecond))
	w.repeat(time.Second/2, func() bool {
		i, key := w.rand.IntN(len(f.members)), pick(w, f.keys...)
		switch m, roll := f.members[i], w.rand.IntN(10); {
		case f.faultsOver || !m.awake() || m.closing:
		case roll < 2:
			f.restart(i)
		case roll < 4:
			create(m, key)
		case roll < 7:
			m.advance(key, max(min(f.mark(key), math.MaxInt64-50)+w.rand.Int64N(70)-20, 1))
		default:
			f.site.disturb(m.process, w.between(0, pick(w, time.Second, longestDelay)))
		}
		return !f.faultsOver
	})
	w.runFor(length)

	f.faultsOver = true
	f.site.stopFaults()
	for _, key := range f.keys {
		m := f.members[0]
		m.after(f.world.latency(), func() { create(m, key) })
	}
}

// restart replaces a member, which crashes or closes.
func (f *fleet) restart(i int) {
	m := f.members[i]
	f.members[i] = f.newMember()
	if f.world.oneIn(2) {
		m.note("fault: crash")
		m.kill()
	} else {
		m.note("fault: clean close")
		m.close()
	}
}

func (m *member) close() {
	m.closing = true
	m.spawn(m.allocator.Close, func(error) {
		m.after(time.Millisecond, func() { m.draw(m.fleet.keys[0], 1) })
		m.after(time.Second, m.kill)
	})
}

// awaitFreshIDs demands that every member issues from every key, and from a range reserved from now on.
func (f *fleet) awaitFreshIDs() {
	marks := map[string]int64{}
	for _, key := range f.keys {
		marks[key] = max(f.mark(key), 1)
	}
	f.drainUntil("has issued no fresh ID", func(own *account, key string) bool { return own.highest >= marks[key] || f.exhausted(key) })
}

// drainUntil uses up what each member holds of each key, until the member has reached some state.
func (f *fleet) drainUntil(otherwise string, reached func(own *account, key string) bool) {
	f.world.await(recovery, func() (missing string) {
		for _, m := range f.members {
			for _, key := range f.keys {
				if !reached(f.audit.account(m.process, key), key) {
					missing = fmt.Sprintf("p%d %s of %q", m.id, otherwise, key)
					m.after(f.world.latency(), func() { m.drain(key) })
				}
			}
		}
		return missing
	})
}

// drain asks for one more ID than the member has left.
func (m *member) drain(key string) {
	own, left := m.fleet.audit.account(m.process, key), int64(0)
	for _, g := range own.granted {
		left += max(g.to-max(g.from, own.highest+1), 0)
	}
	m.draw(key, int(min(left+1, segment.MaxRange)))
}
