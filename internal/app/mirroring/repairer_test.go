package mirroring_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
)

// startRepairing starts a server whose Repairer has had time for its first sync.
func startRepairing(f *fleet.Fleet, s stores) (*mirroring.Repairer, *fleet.Server) {
	first, second := s.halves(f)
	repairer := mirroring.NewRepairer(first, second, fleet.NoLog)
	server := f.Start(repairer.Store.Store)
	var running sync.WaitGroup
	running.Go(func() { repairer.Run(f.Context(), fleet.Namespace, server.Member) })
	f.Cleanup(running.Wait)
	time.Sleep(8 * time.Second)
	return repairer, server
}

func TestRepairerCountsALossAndRepairsIt(t *testing.T) {
	fleet.Seeds(t, 40, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		repairer, server := startRepairing(f, s)
		if stats := repairer.Stats(); !stats.InSync || stats.Losses != [2]uint64{} || !s.synced(f) {
			f.Fatalf("after the first sync: %+v", stats)
		}

		side := f.Rand.IntN(2)
		backup := s[side].Backup()
		for _, st := range s {
			st.Set("default/key/idle", 70) // no server would ever repair it by a write
		}
		time.Sleep(5 * time.Second)
		if s[side].Restore(backup); f.Rand.IntN(2) == 0 {
			s[side].Wipe()
		}
		f.WantWell(server)

		var want [2]uint64
		want[side] = 1
		if stats := repairer.Stats(); !stats.InSync || stats.Losses != want || s[side].Peek("default/key/idle").Mark != 70 || !s.synced(f) {
			f.Errorf("after store %d lost writes: %+v, and it has %v", side, stats, s[side].All())
		}
	})
}

func TestRepairerFindsASilentLossAndOutlastsAnOutage(t *testing.T) {
	fleet.Seeds(t, 2, func(f *fleet.Fleet) {
		s := newlyMirrored(f)
		repairer, server := startRepairing(f, s)
		server.Stop()
		s[0].Set("default/key/idle", 70)
		s[1].SetDown(true)
		time.Sleep(70 * time.Second)
		if stats := repairer.Stats(); stats.InSync || !errors.Is(stats.Err, lossy.ErrDown) {
			f.Errorf("during the outage: %+v", stats)
		}
		s[1].SetDown(false)
		time.Sleep(5 * time.Second)
		if stats := repairer.Stats(); !stats.InSync || stats.Err != nil || stats.Losses != [2]uint64{0, 1} || !s.alike() {
			f.Errorf("after the outage: %+v", stats)
		}
	})
}
