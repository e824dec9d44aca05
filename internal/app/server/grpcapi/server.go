// Package grpcapi serves the service over gRPC, with standard health and reflection.
package grpcapi

import (
	"bytes"
	"context"
	"net"
	"runtime"
	"strings"
	"time"

	"golang.org/x/net/http2"
	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/tap"

	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

const (
	maxRequestBytes = 4 << 10
	maxHeaderBytes  = 16 << 10
	maxStreams      = 256 // on one connection

	// A connection with no call is closed after idleTimeout, and a silent one
	// with calls is pinged after pingAfter. Clients may ping every minClientPing.
	idleTimeout   = 10 * time.Minute
	pingAfter     = time.Minute
	pingTimeout   = 20 * time.Second
	minClientPing = 5 * time.Second

	// windowBytes is HTTP/2's smallest. Fixing it spares the pings by which
	// grpc-go sizes its windows, and bounds what a client can send ahead.
	windowBytes = 64 << 10

	// These hold some 20 requests and 100 small replies. grpc-go's 32 KiB each would be 320 MB for 5,000 connections.
	readBufferBytes  = 1 << 10
	writeBufferBytes = 8 << 10
)

// clientTimeout is how long a client has to shake hands, to get a call through,
// and to take a large reply.
const clientTimeout = 2 * service.MaxWait

// A Server serves gRPC on one listener.
type Server struct {
	grpc      *grpc.Server
	health    *healthServer
	turnstile *turnstile
}

// New returns a server that is not listening yet. It must be shut down.
func New(svc *service.Service) *Server {
	return newServer(svc, clientTimeout)
}

func newServer(svc *service.Service, clientTimeout time.Duration) *Server {
	s := &Server{health: newHealthServer(svc), turnstile: newTurnstile()}
	s.grpc = grpc.NewServer(
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.ReadBufferSize(readBufferBytes),
		grpc.WriteBufferSize(writeBufferBytes),
		grpc.ConnectionTimeout(clientTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: idleTimeout, Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minClientPing, PermitWithoutStream: true}),
		grpc.InTapHandle(beginCall(s.turnstile, clientTimeout)),
		// Standing goroutines keep their grown stacks. When all are busy grpc-go starts more.
		grpc.NumStreamWorkers(uint32(8*runtime.GOMAXPROCS(0))),
		grpc.Creds(newConnectionTracker(svc, s.turnstile, clientTimeout)),
		grpc.ForceServerCodecV2(newReplyCodec()),
	)
	s.grpc.RegisterService(withSending(firnpb.IDService_ServiceDesc, s.turnstile, interceptIssuing(svc)), &idServer{svc: svc})
	healthpb.RegisterHealthServer(s.grpc, s.health)
	reflection.Register(s.grpc)
	return s
}

// beginCall counts a call before it has a goroutine. It also gives it a deadline, or a client could
// open one and never send its request. Health watches and reflection last as long as the client likes.
func beginCall(turnstile *turnstile, limit time.Duration) tap.ServerInHandle {
	return func(ctx context.Context, info *tap.Info) (context.Context, error) {
		if !strings.HasPrefix(info.FullMethodName, "/firn.") {
			return ctx, nil
		}
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > limit {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, limit)
			_ = cancel // the parent is cancelled when the call ends
		}
		return &call{Context: ctx, started: turnstile.enterUntil(ctx)}, nil
	}
}

// Serve returns once Shutdown has closed the listener, or when it fails.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Shutdown sends clients elsewhere and waits for the calls in progress, until ctx ends.
func (s *Server) Shutdown(ctx context.Context) error {
	s.health.stop()
	stopped := make(chan struct{})
	go func() {
		s.grpc.GracefulStop()
		close(stopped)
	}()
	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		// Stop waits for unfinished handshakes, and the caller should not.
		go s.grpc.Stop()
		return ctx.Err()
	}
}

// Refusal returns what a connection past the limit is sent.
func Refusal() []byte {
	var frames bytes.Buffer
	framer := http2.NewFramer(&frames, nil)
	// Writes to a buffer cannot fail.
	_ = framer.WriteSettings()
	_ = framer.WriteGoAway(0, http2.ErrCodeRefusedStream, []byte("too many connections: see --max-connections"))
	return frames.Bytes()
}
