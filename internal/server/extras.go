package server

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/server/admin"
	"github.com/firn/firn/internal/server/httpapi"
	"github.com/firn/firn/internal/server/listing"
	"github.com/firn/firn/internal/server/metrics"
	"github.com/firn/firn/internal/server/service"
)

// extras are the parts of a server that watch and manage it, and issue nothing.
type extras struct {
	options *Options
	metrics metrics.Metrics
}

// newExtras wraps the stores in options, so it runs before the service opens.
func newExtras(options *Options) *extras {
	e := &extras{options: options}
	options.Stores = e.metrics.Watch(options.Stores)
	return e
}

func (e *extras) observer() service.Observer { return e.metrics.Observe }

// handler serves the HTTP paths that httpapi does not know, on the listener at the given address.
func (e *extras) handler(svc *service.Service, addr net.Addr) fasthttp.RequestHandler {
	cfg, version := e.options.Config, e.options.Version
	listings := listing.Listings{Keys: listing.NewCache(svc.Keys), Workers: listing.NewCache(svc.Workers)}
	scrape := e.metrics.Handler(metrics.Server{Service: svc, Listings: listings, Config: cfg, Version: version})
	manage := admin.Handler(admin.Options{
		Service: svc, Listings: listings, Config: cfg, Version: version, Logger: e.options.Logger,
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
