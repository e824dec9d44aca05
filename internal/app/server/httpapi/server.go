// Package httpapi serves the service over HTTP: the /v1 routes, the routes of
// the servers that Firn replaces, and health.
package httpapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/server/service"
)

const (
	maxHeaderBytes = 16 << 10 // the request line and all headers
	maxBodyBytes   = 16 << 10

	readTimeout  = 10 * time.Second // for a whole request, or a TLS handshake
	writeTimeout = 10 * time.Second // for a whole reply

	// idleTimeout outlasts the 60 s after which most load balancers drop a
	// connection, so that they never reuse one that Firn is closing.
	idleTimeout = 2 * time.Minute
)

// A Server serves HTTP.
type Server struct {
	svc    *service.Service
	extra  fasthttp.RequestHandler
	logger *slog.Logger
	http   *fasthttp.Server
}

// New returns a server for svc. Paths that it does not know go to extra, which
// may be nil and should end in [NotFound].
func New(svc *service.Service, extra fasthttp.RequestHandler, logger *slog.Logger) *Server {
	if extra == nil {
		extra = NotFound
	}
	s := &Server{svc: svc, extra: extra, logger: logger}
	s.http = &fasthttp.Server{
		Handler:      s.handle,
		ErrorHandler: refuseUnreadable,
		Logger:       slog.NewLogLogger(logger.Handler(), slog.LevelDebug),

		Concurrency:        math.MaxInt32, // the listener limits connections
		ReadBufferSize:     maxHeaderBytes,
		MaxRequestBodySize: maxBodyBytes,
		ReadTimeout:        readTimeout,
		WriteTimeout:       writeTimeout,
		IdleTimeout:        idleTimeout,

		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		LazyRequestTime:              true,
		NoDefaultServerHeader:        true,
		SecureErrorLogMessage:        true, // a request may hold a token
	}
	return s
}

// ShareBuffers takes a connection's 20 KiB of buffers from it between requests. That is for TLS,
// whose connections are large, and whose own buffer saves the second read that this costs.
func (s *Server) ShareBuffers() { s.http.ReduceMemoryUsage = true }

// Serve answers the listener's connections until Shutdown.
func (s *Server) Serve(listener net.Listener) error { return s.http.Serve(listener) }

// Shutdown stops accepting, and waits for the requests in progress until ctx ends.
func (s *Server) Shutdown(ctx context.Context) error { return s.http.ShutdownWithContext(ctx) }

// handle keeps a panic in one request from ending the process, which fasthttp does not.
func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("request panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			WriteError(ctx, errors.New("the server failed: see its log"))
		}
	}()
	setSpaceHeader(ctx, s.svc.Space())
	s.route(ctx)
	s.chargeBody(ctx)
}
