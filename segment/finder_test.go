package segment_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
)

func TestKeyWorksRightAfterAMiss(t *testing.T) {
	st := newStore()
	server := newAllocator(t, st)
	_, err := server.Key(t.Context(), "order")
	wantError(t, err, firn.ErrUnknownKey)
	newOrderKey(t, st, 1, 10)
	wantNext(t, orderKey(t, server), 1)
}

func TestFirstUseOfAKeyWaitsOutABriefOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		newOrderKey(t, st, 1, 10)
		server := newAllocator(t, st)
		st.down.Store(true)
		_, err := server.Key(t.Context(), "order")
		wantError(t, err, errStoreDown)

		time.AfterFunc(time.Second, func() { st.down.Store(false) })
		wantNext(t, orderKey(t, server), 1)
	})
}

func TestKeyCopiesItsName(t *testing.T) {
	a := newAllocator(t, nil, ledger.Use(remote{}))
	request := []byte("order")
	k, err := a.Key(t.Context(), unsafe.String(&request[0], len(request)))
	check(t, err)
	copy(request, "xxxxx")
	if k.Stats().Name != "order" || orderKey(t, a) != k {
		t.Errorf("the key is now %q", k.Stats().Name)
	}
}

func TestFloodOfUnknownKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), newStore()
		operator, _ := newOrderKey(t, st, 1, 1000)
		for i := range 1000 {
			check(t, operator.Create(ctx, "real"+strconv.Itoa(i), 1, 1000))
		}
		server := newAllocator(t, st)
		known := orderKey(t, server)
		st.latency.Store(int64(20 * time.Millisecond))
		st.gets.Store(0)

		var flood, users sync.WaitGroup
		var misses atomic.Int64
		end := time.Now().Add(10 * time.Second)
		for range 50 {
			flood.Go(func() {
				for ; time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
					_, err := server.Key(ctx, "unknown"+strconv.FormatInt(misses.Add(1), 10))
					if !errors.Is(err, firn.ErrUnknownKey) && !errors.Is(err, firn.ErrUnavailable) {
						t.Errorf("an unknown key gave %v", err)
					}
				}
			})
		}

		time.Sleep(4 * time.Second)
		for i := range 1000 {
			users.Go(func() {
				k, err := server.Key(ctx, "real"+strconv.Itoa(i))
				if err == nil {
					_, err = k.NextID(ctx)
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		draw(t, known, 5000)
		users.Wait()

		check(t, server.Create(ctx, "own", 1, 1))
		_, err := server.Key(ctx, "own")
		check(t, err)
		check(t, operator.Create(ctx, "foreign", 1, 1))
		time.Sleep(1200 * time.Millisecond)
		_, err = server.Key(ctx, "foreign")
		check(t, err)
		if time.Now().After(end) {
			t.Fatal("the flood ended too soon")
		}
		flood.Wait()

		// The real keys took 2,000 reads, and the ration is 1,000 and then 200 a second.
		if misses.Load() < 30_000 || st.gets.Load() > 5100 || st.lists.Load() > 10 || st.mostAtOnce() > 50 {
			t.Errorf("%d misses cost %d reads and %d listings, %d at once", misses.Load(), st.gets.Load(), st.lists.Load(), st.mostAtOnce())
		}
		if held := len(server.Stats()); held != 1003 {
			t.Errorf("%d keys are held", held)
		}
	})
}

// paddedTable ignores trailing spaces, as MySQL's usual collations do.
type paddedTable struct {
	ledger.Ledger
	gets *int
}

func (p paddedTable) Get(_ context.Context, key string) (ledger.Entry, error) {
	*p.gets++
	return ledger.Entry{Name: strings.TrimRight(key, " ")}, nil
}

func TestSpellingsShareOneKey(t *testing.T) {
	gets := 0
	a := newAllocator(t, nil, ledger.Use(paddedTable{gets: &gets}))
	for range 2 {
		for spaces := 1; spaces <= 20; spaces++ {
			k, err := a.Key(t.Context(), "order"+strings.Repeat(" ", spaces))
			check(t, err)
			if k != orderKey(t, a) {
				t.Fatal("two spellings have two keys")
			}
		}
	}
	if gets != 20+12 {
		t.Errorf("%d reads, want all but 8 spellings to be read again", gets)
	}
}
