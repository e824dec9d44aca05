package grpcapi

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/peer"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
)

func TestHealthFollowsReadiness(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{Token: "s3cret"})
	health := healthpb.NewHealthClient(f.conn)
	watch, err := health.Watch(f.ctx, &healthpb.HealthCheckRequest{})
	rpctest.Must(t, err)
	for _, want := range []healthpb.HealthCheckResponse_ServingStatus{healthpb.HealthCheckResponse_SERVING, healthpb.HealthCheckResponse_NOT_SERVING} {
		if got, err := watch.Recv(); got.GetStatus() != want {
			t.Fatalf("the watcher got %v, %v; want %s", got, err, want)
		}
		for _, name := range []string{"", "firn.v1.IDService"} {
			if got, err := health.Check(f.ctx, &healthpb.HealthCheckRequest{Service: name}); got.GetStatus() != want {
				t.Fatalf("service %q: got %v, %v; want %s", name, got, err, want)
			}
		}
		f.svc.Drain()
	}
}

func TestShutdownFinishesCallsAndEndsWatches(t *testing.T) {
	st := rpctest.NewStore(t)
	f := start(t, st, config.Config{Only: config.Segment})
	watch, err := healthpb.NewHealthClient(f.conn).Watch(f.ctx, &healthpb.HealthCheckRequest{})
	rpctest.Must(t, err)
	rpctest.Must(t, errorOf(watch.Recv()))

	answered, stopped := make(chan error), make(chan error)
	release := st.HoldDuring(t, func() {
		go func() { answered <- errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})) }()
	})
	go func() { stopped <- f.server.Shutdown(f.ctx) }()
	rpctest.Eventually(t, "new calls are refused", func() bool { return errorOf(f.Inspect(f.ctx, &firnpb.InspectRequest{})) != nil })
	release()
	rpctest.Must(t, <-answered)
	rpctest.Must(t, <-stopped)
}

// open starts a call and leaves the sending and the reading to the test.
func open(t *testing.T, conn *grpc.ClientConn) grpc.ClientStream {
	t.Helper()
	stream, err := conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, firnpb.IDService_Segment_FullMethodName)
	rpctest.Must(t, err)
	return stream
}

func TestSlowClientsAreDropped(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		silent, err := f.dialRaw(f.ctx, f.addr)
		rpctest.Must(t, err)
		defer silent.Close()
		rpctest.Must(t, silent.SetDeadline(began.Add(rpctest.Patience)))

		requireStatus(t, open(t, f.conn).RecvMsg(new(firnpb.IDs)), codes.DeadlineExceeded, "")
		rpctest.Must(t, errorOf(io.ReadAll(silent)))
		requireTimedOut(t, began)
	})
}

func requireTimedOut(t *testing.T, began time.Time) {
	t.Helper()
	if took := time.Since(began); took != clientTimeout {
		t.Errorf("the client was given %v, want %v", took, clientTimeout)
	}
}

// maxLargeReplies is how many replies of the most IDs the budget holds.
const maxLargeReplies = admission.BudgetBytes * 7 / 8 / (service.MaxCount * idBytes)

// askWithoutReading leaves large replies unread, on a connection of their own.
func askWithoutReading(t *testing.T, f *fixture, calls int) (*grpc.ClientConn, []grpc.ClientStream) {
	t.Helper()
	conn := f.dial(t, grpc.WithStaticStreamWindowSize(windowBytes))
	streams := make([]grpc.ClientStream, calls)
	for i := range streams {
		streams[i] = open(t, conn)
		rpctest.Must(t, streams[i].SendMsg(&firnpb.SegmentRequest{Key: "order", Count: new(int32(service.MaxCount))}))
		rpctest.Must(t, streams[i].CloseSend())
		if i < maxLargeReplies {
			rpctest.Must(t, errorOf(streams[i].Header()))
		}
	}
	return conn, streams
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		conn, streams := askWithoutReading(t, f, maxLargeReplies+4)
		synctest.Wait()

		// Small calls on that connection go on, and the waiting calls have taken nothing.
		small, err := firnpb.NewIDServiceClient(conn).Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})
		if err != nil || small.Ids[0] != maxLargeReplies*service.MaxCount+1 {
			t.Fatalf("got %v, %v", small, err)
		}
		for _, stream := range streams {
			var reply firnpb.IDs
			if err := stream.RecvMsg(&reply); err != nil || len(reply.Ids) != service.MaxCount {
				t.Fatalf("got %d IDs, %v", len(reply.Ids), err)
			}
		}

		// Large calls on other connections go on too, at the cost of the one that does not read.
		_, streams = askWithoutReading(t, f, maxLargeReplies)
		rpctest.Must(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order", Count: new(int32(service.MaxCount))})))
		requireStatus(t, streams[0].RecvMsg(new(firnpb.IDs)), codes.Unavailable, "")
	})
}

func TestUnreadSingleIDsCountToo(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		raw, err := f.dialRaw(f.ctx, f.addr)
		rpctest.Must(t, err)
		defer raw.Close()
		rpctest.Must(t, errorOf(io.WriteString(raw, http2.ClientPreface)))
		framer := http2.NewFramer(raw, nil)
		rpctest.Must(t, framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize})) // 0, so no reply can be sent
		var fields bytes.Buffer
		for _, field := range [][2]string{{":method", "POST"}, {":path", firnpb.IDService_Inspect_FullMethodName}, {":authority", "firn"}, {"content-type", "application/grpc"}} {
			rpctest.Must(t, hpack.NewEncoder(&fields).WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true}))
		}
		for id := uint32(1); id < 2*maxStreams; id += 2 {
			rpctest.Must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: fields.Bytes(), EndHeaders: true}))
			rpctest.Must(t, framer.WriteData(id, true, make([]byte, 5)))
		}
		if synctest.Wait(); f.svc.Overload().Memory.Bytes < maxStreams*callBytes {
			t.Errorf("got %+v", f.svc.Overload())
		}
		rpctest.Must(t, errorOf(io.ReadAll(raw)))
		requireTimedOut(t, began)
	})
}

// A forgetfulStream drops a reply as grpc-go does when the call is cancelled at that moment.
type forgetfulStream struct {
	grpc.ServerStream
	cancel func()
}

func (s forgetfulStream) SendMsg(any) error { s.cancel(); return nil }

func TestACancelledCallGivesItsMemoryBack(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		near, far := net.Pipe()
		defer near.Close()
		conn := &connection{account: f.svc.Account(far), sendTimeout: clientTimeout}
		ctx, cancel := context.WithCancel(peer.NewContext(f.ctx, &peer.Peer{AuthInfo: conn}))
		c := &call{Context: ctx}
		rpctest.Must(t, holdReply(c, 1001*idBytes))
		rpctest.Must(t, c.send(forgetfulStream{cancel: cancel}, new(firnpb.IDs)))
		time.Sleep(2 * clientTimeout)
		if got := f.svc.Overload(); got != (service.Overload{}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestManyCancelledCallsLeaveNothingBehind(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range 1250 {
				ctx, cancel := context.WithCancel(f.ctx)
				time.AfterFunc(time.Duration(i%250)*time.Microsecond, cancel)
				_, _ = f.Segment(ctx, &firnpb.SegmentRequest{Key: "order", Count: new(int32(1001))}) // either outcome will do
			}
		})
	}
	callers.Wait()
	rpctest.Eventually(t, "all memory is given back", func() bool { return f.svc.Overload().Memory.Bytes == 0 })
	if dropped := f.svc.Overload().Memory.Dropped; dropped != 0 || f.conn.GetState() != connectivity.Ready {
		t.Errorf("%d connections were dropped, and this one is %v", dropped, f.conn.GetState())
	}
}

func TestStuckReplyClosesItsConnection(t *testing.T) {
	onFakeTime(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		conn, streams := askWithoutReading(t, f, 1)
		if !conn.WaitForStateChange(f.ctx, connectivity.Ready) {
			t.Fatal("the connection stayed open")
		}
		requireTimedOut(t, began)
		requireStatus(t, streams[0].RecvMsg(new(firnpb.IDs)), codes.Unavailable, "")
	})
}
