package lease_test

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

const spaceRecord = "default/space"

// edit changes a record as another process would.
func (w *world) edit(name string, change func(*store.Record)) {
	w.Helper()
	rec, err := w.records.Load().Get(w.Context(), name)
	if err == nil {
		change(&rec)
		_, err = w.records.Load().Put(w.Context(), rec)
	}
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) announcedLoss() string {
	rec, _ := w.records.Load().Get(w.Context(), spaceRecord)
	return rec.Attrs["lost"]
}

func TestWithSpace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.wantError(w.process().start(lease.WithSpace("ours")), firn.ErrMismatch, "is empty")
		w.wantError(w.process().start(lease.WithSpace("")), firn.ErrInvalid)
		if all, _ := w.records.Load().List(w.Context(), ""); len(all) > 0 {
			w.Fatalf("a refused process wrote %v", all)
		}
		w.start()
		registry, err := lease.List(w.Context(), w.records.Load())
		if err != nil {
			w.Fatal(err)
		}
		w.wantError(w.process().start(lease.WithSpace("ours")), firn.ErrMismatch, registry.Space)
		_, _, err = lease.SetAside(w.Context(), w.records.Load(), "backfill", lease.WithSpace("ours"))
		w.wantError(err, firn.ErrMismatch)

		p := w.start(lease.WithSpace(registry.Space))
		p.next()
		w.records.Store(&store.Memory{})
		w.pass(time.Minute)
		p.wantStopped()
		p.wantLog("firn store recover")
	})
}

func TestSpaceBindsTheWorkers(t *testing.T) {
	inWorld(t, func(w *world) {
		if _, err := w.records.Load().Put(w.Context(), store.Record{Name: spaceRecord, Mark: 1, Attrs: map[string]string{"space": "s", "workers": "10-13"}}); err != nil {
			w.Fatal(err)
		}
		for _, outside := range [][]lease.Option{
			{lease.WithWorker(9)}, {lease.WithWorker(14)}, {lease.WithWorkers(0, 9)}, {lease.WithWidth(5)},
			{lease.WithWorker(9), lease.WithWidth(2)}, {lease.WithWorker(13), lease.WithWidth(2)},
		} {
			w.wantError(w.process().start(outside...), firn.ErrInvalid)
		}
		if aside, _, err := lease.SetAside(w.Context(), w.records.Load(), "backfill"); aside != 13 || err != nil {
			w.Errorf("set aside %d, %v", aside, err)
		}
		taken := slices.Concat(w.start(lease.WithWorkers(0, 10)).Stats().Workers, w.start(lease.WithWidth(2)).Stats().Workers)
		if !slices.Equal(taken, []int64{10, 11, 12}) {
			w.Errorf("took %v", taken)
		}
		w.wantError(w.process().start(), firn.ErrWorkerTaken, "10..13")
	})
}

func TestRollbackIsAnnouncedInTheSpace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		backup := w.backup()
		w.pass(10 * time.Second)
		w.records.Store(backup)
		if w.pass(10 * time.Second); w.announcedLoss() == "" {
			w.Error("no loss is announced")
		}
	})
}

func TestClaimStartsAtTheFloorOfARecovery(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		floor := w.clock.Now().Add(time.Hour)
		w.edit(spaceRecord, func(rec *store.Record) { rec.Attrs["recovered"] = strconv.FormatInt(floor.UnixMilli(), 10) })
		if at := w.start().next().Time; at.Before(floor) {
			w.Errorf("issued for %s, before %s", at, floor)
		}
	})
}

// A sync writes a record without an owner if the mirror's stores named two.
func TestHolderRenewsItsRecordWithoutAnOwner(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(lease.WithWorkers(0, 0))
		w.edit("default/worker/0", func(rec *store.Record) { delete(rec.Attrs, "owner") })
		w.pass(10 * time.Second)
		if p.next(); p.Stats().LeasesLost != 0 || w.record(0).Attrs["owner"] == "" || w.announcedLoss() != "" {
			w.Errorf("%+v with the record %+v; loss: %q", p.Stats(), w.record(0), w.announcedLoss())
		}
	})
}

func TestRetriedReleaseLeavesASuccessorAtTheSameCeilingAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(lease.WithWorkers(0, 0))
		ceiling := w.record(0).Mark
		p.retryOnce.Store(true)
		closed := make(chan error)
		go func() { closed <- p.Close() }()
		w.pass(time.Millisecond)
		w.edit("default/worker/0", func(rec *store.Record) { rec.Mark = ceiling }) // claimed, used and released
		if err := <-closed; err != nil || w.record(0).Mark != ceiling {
			w.Errorf("got %v; the ceiling %d became %d", err, ceiling, w.record(0).Mark)
		}
	})
}

func TestRetriedReleaseTakesNoSuccessorForALoss(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(lease.WithWorkers(0, 0))
		p.next()
		p.retryOnce.Store(true)
		closed := make(chan error)
		go func() { closed <- p.Close() }()
		w.pass(5 * time.Millisecond)
		successor := w.start(lease.WithWorkers(0, 0))
		if err := errors.Join(<-closed, successor.Ready()); err != nil || w.announcedLoss() != "" {
			w.Errorf("got %v, and the loss %q", err, w.announcedLoss())
		}
	})
}
