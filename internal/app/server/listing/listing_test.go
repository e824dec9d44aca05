package listing

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
)

func TestReadersShareOneListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		cache := NewCache(func() (int64, error) { time.Sleep(time.Second); return calls.Add(1), nil })
		for want := int64(1); want <= 3; want++ {
			var readers sync.WaitGroup
			for range 100 {
				readers.Go(func() {
					cache.Get(time.Minute)
					if got := cache.Get(time.Minute); got.Value != want || got.Err != nil {
						t.Errorf("got %+v, want listing %d", got, want)
					}
				})
			}
			readers.Wait()
			time.Sleep(2 * time.Minute)
		}
	})
}

func TestSilentStoreLeavesTheLastListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		away, calls := errors.New("away"), 0
		cache := NewCache(func() (int, error) {
			if calls++; calls == 1 {
				return 7, nil
			}
			time.Sleep(time.Minute)
			return 0, away
		})
		cache.Get(time.Hour)
		time.Sleep(2 * time.Hour)

		start := time.Now()
		for range 10 {
			if got := cache.Get(time.Hour); got.Value != 7 || !errors.Is(got.Err, firn.ErrUnavailable) {
				t.Fatalf("while the store is silent: %+v", got)
			}
		}
		if waited := time.Since(start); waited != maxWait {
			t.Errorf("ten readers waited %v in all, want %v", waited, maxWait)
		}
		time.Sleep(time.Minute)
		if got := cache.Get(time.Hour); got.Value != 7 || !errors.Is(got.Err, away) || calls != 2 {
			t.Errorf("after the failure: %+v and %d listings", got, calls)
		}
	})
}

func TestListingFromBeforeAWriteIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stored atomic.Int64
		cache := NewCache(func() (int64, error) {
			value := stored.Load()
			if value == 0 {
				time.Sleep(time.Second)
			}
			return value, nil
		})
		go cache.Get(time.Hour)
		synctest.Wait()
		stored.Store(1)
		cache.Outdate()
		for range 2 {
			if got := cache.Get(time.Hour); got.Value != 1 {
				t.Errorf("got %+v, want the write", got)
			}
			time.Sleep(time.Minute)
		}
	})
}
