package server

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/server/admin"
	"github.com/firn/firn/internal/app/server/httpapi"
	"github.com/firn/firn/internal/app/server/listing"
	"github.com/firn/firn/internal/app/server/metrics"
	"github.com/firn/firn/internal/app/server/service"
)

// management is the part of a server that issues nothing: the metrics, the dashboard and the admin routes.
type management struct {
	options Options
	metrics *metrics.Metrics
}

// newManagement starts to time the stores, so it runs before the service opens.
func newManagement(options Options) *management {
	m := &management{options: options, metrics: metrics.New()}
	m.metrics.Watch(options.Stores)
	return m
}

// handler serves the HTTP paths that httpapi does not know, on the listener at the given address.
func (m *management) handler(svc *service.Service, addr net.Addr) fasthttp.RequestHandler {
	cfg, version := m.options.Config, m.options.Version
	listings := listing.Listings{Keys: listing.NewCache(svc.Keys), Workers: listing.NewCache(svc.Workers)}
	scrape := m.metrics.Handler(metrics.Server{Service: svc, Listings: listings, Config: cfg, Version: version})
	manage := admin.Handler(admin.Options{
		Service: svc, Listings: listings, Config: cfg, Version: version, Logger: m.options.Logger,
		Loopback: addr.(*net.TCPAddr).IP.IsLoopback(),
	})
	return func(ctx *fasthttp.RequestCtx) {
		if string(ctx.URI().PathOriginal()) != "/metrics" {
			manage(ctx)
		} else if httpapi.Allow(ctx, fasthttp.MethodGet, fasthttp.MethodHead) {
			scrape(ctx)
		}
	}
}
