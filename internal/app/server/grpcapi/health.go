package grpcapi

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

// watchEvery is how soon a watcher hears that readiness has changed.
const watchEvery = 200 * time.Millisecond

// healthServer is the standard health service, which follows the service's readiness.
type healthServer struct {
	*health.Server
	svc *service.Service

	life    context.Context
	endLife context.CancelFunc

	mu        sync.Mutex
	published healthpb.HealthCheckResponse_ServingStatus
	watchers  int
	polling   bool
}

func newHealthServer(svc *service.Service) *healthServer {
	h := &healthServer{Server: health.NewServer(), svc: svc}
	h.life, h.endLife = context.WithCancel(context.Background())
	return h
}

func (h *healthServer) Check(ctx context.Context, req *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	h.refresh(0)
	return h.Server.Check(ctx, req)
}

func (h *healthServer) List(ctx context.Context, req *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	h.refresh(0)
	return h.Server.List(ctx, req)
}

// Watch ends at stop, or its clients would hold up a graceful shutdown for ever.
func (h *healthServer) Watch(req *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	h.refresh(+1)
	defer h.refresh(-1)
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	return h.Server.Watch(req, watchStream{stream, ctx})
}

type watchStream struct {
	healthpb.Health_WatchServer
	ctx context.Context
}

func (s watchStream) Context() context.Context { return s.ctx }

// refresh publishes the readiness and counts watchers in or out. It calls
// itself again only while someone watches, so an idle server has no timer.
func (h *healthServer) refresh(watchers int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	status := healthpb.HealthCheckResponse_SERVING
	if h.svc.Ready() != nil {
		status = healthpb.HealthCheckResponse_NOT_SERVING
	}
	// Setting a status wakes every watcher, even if it is the same.
	if status != h.published {
		h.published = status
		h.SetServingStatus("", status)
		h.SetServingStatus(firnpb.IDService_ServiceDesc.ServiceName, status)
	}
	if h.watchers += watchers; h.watchers > 0 && !h.polling {
		h.polling = true
		time.AfterFunc(watchEvery, h.poll)
	}
}

func (h *healthServer) poll() {
	h.mu.Lock()
	h.polling = false
	h.mu.Unlock()
	h.refresh(0)
}

func (h *healthServer) stop() {
	h.Shutdown()
	h.endLife()
}
