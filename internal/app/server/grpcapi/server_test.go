package grpcapi

import (
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/firn/firn/internal/app/config"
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
	f := start(t, rpctest.NewStore(t), config.Config{})
	conn, streams := askWithoutReading(t, f, maxLargeReplies+4)

	// Small calls on that connection and large ones on others go on, and the waiting calls have taken nothing.
	small, err := firnpb.NewIDServiceClient(conn).Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})
	if err != nil || small.Ids[0] != maxLargeReplies*service.MaxCount+1 {
		t.Fatalf("got %v, %v", small, err)
	}
	rpctest.Must(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order", Count: new(int32(service.MaxCount))})))

	for _, stream := range streams {
		var reply firnpb.IDs
		if err := stream.RecvMsg(&reply); err != nil || len(reply.Ids) != service.MaxCount {
			t.Fatalf("got %d IDs, %v", len(reply.Ids), err)
		}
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
