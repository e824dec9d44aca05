package grpcapi

import (
	"context"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
)

type fixture struct {
	firnpb.IDServiceClient
	server  *Server
	svc     *service.Service
	store   *rpctest.Store
	addr    string
	dialRaw func(ctx context.Context, addr string) (net.Conn, error)
	conn    *grpc.ClientConn
	ctx     context.Context
}

// start serves on loopback, and gives a client all the time that a busy machine may need.
func start(t *testing.T, st *rpctest.Store, cfg config.Config) *fixture {
	t.Helper()
	svc, listener := rpctest.Open(t, st, cfg, nil)
	f := &fixture{server: newServer(svc, rpctest.Patience), svc: svc, store: st}
	f.dialRaw = func(ctx context.Context, addr string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	}
	f.serve(t, listener)
	return f
}

// onFakeTime runs a test against a server in memory, so that its timeouts are exact.
func onFakeTime(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		st := rpctest.NewStore(t)
		svc, _ := rpctest.Open(t, st, config.Config{Only: config.Segment}, nil)
		f := &fixture{server: New(svc), svc: svc, store: st}
		listener := bufconn.Listen(windowBytes)
		f.dialRaw = func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
		f.serve(t, listener)
		test(t, f)
	})
}

func (f *fixture) serve(t *testing.T, listener net.Listener) {
	t.Helper()
	rpctest.Serve(t, f.server, listener)
	f.addr = listener.Addr().String()
	f.conn = f.dial(t)
	f.IDServiceClient = firnpb.NewIDServiceClient(f.conn)
	var cancel context.CancelFunc
	f.ctx, cancel = context.WithTimeout(t.Context(), rpctest.Patience)
	t.Cleanup(cancel)
}

func (f *fixture) dial(t testing.TB, options ...grpc.DialOption) *grpc.ClientConn {
	t.Helper()
	options = append(options, grpc.WithContextDialer(f.dialRaw), grpc.WithTransportCredentials(insecure.NewCredentials()))
	conn, err := grpc.NewClient("passthrough:///"+f.addr, options...)
	rpctest.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func errorOf[T any](_ T, err error) error { return err }

func requireStatus(t *testing.T, err error, code codes.Code, words string) {
	t.Helper()
	if st := status.Convert(err); st.Code() != code || !strings.Contains(st.Message(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
