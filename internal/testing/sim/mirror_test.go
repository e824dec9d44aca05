package sim

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// In these scenarios one store of a mirror keeps losing writes. No ID may repeat,
// no key may halt, and everyone must issue again without an operator.

var mirrorLosses = []string{
	"fault: first store rolled back", "fault: second store rolled back", "fault: first store wiped", "fault: second store wiped",
	"fault: write from before a loss lands after it", "fault: crash", "fault: clean close", "setup: space in one store only",
	"mirror: only the first store acknowledged a write", "mirror: write restores a vanished record", "mirror: write over two marks",
}

var mirrorFaults = slices.Concat(mirrorLosses, commonFaults, []string{"fault: writes that were lost come back", "mirror: synced", "mirror: the stores swap roles"})

var mirroredLeases = scenario{name: "leases, mirrored", run: runMirroredLeases, mustHit: append([]string{
	"lease: claim", "lease: renewal", "lease: set aside for good", "lease: stopped generator resumes",
	"mirror: write over two owners", "mirror: renewal of a record without an owner",
	"fault: clock jump forward", "fault: clock jump back", "fault: suspend",
}, mirrorFaults...)}

var mirroredSegments = scenario{name: "segments, mirrored", run: runMirroredSegments, mustHit: append([]string{
	"segment: created", "segment: create refused", "segment: advanced", "segment: reservation or repair",
	"segment: stale read looks like a rollback",
}, mirrorFaults...)}

var mirroredLeasesCalm = scenario{name: "leases, mirrored, losses only", run: runMirroredLeasesCalm, mustHit: append([]string{
	"lease: call returns IDs", "mirror: write over two owners",
}, mirrorLosses...)}

var mirroredSegmentsCalm = scenario{name: "segments, mirrored, losses only", run: runMirroredSegmentsCalm, mustHit: append([]string{
	"segment: call returns IDs",
}, mirrorLosses...)}

// beforeTheRun is older than any stale read.
const beforeTheRun = -time.Hour

// twoStores returns a mirror whose space has been made, as by `firn store init`, and not marked as mirrored yet.
func twoStores(w *world) *site { return twoStoresKeptBy(w, w.rand.IntN(2)) }

func twoStoresKeptBy(w *world, keeper int) *site {
	s := &site{world: w, stores: []*database{newDatabase(w, 0), newDatabase(w, 1)}, keeper: keeper, fullUntil: map[string]time.Duration{}}
	for _, db := range s.stores {
		if db.side != s.keeper && w.oneIn(2) {
			w.note(nil, "setup: space in one store only")
			continue
		}
		made := store.Record{Name: spaceName, Mark: 1, Version: 1, Attrs: map[string]string{stored.SpaceName: "sim"}}
		db.history[spaceName], db.writes = []revision{{made, beforeTheRun}}, 1
	}
	return s
}

// loseWrites rolls back or wipes the store that is not the keeper, or restores it to what it was before its last loss.
func (s *site) loseWrites() {
	w, db := s.world, s.stores[1-s.keeper]
	for _, name := range s.names(keyPrefix) {
		if s.latest(name).Mark == math.MaxInt64 {
			s.fullUntil[name] = w.now()
		}
	}
	if restore := db.restoreLast; restore != nil && w.oneIn(4) {
		w.note(nil, "fault: writes that were lost come back")
		db.restoreLast = nil
		restore()
		return
	}
	db.restoreLast = db.backup()
	what, to := " store rolled back", w.now()-w.between(0, pick(w, 20*time.Millisecond, 2*time.Second, w.now()))
	if w.oneIn(4) {
		what, to = " store wiped", beforeTheRun-1
	}
	if lost := db.goBackTo(to); lost > 0 {
		w.note(nil, "fault: "+[]string{"first", "second"}[db.side]+what, int64(lost))
		w.tally["writes lost"] += int64(lost)
	}
	if w.oneIn(2) { // a proxy, or FLUSHALL, leaves the connections open
		db.restores++
	}
}

// loseWritesFor starts losses that go on for d. Some come in the middle of a write.
func (s *site) loseWritesFor(d time.Duration) {
	w := s.world
	until := w.now() + d
	w.repeat(pick(w, d/2, d/4, d/8), func() bool {
		switch {
		case w.now() >= until:
			return false
		case w.oneIn(2):
			s.loseWrites()
		default:
			pick(w, s.stores...).atNextWrite = func() {
				w.after(w.latency(), func() {
					if w.now() < until {
						s.loseWrites()
					}
				})
			}
		}
		return true
	})
}

// bySync is in the context of a sync, whose writes grant nothing.
type bySync struct{}

// sync rewrites every record through the mirror. That of package mirroring picks its order at random, so could not be replayed.
func (s *site) sync(done func(error)) {
	p := s.world.newProcess()
	p.readsAreFresh = true
	mirror := records.Store{Store: s.connect(p)}
	p.spawn(func() error {
		ctx, cancel := context.WithTimeout(context.WithValue(p.life, bySync{}, true), 5*time.Second)
		defer cancel()
		all, err := mirror.All(ctx, "")
		for i := 0; err == nil && i < len(all); i++ {
			err = mirror.Change(ctx, all[i].Name, func(rec *stored.Record) (bool, error) { return rec.Exists(), nil })
		}
		return err
	}, func(err error) {
		if err == nil {
			p.note("mirror: synced")
		}
		done(err)
	})
}

// startLosses returns how long the run must last. In some runs the other store loses writes too, after a sync.
func (s *site) startLosses(length time.Duration) time.Duration {
	w := s.world
	s.loseWritesFor(length)
	if !w.oneIn(25) {
		if w.oneIn(4) {
			w.after(w.between(0, length), func() { s.sync(func(error) {}) })
		}
		return length
	}
	// A write that was under way at the last loss may be in one store only, so the sync must come after it.
	quiet := longestDelay + 6*time.Second
	end := w.now() + 2*length + quiet
	var syncAndSwap func()
	syncAndSwap = func() {
		s.sync(func(err error) {
			switch {
			case w.now() >= end:
			case err != nil:
				w.after(w.latency(), syncAndSwap)
			default:
				w.note(nil, "mirror: the stores swap roles")
				s.keeper = 1 - s.keeper
				s.loseWritesFor(end - w.now())
			}
		})
	}
	w.after(length+quiet, syncAndSwap)
	return 2*length + quiet
}

func runMirroredLeases(w *world) {
	c := newCluster(twoStores(w))
	c.addVisitors()
	c.runWithFaults(c.site.startLosses(w.between(3*time.Second, pick(w, 5*time.Second, 12*time.Second))), time.Second)
	c.awaitRecovery()
}

func runMirroredSegments(w *world) {
	f := newFleet(twoStores(w), []string{"order", "Order"}[:pick(w, 1, 1, 2)]...).start()
	f.runWithFaults(f.site.startLosses(w.between(time.Second/2, 3*time.Second)))
	f.awaitFreshIDs()
}

// runMirroredLeasesCalm has spare workers, and processes that come and go.
func runMirroredLeasesCalm(w *world) {
	c := newEmptyCluster(twoStores(w))
	c.site.onlyLosses, c.leasable = true, residentPin
	for range pick(w, 1, 2, 3) {
		c.addRole(pick(w, 1, 1, 2), noWorker)
	}
	if w.oneIn(2) {
		c.addRole(1, residentPin)
	}
	c.residents = c.roles
	length := w.between(3*time.Second, 9*time.Second)
	c.site.loseWritesFor(length)
	c.load(time.Second / 4)
	for range 2 {
		w.after(w.between(0, length), func() {
			switch h := pick(w, c.roles...).holder; {
			case h == nil || !h.running() || h.closing:
			case w.oneIn(3):
				h.note("fault: crash")
				h.exit(0)
			default:
				h.close()
			}
		})
	}
	w.runFor(length)
	c.awaitRecovery()
}

func runMirroredSegmentsCalm(w *world) {
	const key = "order"
	f := newFleet(twoStores(w), key).start()
	f.site.onlyLosses = true
	f.createAndWait(key)
	length := w.between(time.Second, 4*time.Second)
	f.site.loseWritesFor(length)
	f.load(time.Second / 5)
	w.after(w.between(0, length), func() { f.restart(w.rand.IntN(len(f.members))) })
	w.runFor(length)
	f.awaitFreshIDs()
}

func (f *fleet) createAndWait(keys ...string) {
	for _, key := range keys {
		f.members[0].create(key, 1)
		f.world.runFor(time.Second)
	}
}
