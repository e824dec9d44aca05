package server

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/presence"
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
	signer  *presence.Signer // set before any handler is made
}

// newManagement starts to time the stores, so it runs before the service opens.
func newManagement(options Options) *management {
	m := &management{options: options, metrics: metrics.New()}
	m.metrics.Watch(options.Stores)
	return m
}

// startSigning makes the server known to the dashboards of the others.
func (m *management) startSigning(svc *service.Service, listeners listeners) *presence.Signer {
	cfg := m.options.Config
	sign := presence.Sign{Version: m.options.Version, Only: string(cfg.Only), GRPC: listeners.advertised(cfg.Advertise)}
	for _, l := range listeners {
		if l.id == service.HTTP {
			sign.HTTP = httpURL(cfg, l.dialAddr(hostName()))
		}
	}
	m.signer = presence.Start(m.options.Stores.SignPlaces(), cfg.Namespace, m.options.Logger, func() presence.Sign {
		sign.Ready, sign.Trouble = svc.Ready() == nil, admin.Trouble(svc)
		return sign
	})
	return m.signer
}

// handler serves the HTTP paths that httpapi does not know, on the listener at the given address.
func (m *management) handler(svc *service.Service, addr net.Addr) fasthttp.RequestHandler {
	cfg, version := m.options.Config, m.options.Version
	listings := listing.Listings{Keys: listing.NewCache(svc.Keys), Workers: listing.NewCache(svc.Workers)}
	if places := m.options.Stores.SignPlaces(); len(places) > 0 {
		reader := presence.NewReader(places, cfg.Namespace)
		listings.Servers = listing.NewCache(func() (presence.Census, error) { return reader.Read(svc.Deadline()) })
	}
	scrape := m.metrics.Handler(metrics.Server{Service: svc, Listings: listings, Signer: m.signer, Config: cfg, Version: version})
	manage := admin.Handler(admin.Options{
		Service: svc, Listings: listings, Config: cfg, Version: version, Logger: m.options.Logger,
		Stores: m.options.Stores, Signer: m.signer, Loopback: addr.(*net.TCPAddr).IP.IsLoopback(),
	})
	return func(ctx *fasthttp.RequestCtx) {
		if string(ctx.URI().PathOriginal()) != "/metrics" {
			manage(ctx)
		} else if httpapi.Allow(ctx, fasthttp.MethodGet, fasthttp.MethodHead) {
			scrape(ctx)
		}
	}
}
