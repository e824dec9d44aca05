package segment_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

const (
	orderRecord = "default/key/order"
	spaceRecord = "default/space"
)

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// hideLoss restores a backup, and lets a peer reserve past every range that was lost.
func hideLoss(t *testing.T, st, backup *lossy.Store) (peers []firn.ID) {
	t.Helper()
	st.Restore(backup)
	peer := newAllocator(t, st, segment.WithoutPrefetch())
	peers, err := orderKey(t, peer).AppendIDs(t.Context(), nil, 2000)
	check(t, errors.Join(err, peer.Close()))
	return peers
}

func wantAnnounced(t *testing.T, st *lossy.Store, want bool) {
	t.Helper()
	if key, space := st.Peek(orderRecord), st.Peek(spaceRecord); key.Attrs["halted"] != "" != want || space.Attrs["lost"] != "" != want {
		t.Fatalf("announced: want %t, with %+v and %+v", want, key, space)
	}
}

func TestLostPrefetchedRangeIsDroppedUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		_, k := newOrderKey(t, st, 1, 100)
		ids := draw(t, k, 1)
		backup := st.Backup()
		ids = append(ids, draw(t, k, 20)...) // enough to start a prefetch
		synctest.Wait()
		ids = append(ids, hideLoss(t, st, backup)...)
		for range 200 { // no time passes, so only the look ahead of need can find the loss
			id, err := k.NextID(t.Context())
			if err != nil {
				wantError(t, err, firn.ErrHalted)
				break
			}
			ids = append(ids, id)
			synctest.Wait()
		}
		wantDistinct(t, ids)
		wantAnnounced(t, st, true)
	})
}

func TestIdleHolderFindsAHiddenLoss(t *testing.T) {
	for _, idleChecks := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			st := new(lossy.Store)
			_, k := newOrderKey(t, st, 1, 100, map[bool][]segment.Option{true: {segment.WithIdleChecks()}}[idleChecks]...)
			backup := st.Backup()
			next(t, k)
			pass(time.Minute)
			hideLoss(t, st, backup)
			pass(time.Minute)
			wantAnnounced(t, st, idleChecks)

			_, _ = k.NextID(t.Context())
			synctest.Wait()
			wantAnnounced(t, st, true)
			_, err := k.NextID(t.Context())
			wantError(t, err, firn.ErrHalted)
		})
	}
}

func TestCloseLooksOnceMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		a, k := newOrderKey(t, st, 1, 100, segment.WithIdleChecks())
		backup := st.Backup()
		next(t, k)
		hideLoss(t, st, backup)
		check(t, a.Close())
		wantAnnounced(t, st, true)
	})
}

func TestHaltWhoseReplyIsLostIsStillAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		var loseReply atomic.Bool
		_, k := newOrderKey(t, lossy.Link(st, func(_ context.Context, call lossy.Call, do func() error) error {
			if err := do(); !call.Write || !loseReply.Swap(false) {
				return err
			}
			return lossy.ErrDown
		}), 1, 100, segment.WithIdleChecks())
		backup := st.Backup()
		next(t, k)
		hideLoss(t, st, backup)
		loseReply.Store(true)
		pass(5 * time.Second)
		wantAnnounced(t, st, true)
	})
}

func TestRoundsReadFewKeysUntilAnySignOfLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys = 200
		st := new(lossy.Store)
		var reads atomic.Int64
		a := newAllocator(t, lossy.Link(st, func(_ context.Context, _ lossy.Call, do func() error) error {
			reads.Add(1)
			return do()
		}), segment.WithIdleChecks())
		for i := range keys {
			check(t, a.Create(t.Context(), fmt.Sprint(i), 1, 100))
		}
		backup := st.Backup()
		for i := range keys {
			k, err := a.Key(t.Context(), fmt.Sprint(i))
			check(t, err)
			next(t, k)
		}
		pass(5 * time.Second)
		reads.Store(0)
		if pass(2 * time.Second); reads.Load() == 0 || reads.Load() > 10 {
			t.Errorf("a quiet round took %d reads", reads.Load())
		}

		st.Restore(backup)
		pass(2 * time.Second)
		if i := slices.IndexFunc(a.Stats(), func(s segment.Stats) bool { return !s.Halted }); i >= 0 {
			t.Errorf("one round after the loss: %+v", a.Stats()[i])
		}
	})
}

func TestWithSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), new(lossy.Store)
		_, err := segment.New(st, segment.WithSpace("not a name"))
		wantError(t, err, firn.ErrInvalid)
		wantError(t, newAllocator(t, st, segment.WithSpace("ours")).Create(ctx, "order", 1, 100), firn.ErrMismatch)
		_, err = newAllocator(t, st, segment.WithSpace("ours")).Key(ctx, "order")
		if wantError(t, err, firn.ErrMismatch); len(st.All()) > 0 {
			t.Fatalf("a refused process wrote %v", st.All())
		}

		newOrderKey(t, st, 1, 100)
		foreign := newAllocator(t, st, segment.WithSpace("ours"))
		_, err = foreign.List(ctx)
		wantError(t, err, firn.ErrMismatch)
		_, err = orderKey(t, foreign).NextID(ctx)
		wantError(t, err, firn.ErrMismatch)
		wantError(t, foreign.Advance(ctx, "order", 500), firn.ErrMismatch)

		ours := newAllocator(t, st, segment.WithSpace(st.Peek(spaceRecord).Attrs["space"]))
		wantNext(t, orderKey(t, ours), 1)
		st.Wipe()
		wantError(t, ours.Create(ctx, "order", 1, 100), firn.ErrMismatch)
	})
}

func TestOutageOfTheSecondStoreBurnsOneRange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := new(lossy.Store)
		var readOnly atomic.Bool
		second := lossy.Link(new(lossy.Store), func(_ context.Context, call lossy.Call, do func() error) error {
			if call.Write && readOnly.Load() {
				return lossy.ErrDown
			}
			return do()
		})
		_, k := newOrderKey(t, store.Mirror(first, second), 1, 100)
		readOnly.Store(true)
		for range 5 {
			_, err := k.NextID(t.Context())
			wantError(t, err, firn.ErrUnavailable)
		}
		readOnly.Store(false)
		wantNext(t, k, 101)
	})
}

func TestHaltThatOnlyOneStoreTakesIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := new(lossy.Store), new(lossy.Store)
		var stale atomic.Pointer[lossy.Store]
		lagging := lossy.Link(second, func(_ context.Context, call lossy.Call, do func() error) error {
			if old := stale.Load(); old != nil {
				if call.Write {
					return lossy.ErrDown
				}
				defer second.Restore(second.Backup())
				second.Restore(old)
			}
			return do()
		})
		_, k := newOrderKey(t, store.Mirror(first, lagging), 1, 100, segment.WithIdleChecks())
		backups := [2]*lossy.Store{first.Backup(), second.Backup()}
		next(t, k)
		first.Restore(backups[0])
		stale.Store(backups[1])
		pass(10 * time.Second)
		if first.Peek(orderRecord).Attrs["halted"] == "" {
			t.Fatal("the stale read left no halt in the first store")
		}
		stale.Store(nil)
		wantNext(t, k, 2)
		wantRising(t, draw(t, k, 500))
		synctest.Wait()
		wantAnnounced(t, first, false)
	})
}

func TestLossByBothStoresOfAMirrorIsAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := new(lossy.Store), new(lossy.Store)
		_, k := newOrderKey(t, store.Mirror(first, second), 1, 100, segment.WithIdleChecks())
		backups := [2]*lossy.Store{first.Backup(), second.Backup()}
		next(t, k)
		first.Restore(backups[0])
		second.Restore(backups[1])
		_, err := orderKey(t, newAllocator(t, store.Mirror(first, second))).NextRange(t.Context(), 500)
		check(t, err)
		pass(3 * time.Second)
		wantAnnounced(t, second, true)
	})
}
