package sim

import (
	"fmt"
	"time"
)

// These scenarios break the one assumption, that the store keeps its writes, by restoring a backup.

var leaseRollback = scenario{name: "leases, store rolled back", run: runLeaseRollback, mustHit: []string{
	"fault: store rolled back", "setup: empty backup", "setup: newcomer after the rollback",
	"lease: alarm, record is behind", "lease: alarm, record has another owner", "lease: claim by a running generator",
	"lease: another owner's version equals the holder's", "lease: stopped generator resumes", "lease: rollback confirmed", "lease: loss announced",
}}

var segmentRollback = scenario{name: "segments, store rolled back", run: runSegmentRollback, mustHit: []string{
	"fault: store rolled back", "setup: empty backup", "segment: alarm", "segment: halt", "segment: halt notes a higher mark",
	"segment: halt of a vanished key", "segment: call refused, halted", "segment: advance refused", "segment: advanced",
}}

func (db *database) backupAfter(d time.Duration) (restore func()) {
	if db.world.oneIn(5) {
		db.world.note(nil, "setup: empty backup")
	} else {
		db.world.runFor(d)
	}
	return db.backup()
}

// runLeaseRollback demands that each holder whose record went back raises the alarm and claims afresh.
// With sound clocks no ID may repeat, unless a newcomer takes a number before its holder has noticed.
func runLeaseRollback(w *world) {
	c := newCluster(oneStore(w))
	c.load(time.Second / 4)
	restore := c.site.stores[0].backupAfter(w.between(0, 20*time.Second))
	w.runFor(w.between(3*time.Second, pick(w, 5*time.Second, 20*time.Second)))
	restore()
	c.audit.restoredAt = w.now()

	var undone []*tenure
	for _, r := range c.residents {
		if r.holder == nil || r.holder.generator == nil {
			c.audit.mayRepeat = true // it is a newcomer too
			continue
		}
		for _, t := range r.holder.tenures {
			if !t.lost && c.site.latest(fmt.Sprint(workerPrefix, t.worker)).Version < t.version {
				undone = append(undone, t)
			}
		}
	}
	if w.oneIn(2) {
		w.note(nil, "setup: newcomer after the rollback")
		c.audit.mayRepeat = true
		c.addRole(1, pick[int64](w, noWorker, noWorker, residentPin))
		// A pause lets the newcomer's versions catch up with those of the holder.
		for _, t := range undone {
			t.holder.pause(w.between(0, 8*time.Second))
		}
	}
	w.await(20*time.Second, func() string {
		for _, t := range undone {
			if !t.lost && !t.hidden {
				return fmt.Sprintf("p%d has raised no alarm for worker %d", t.holder.id, t.worker)
			}
		}
		return ""
	})
	for _, t := range undone {
		if t.lost && t.holder.generator.Stats().LeasesLost == 0 {
			w.fail("p%d lost worker %d and did not count it", t.holder.id, t.worker)
		}
	}
	c.dismissVisitors()
	c.awaitRecovery()
}

// runSegmentRollback demands that a key halts for everyone, and issues again only above an operator's new mark.
func runSegmentRollback(w *world) {
	const key = "order"
	f := newFleet(oneStore(w), key).start()
	f.members[0].after(w.latency(), func() { f.members[0].create(key, 1) })
	f.load(time.Second / 4)
	restore := f.site.stores[0].backupAfter(w.between(time.Second, 3*time.Second))
	// A process that was granted nothing since the backup cannot know that it is one.
	f.awaitFreshIDs()
	highest := f.mark(key)
	restore()
	f.audit.rolledBack = true
	f.drainUntil("has not met the halt", func(own *account, _ string) bool { return own.halted })

	newcomer := f.newMember()
	f.members = append(f.members, newcomer)
	granted := int64(0)
	for _, m := range f.members {
		granted = max(granted, f.audit.account(m.process, key).grantedUpTo())
	}
	pick(w, f.members...).advance(key, granted)
	w.runFor(time.Second)
	f.drainUntil("has not met the halt", func(own *account, _ string) bool { return own.halted })
	if !isHalted(f.site.latest(keyPrefix + key).Attrs) {
		w.fail("an advance to %d, which had been reached before, lifted the halt", granted)
	}

	pick(w, f.members...).advance(key, highest+1)
	w.runFor(time.Second)
	f.awaitFreshIDs()
}
