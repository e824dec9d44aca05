package grpcapi

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
)

// queue has reads of these sizes come one after another. Each sends its size and its ticket once it has passed.
func queue(gate *turnstile, sizes ...int) <-chan passed {
	through := make(chan passed, len(sizes))
	for _, size := range sizes {
		go func() { through <- passed{size, gate.pass(size)} }()
		synctest.Wait()
	}
	return through
}

type passed struct {
	size   int
	ticket ticket
}

func TestReadsWaitForACrowdAndSmallOnesGoAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, began := newTurnstile(), time.Now()
		gate.enter(crowdCalls - 1)
		last := gate.enter(1)
		through := queue(gate, 1000, 1001, 1002, 1003, 40, 1<<20)

		var order []int
		for range cap(through) {
			if synctest.Wait(); len(through) > 0 {
				t.Fatalf("after %v, a read passed a full crowd", order)
			}
			last.leave()
			next := <-through
			order, last = append(order, next.size), next.ticket
		}
		if want := []int{1000, 40, 1 << 20, 1001, 1002, 1003}; !slices.Equal(order, want) || time.Since(began) != 0 {
			t.Errorf("got %v after %v, want %v at once", order, time.Since(began), want)
		}
	})
}

func TestACrowdThatDoesNotThinIsCountedAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, began := newTurnstile(), time.Now()
		old := gate.enter(crowdCalls)
		<-queue(gate, 40)
		if time.Since(began) != crowdTime {
			t.Errorf("the read waited for %v", time.Since(began))
		}
		gate.enter(crowdCalls)
		old.leave()
		through := queue(gate, 40)
		if len(through) > 0 {
			t.Error("calls of the old crowd made room in the new one")
		}
		<-through
	})
}

func TestCallsThatWaitDoNotShutOthersOut(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		const connections = 4
		for range connections {
			conn := f.dial(t)
			for range maxStreams {
				open(t, conn) // and never send the request
			}
		}
		synctest.Wait()
		began := time.Now()
		rpctest.Must(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})))
		if took := time.Since(began); took == 0 || took > connections*crowdTime {
			t.Errorf("the call took %v", took)
		}
	})
}

func TestCallsThatEndLeaveTheCrowd(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		for range 2 * crowdCalls {
			rpctest.Must(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})))
			if errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "no good"})) == nil {
				t.Fatal("an unknown key gave an ID")
			}
		}
		if took := time.Since(began); took != 0 {
			t.Errorf("the calls waited for %v", took)
		}
	})
}
