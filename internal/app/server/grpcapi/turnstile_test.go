package grpcapi

import (
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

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

func TestAFewThatWaitDoNotNarrowTheWayForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, began := newTurnstile(), time.Now()
		gate.enter(crowdCalls - 1)
		var calls sync.WaitGroup
		for range crowdCalls {
			calls.Go(func() {
				defer gate.pass(1).leave()
				time.Sleep(crowdTime / 2)
			})
		}
		calls.Wait()
		if took := time.Since(began); took > crowdLife+crowdTime {
			t.Errorf("the calls took %v", took)
		}
	})
}

func TestAReadCountsUntilTheNextOrUntilClose(t *testing.T) {
	near, far := net.Pipe()
	gate := newTurnstile()
	conn := &turnstileConn{Conn: near, turnstile: gate}
	for _, calls := range []int{10, 3} {
		go func() { _, _ = far.Write(make([]byte, calls*requestBytes-1)) }() // the read reports a failure
		rpctest.Must(t, errorOf(conn.Read(make([]byte, readBufferBytes))))
		requireCrowd(t, gate, calls)
	}
	rpctest.Must(t, conn.Close())
	requireCrowd(t, gate, 0)
}

func requireCrowd(t *testing.T, gate *turnstile, want int) {
	t.Helper()
	if got := gate.crowd.Load().calls.Load(); got != int64(want) {
		t.Fatalf("the crowd has %d calls, want %d", got, want)
	}
}

func TestOnlyCallsAtWorkAreInTheCrowd(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		rpctest.Must(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})))
		requireStatus(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "missing"})), codes.NotFound, "")
		requireStatus(t, f.conn.Invoke(f.ctx, "/firn.v1.IDService/Later", new(firnpb.IDs), new(firnpb.IDs)), codes.Unimplemented, "")
		open(t, f.conn) // and never send the request
		synctest.Wait()
		requireCrowd(t, f.server.turnstile, 0)

		const waitingForMemory = 4
		askWithoutReading(t, f, maxLargeReplies+waitingForMemory)
		synctest.Wait()
		requireCrowd(t, f.server.turnstile, waitingForMemory)
	})
}
