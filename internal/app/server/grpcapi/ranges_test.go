package grpcapi

import (
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
)

func TestRangesSayForHowLongTheyAreFresh(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		f.store.Define(t, "daily", segment.Spec{Period: "day", Zone: "Etc/GMT-8"})
		f.store.Define(t, "invoice", segment.Spec{Ordered: true})
		f.store.Define(t, "legacy", segment.Spec{Max: 1e9})
		take := func(key string) *firnpb.RangeResponse {
			r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: key, Count: 50, MinCount: new(int32(2)), HeedsFreshness: true})
			rpctest.Must(t, err)
			return r
		}
		for _, key := range []string{"daily", "invoice"} {
			requireStatus(t, errorOf(f.Range(f.ctx, &firnpb.RangeRequest{Key: key, Count: 1})), codes.InvalidArgument, "upgrade the client")
		}

		const toMidnight = 16 * time.Hour // fake time starts at midnight in UTC
		r := take("daily")
		if early := toMidnight - time.Duration(r.GetFreshForMs())*time.Millisecond; r.First != 20000101000001 || early < 0 || early > time.Minute {
			t.Errorf("a dated key gave %v", r)
		}
		if r := take("invoice"); r.First != 1 || r.Count != 2 || r.FreshForMs == nil || *r.FreshForMs != 0 {
			t.Errorf("an ordered key gave %v", r)
		}
		for _, key := range []string{"order", "legacy"} {
			if r := take(key); r.Count != 50 || r.FreshForMs != nil {
				t.Errorf("%s gave %v", key, r)
			}
		}
	})
}

func TestARangeIsShortOnlyByConsent(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		f.store.Define(t, "seats", segment.Spec{Max: 100})
		if r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "seats", Count: 60}); err != nil || r.Count != 60 {
			t.Errorf("got %v, %v", r, err)
		}
		requireStatus(t, errorOf(f.Range(f.ctx, &firnpb.RangeRequest{Key: "seats", Count: 60})), codes.OutOfRange, "only 40 IDs left")
		if r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "seats", Count: 60, MinCount: new(int32(3))}); err != nil || r.First != 61 || r.Count != 3 {
			t.Errorf("got %v, %v", r, err)
		}
		for _, least := range []int32{0, 61} {
			requireStatus(t, errorOf(f.Range(f.ctx, &firnpb.RangeRequest{Key: "seats", Count: 60, MinCount: &least})), codes.InvalidArgument, "min_count")
		}
	})
}

func TestWaitingCallsOfAnOrderedKeyShareAWriteAndHoldUpNoOther(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		f.store.Define(t, "invoice", segment.Spec{Ordered: true})
		next := func(key string) error { return errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: key})) }
		rpctest.Must(t, next("invoice"))
		rpctest.Must(t, next("order"))

		f.store.WriteTime.Store(int64(100 * time.Millisecond))
		const callers = 200 // more than the server has standing goroutines
		writes, began, done := f.store.Writes.Load(), time.Now(), make(chan error)
		for range callers {
			go func() { done <- next("invoice") }()
		}
		synctest.Wait()
		if err := next("order"); err != nil || time.Since(began) > 0 {
			t.Errorf("a plain key answered %v after %v", err, time.Since(began))
		}
		for range callers {
			rpctest.Must(t, <-done)
		}
		if writes = f.store.Writes.Load() - writes; writes > 2 {
			t.Errorf("%d callers took %d writes", callers, writes)
		}
	})
}
