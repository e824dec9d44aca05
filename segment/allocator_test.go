package segment_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func TestCreateAdvanceList(t *testing.T) {
	ctx, st := t.Context(), newStore()
	a := newAllocator(t, st)
	long := strings.Repeat("k", segment.MaxKeyBytes)
	for _, name := range []string{"order", "订单/a b", "Order", long} {
		check(t, a.Create(ctx, name, 5, 10))
	}
	wantError(t, a.Create(ctx, "order", 1, 10), firn.ErrKeyExists)
	check(t, a.Advance(ctx, "order", 900))
	check(t, a.Advance(ctx, "order", 900)) // a retry is harmless
	wantError(t, a.Advance(ctx, "order", 899), firn.ErrInvalid)
	wantError(t, a.Advance(ctx, "nothing", 900), firn.ErrUnknownKey)

	got, err := a.List(ctx)
	check(t, err)
	want := []segment.KeyInfo{
		{Name: "Order", Mark: 5, Step: 10}, {Name: long, Mark: 5, Step: 10},
		{Name: "order", Mark: 900, Step: 10}, {Name: "订单/a b", Mark: 5, Step: 10},
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %+v, want %+v", got, want)
	}
	wantNext(t, orderKey(t, a), 900)

	_, err = newAllocator(t, st, segment.WithNamespace("other")).Key(ctx, "order")
	wantError(t, err, firn.ErrUnknownKey)
}

func TestStoredFormat(t *testing.T) {
	st := newStore()
	newOrderKey(t, st, 7, 50, segment.WithNamespace("shop"))
	rec, err := st.Get(t.Context(), "shop/key/order")
	check(t, err)
	if rec.Mark != 7 || rec.Attrs["step"] != "50" || len(rec.Attrs) != 1 {
		t.Errorf("stored %+v", rec)
	}
}

func TestRecordWrittenByHand(t *testing.T) {
	st := newStore()
	_, err := st.Put(t.Context(), store.Record{Name: "default/key/order", Mark: -3, Attrs: map[string]string{"owner": "billing"}})
	check(t, err)
	wantNext(t, orderKey(t, newAllocator(t, st)), 1)
	rec, err := st.Get(t.Context(), "default/key/order")
	check(t, err)
	if rec.Mark != 1+segment.DefaultStep || rec.Attrs["owner"] != "billing" {
		t.Errorf("stored %+v", rec)
	}
}

func TestBadInputNeverReachesTheStore(t *testing.T) {
	ctx, st := t.Context(), newStore()
	a, k := newOrderKey(t, st, 1, 10)
	calls := st.gets.Load() + st.puts.Load()

	for _, name := range []string{"", "a\n", "a\x00", "\u0085", "\xff", strings.Repeat("k", segment.MaxKeyBytes+1)} {
		_, err := a.Key(ctx, name)
		wantError(t, err, firn.ErrInvalid)
		wantError(t, a.Create(ctx, name, 1, 1), firn.ErrInvalid)
		wantError(t, a.Advance(ctx, name, 1), firn.ErrInvalid)
	}
	for _, bad := range [][2]int64{{0, 1}, {-1, 1}, {math.MaxInt64, 1}, {1, 0}, {1, segment.MaxRange + 1}} {
		wantError(t, a.Create(ctx, "new", bad[0], bad[1]), firn.ErrInvalid)
	}
	wantError(t, a.Advance(ctx, "order", 0), firn.ErrInvalid)
	for _, n := range []int{-1, firn.MaxBatch + 1} {
		ids, err := k.AppendIDs(ctx, []firn.ID{9}, n)
		wantError(t, err, firn.ErrInvalid)
		if !slices.Equal(ids, []firn.ID{9}) {
			t.Errorf("AppendIDs(%d) changed its slice to %v", n, ids)
		}
	}
	for _, n := range []int{-1, 0, segment.MaxRange + 1} {
		_, err := k.NextRange(ctx, n)
		wantError(t, err, firn.ErrInvalid)
	}
	if ids, err := k.AppendIDs(ctx, nil, 0); err != nil || ids != nil {
		t.Errorf("AppendIDs(0) = %v, %v", ids, err)
	}
	if extra := st.gets.Load() + st.puts.Load() - calls; extra != 0 {
		t.Errorf("%d store calls", extra)
	}

	_, err := segment.New(nil)
	wantError(t, err, firn.ErrInvalid)
	_, err = segment.New(st, segment.WithNamespace("a/b"))
	wantError(t, err, firn.ErrInvalid)
}

func TestAdvanceLeavesHeldRanges(t *testing.T) {
	a, k := newOrderKey(t, newStore(), 1, 100)
	wantNext(t, k, 1)
	check(t, a.Advance(t.Context(), "order", 5000))
	if ids := draw(t, k, 100); ids[98] != 100 || ids[99] != 5000 {
		t.Errorf("the IDs end in %v, want 100 and 5000", ids[98:])
	}
}

func TestStoreTroubleIsUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), newStore()
		a := newAllocator(t, st)
		st.down.Store(true)
		for range 2 {
			_, keyErr := a.Key(ctx, "order")
			_, listErr := a.List(ctx)
			for _, err := range []error{keyErr, listErr, a.Create(ctx, "order", 1, 1), a.Advance(ctx, "order", 2)} {
				wantError(t, err, firn.ErrUnavailable)
			}
			st.hung.Store(true)
		}
	})
}

func TestClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), newStore()
		a, k := newOrderKey(t, st, 1, 100)
		wantNext(t, k, 1)

		st.hung.Store(true)
		waiting := make(chan error, 2)
		go func() { _, err := k.NextRange(ctx, 1000); waiting <- err }()
		go func() { _, err := a.Key(ctx, "invoice"); waiting <- err }()
		synctest.Wait()
		began := time.Now()
		check(t, a.Close())
		wantError(t, <-waiting, firn.ErrClosed)
		wantError(t, <-waiting, firn.ErrClosed)
		if took := time.Since(began); took != 0 {
			t.Errorf("closing took %v", took)
		}

		_, err := k.NextID(ctx)
		wantError(t, err, firn.ErrClosed)
		_, err = k.AppendIDs(ctx, nil, 2)
		wantError(t, err, firn.ErrClosed)
		wantError(t, a.Create(ctx, "invoice", 1, 1), firn.ErrClosed)
		check(t, a.Close())
	})
}

// A goroutine left behind would fail the bubble, since nothing closes this allocator.
func TestIdleAllocatorDoesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		a, err := segment.New(st, noLog)
		check(t, err)
		check(t, a.Create(t.Context(), "order", 1, 100))
		k := orderKey(t, a)
		next(t, k)
		st.down.Store(true)
		draw(t, k, 20)
		synctest.Wait()
		if k.Stats().FetchErrors == 0 {
			t.Fatal("no prefetch failed")
		}
		calls := st.gets.Load()
		time.Sleep(24 * time.Hour)
		if extra := st.gets.Load() - calls; extra != 0 {
			t.Errorf("%d store calls while idle", extra)
		}
	})
}
