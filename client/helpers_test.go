package client_test

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/grpcapi"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

type server struct {
	*service.Service
	grpc     *grpcapi.Server
	listener net.Listener
	addr     string
	worker   int64
}

func startServer(t testing.TB, st store.Store, cfg config.Config) server {
	t.Helper()
	svc, listener := rpctest.Open(t, st, cfg, nil)
	return serve(t, svc, listener)
}

// replace ends the server, and starts one on st at its address. The port is never free in between.
func (s server) replace(t testing.TB, st store.Store, cfg config.Config) server {
	t.Helper()
	socket, err := s.listener.(*net.TCPListener).File()
	rpctest.Must(t, err)
	defer socket.Close()
	listener, err := net.FileListener(socket)
	rpctest.Must(t, err)
	rpctest.Must(t, s.grpc.Shutdown(t.Context()))
	svc, _ := rpctest.Open(t, st, cfg, nil)
	return serve(t, svc, listener)
}

func serve(t testing.TB, svc *service.Service, listener net.Listener) server {
	s := server{Service: svc, grpc: grpcapi.New(svc), listener: listener, addr: listener.Addr().String()}
	if stats, ok := svc.SnowflakeStats(); ok {
		s.worker = stats.Workers[0]
	}
	rpctest.Serve(t, s.grpc, listener)
	return s
}

func connect(t testing.TB, addresses []string, opts ...client.Option) *client.Client {
	t.Helper()
	c, err := client.New(addresses, append([]client.Option{client.WithLogger(rpctest.Discard)}, opts...)...)
	rpctest.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// awaitTurns waits until the client calls these servers in turn, and no other. No call may fail.
func awaitTurns(t *testing.T, c *client.Client, servers ...server) {
	t.Helper()
	const turns = 5
	rpctest.Eventually(t, "calls go to the servers in turn", func() bool {
		calls := make(map[int64]int)
		for range turns * len(servers) {
			id, err := c.NextID(t.Context())
			rpctest.Must(t, err)
			calls[snowflake.DefaultLayout().Decode(uint64(id)).Worker]++
		}
		for _, s := range servers {
			if calls[s.worker] != turns {
				return false
			}
		}
		return true
	})
}

func requireError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q with %q", err, kind, words)
	}
}

func nextError(t *testing.T, source firn.Source) error {
	_, err := source.NextID(t.Context())
	return err
}
