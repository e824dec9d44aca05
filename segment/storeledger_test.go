package segment_test

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func TestLostReplyGrantsNothing(t *testing.T) {
	for _, lostAs := range []error{errStoreDown, store.ErrConflict} {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			_, k := newOrderKey(t, st, 1, 100)
			st.lostAs = lostAs
			st.loseReplies.Store(2)
			wantNext(t, k, 201)
		})
	}
}

func TestStaleReadNeitherRepeatsNorHalts(t *testing.T) {
	for _, beforeCreation := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			st := newStore()
			a, k := newOrderKey(t, st, 1, 100)
			if st.stale = st.backup(t); beforeCreation {
				st.stale = new(store.Memory)
			}
			ids := draw(t, k, 1)
			st.staleReads.Store(5)
			wantRising(t, append(ids, draw(t, k, 1000)...))
			if st.staleReads.Load() > 0 || onlyKey(t, a).Halted || k.Stats().FetchErrors != 0 {
				t.Errorf("%d stale reads left; %+v", st.staleReads.Load(), k.Stats())
			}
		})
	}
}

func TestRestoredBackupHaltsEveryProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), newStore()
		var log bytes.Buffer
		a, first := newOrderKey(t, st, 1, 100, segment.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		b := newAllocator(t, st)
		second := orderKey(t, b)
		backup := st.backup(t)
		issued := []firn.ID{next(t, first), next(t, second)} // they hold 1..100 and 101..200
		st.memory.Store(backup)

		issued = append(issued, draw(t, first, 10)...) // enough to start a prefetch
		synctest.Wait()
		_, err := first.NextID(ctx)
		wantError(t, err, firn.ErrHalted) // what it held may be someone else's now
		if got, want := onlyKey(t, b), (segment.KeyInfo{Name: "order", Mark: 1, Step: 100, Halted: true, HighestMark: 101}); got != want {
			t.Errorf("listed %+v, want %+v", got, want)
		}

		ids, err := drain(t, second)
		wantError(t, err, firn.ErrHalted)
		issued = append(issued, ids...)
		operator := newAllocator(t, st)
		newcomer := orderKey(t, operator)
		_, err = newcomer.NextID(ctx)
		wantError(t, err, firn.ErrHalted)
		if highest := onlyKey(t, operator).HighestMark; highest != 201 || !first.Stats().Halted {
			t.Errorf("the highest mark is %d; %+v", highest, first.Stats())
		}

		wantError(t, operator.Advance(ctx, "order", 201), firn.ErrInvalid)
		check(t, operator.Advance(ctx, "order", 202))
		if onlyKey(t, a).Halted || first.Stats().Halted {
			t.Error("still halted after the advance")
		}
		wantDistinct(t, slices.Concat(issued, draw(t, first, 300), draw(t, second, 300), draw(t, newcomer, 300)))
		a.Close()
		if n := strings.Count(log.String(), `level=ERROR msg="key is halted" key=order`); n != 1 {
			t.Errorf("logged the halt %d times:\n%s", n, &log)
		}
	})
}

func TestAdvanceThatFallsShortHaltsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, low := newOrderKey(t, st, 1, 100)
		high := orderKey(t, newAllocator(t, st))
		backup := st.backup(t)
		next(t, low)
		next(t, high)
		st.memory.Store(backup)
		_, err := drain(t, low)
		wantError(t, err, firn.ErrHalted)

		check(t, a.Advance(t.Context(), "order", 150)) // nobody has heard from high yet
		_, err = drain(t, high)
		wantError(t, err, firn.ErrHalted)
	})
}

func TestWipedStoreHalts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := newOrderKey(t, st, 1, 100)
		next(t, k)
		st.memory.Store(new(store.Memory))
		_, err := drain(t, k)
		wantError(t, err, firn.ErrHalted)

		operator := newAllocator(t, st)
		wantError(t, operator.Create(t.Context(), "order", 1, 100), firn.ErrKeyExists)
		if got, want := onlyKey(t, operator), (segment.KeyInfo{Name: "order", Step: 100, Halted: true, HighestMark: 101}); got != want {
			t.Errorf("listed %+v, want %+v", got, want)
		}
		check(t, operator.Advance(t.Context(), "order", 1000))
		wantNext(t, k, 1000)
	})
}

func TestStaleReadOfALiftedHalt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, k := newOrderKey(t, st, 1, 100)
		next(t, k)
		st.memory.Store(new(store.Memory))
		_, err := drain(t, k)
		wantError(t, err, firn.ErrHalted)
		st.stale = st.backup(t)
		check(t, a.Advance(t.Context(), "order", 1000))

		st.staleReads.Store(2)
		wantNext(t, k, 1000)
	})
}

func TestAdvanceWhoseReplyIsLostWhileOthersReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, _ := newOrderKey(t, st, 1, 100)
		other := orderKey(t, newAllocator(t, st.memory.Load()))
		st.latency.Store(int64(time.Second))
		st.lostAs = store.ErrConflict
		st.loseReplies.Store(1)

		advanced := make(chan error)
		go func() { advanced <- a.Advance(t.Context(), "order", 1000) }()
		time.Sleep(2500 * time.Millisecond) // after its write and before its second read
		wantNext(t, other, 1000)
		check(t, <-advanced)
		if mark := onlyKey(t, a).Mark; mark != 1100 {
			t.Errorf("the mark is %d, want 1100", mark)
		}
	})
}
