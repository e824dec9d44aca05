package lease_test

import (
	"testing"
	"time"
)

// Until its first ID a successor's time can be far below its floor. A renewal
// from that time alone would lower the mark under IDs that its forerunner issued.
func TestIdleSuccessorKeepsTheCeiling(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.start(pinnedToZero)
		old.next()
		old.crash()
		w.clock.Jump(-time.Hour)

		successor := w.start(pinnedToZero)
		claimed := w.ceiling(0)
		w.pass(10 * time.Second)
		if successor.Stats().Renewals == 0 {
			w.Fatal("the successor never renewed")
		}
		if ceiling := w.ceiling(0); ceiling.Before(claimed) {
			w.Errorf("renewals lowered the ceiling from %s to %s", claimed, ceiling)
		}
	})
}
