package service

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/store"
)

// A slowStore takes a while over each read of the key "order".
type slowStore struct {
	store.Memory
	delay atomic.Int64
}

func (s *slowStore) Get(ctx context.Context, name string) (store.Record, error) {
	if strings.HasSuffix(name, "/order") {
		_ = wait.For(ctx, time.Duration(s.delay.Load())) // the read reports an ended context
	}
	return s.Memory.Get(ctx, name)
}

func fiveOrders(previousEnd firn.ID) RangeRequest {
	return RangeRequest{Key: "order", Count: 5, MinCount: 5, Previous: PreviousRange{End: previousEnd}}
}

func TestASlowStoreDoesNotHideALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(slowStore)
		ranges := open(t, config.Segment, st, nil).Ranges()
		st.delay.Store(int64(checkTimeout + time.Millisecond))
		if got, err := ranges.Next(fiveOrders(5000)); Classify(err) != Halted {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAHungStoreHoldsUpARangeInMemoryOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(slowStore)
		s := open(t, config.Segment, st, nil)
		ranges := s.Ranges()
		id, err := s.NextSegment(order)
		if err != nil {
			t.Fatal(err)
		}
		st.delay.Store(int64(time.Hour))
		start := time.Now()
		if got, err := ranges.Next(fiveOrders(id + 1)); err != nil || got.First != id+1 || time.Since(start) > checkTimeout {
			t.Errorf("got %+v, %v after %v", got, err, time.Since(start))
		}
	})
}
