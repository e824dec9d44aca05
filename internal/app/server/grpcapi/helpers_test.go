package grpcapi

import (
	"context"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
)

type fixture struct {
	firnpb.IDServiceClient
	server *Server
	svc    *service.Service
	addr   string
	conn   *grpc.ClientConn
	ctx    context.Context
}

func start(t *testing.T, st *rpctest.Store, cfg config.Config, clientTimeout time.Duration) *fixture {
	t.Helper()
	svc, listener := rpctest.Open(t, st, cfg, nil)
	f := &fixture{server: newServer(svc, rpctest.Discard, clientTimeout), svc: svc, addr: listener.Addr().String()}
	rpctest.Serve(t, f.server, listener)
	f.conn = dial(t, f.addr)
	f.IDServiceClient = firnpb.NewIDServiceClient(f.conn)
	var cancel context.CancelFunc
	f.ctx, cancel = context.WithTimeout(t.Context(), rpctest.Patience)
	t.Cleanup(cancel)
	return f
}

func dial(t testing.TB, addr string, options ...grpc.DialOption) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient(addr, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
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
