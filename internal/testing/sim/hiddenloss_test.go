package sim

import (
	"fmt"
	"time"
)

var hiddenLoss = scenario{name: "segments, hidden loss", run: runHiddenLoss, mustHit: []string{
	"fault: store rolled back", "segment: peers hide the loss", "segment: IDs of a lost range repeat",
	"segment: lost range checked before its first use", "segment: loss announced", "segment: halt",
	"setup: idle holder", "fault: lost reply to a write", "fault: clean close",
}}

// runHiddenLoss takes the last writes from a single store, and lets peers reserve those ranges again
// before the holders look. Every key that lost a live process's range must halt, and the space must say so.
func runHiddenLoss(w *world) {
	f := newFleet(oneStore(w), []string{"a", "b", "c", "d", "e", "f"}[:pick(w, 1, 1, 2, 6)]...)
	f.idleChecks = true
	db := f.start().site.stores[0]
	f.createAndWait(f.keys...)
	busy := true
	w.repeat(time.Second/8, func() bool {
		if busy {
			pick(w, f.members...).draw(pick(w, f.keys...), 1+w.rand.IntN(pick(w, 1, 4, 30)))
		}
		return busy
	})
	created := w.now()
	w.runFor(w.between(time.Second/2, 3*time.Second))

	since := max(w.now()-w.between(0, time.Second), created)
	if db.goBackTo(since) > 0 {
		w.note(nil, "fault: store rolled back")
	}
	db.restores++
	lost := f.audit.undo(since)
	if w.oneIn(2) {
		w.note(nil, "setup: idle holder")
		busy = false
	}
	f.retake(lost)
	if w.oneIn(3) {
		db.faults, db.faultOdds = []fault{lostRequest, lostReply, retriedWrite}, 3
		w.after(3*time.Second, db.stopFaults)
	} else if w.oneIn(3) {
		m := f.members[0]
		m.note("fault: clean close")
		f.members = f.members[1:]
		m.close()
	}

	w.await(20*time.Second, func() string {
		for _, g := range lost {
			if !isHalted(db.latest(keyPrefix+g.key).Attrs) || db.latest(spaceName).Attrs["lost"] == "" {
				return fmt.Sprintf("the loss of p%d's range %v of %q is not announced", g.process.id, g.span, g.key)
			}
		}
		return ""
	})
	if len(lost) > 0 {
		w.note(nil, "segment: loss announced")
	}
	for _, m := range f.members {
		m.after(w.latency(), func() { m.draw(pick(w, f.keys...), 1) })
	}
	w.runFor(time.Second / 10)
}

// retake starts a peer that takes a lost range again, and more.
func (f *fleet) retake(lost []grant) {
	if len(lost) == 0 {
		return
	}
	g, peer := pick(f.world, lost...), f.newMember()
	f.members = append(f.members, peer)
	peer.draw(g.key, int(g.to-f.mark(g.key))+f.world.rand.IntN(50))
	f.world.after(time.Second/5, func() {
		if f.mark(g.key) >= g.to {
			peer.note("segment: peers hide the loss")
		}
	})
}
