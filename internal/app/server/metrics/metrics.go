// Package metrics serves a server's figures to Prometheus. Requests and store
// calls are counted as they end; all else is read from the stats at a scrape.
package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/presence"
	"github.com/firn/firn/internal/app/server/listing"
	"github.com/firn/firn/internal/app/server/reload"
	"github.com/firn/firn/internal/app/server/service"
)

const (
	prefix = "firn_"

	maxScrapes = 8 // at once

	// listingAge is long because every server of a cluster lists every worker and key.
	listingAge = time.Minute
)

var (
	buildInfo = gauge("build_info", "Always 1; the labels describe the server.", "version", "id_namespace", "space")
	ready     = gauge("ready", "1 if /readyz succeeds.")
	issued    = counter("ids_issued_total", "IDs handed out.", "kind")
)

// Metrics counts what has no stats of its own.
type Metrics struct {
	Secrets *reload.Secrets // may be nil

	requests [service.Protocols]requestCounts
	calls    [operations]callCounts
}

// New returns Metrics that have counted nothing.
func New() *Metrics {
	m := new(Metrics)
	for i := range m.requests {
		m.requests[i].duration = newHistogram("request_duration_seconds", "Time to answer a request, failed or not.",
			"protocol", service.Protocol(i).String())
	}
	for i, name := range operationNames {
		m.calls[i].duration = newHistogram("store_duration_seconds", "Time of a call to the store, failed or not.", "operation", name)
	}
	return m
}

// A Server is what a scrape reads.
type Server struct {
	Service  *service.Service
	Listings listing.Listings
	Signer   *presence.Signer
	Config   *config.Config
	Version  string
}

// Handler answers scrapes.
func (m *Metrics) Handler(server Server) fasthttp.RequestHandler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{m, server},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return fasthttpadaptor.NewFastHTTPHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
}

type collector struct {
	metrics *Metrics
	server  Server
}

// Describe names nothing, since which metrics exist depends on the server's settings.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	server := c.server
	buildInfo.send(out, 1, server.Version, server.Config.Namespace, server.Service.Space())
	ready.send(out, oneIf(server.Service.Ready() == nil))
	health := server.Service.Health()
	collectHealth(out, health)
	var cluster sync.WaitGroup // beside the other listings, so that an outage makes a scrape no longer
	defer cluster.Wait()
	cluster.Go(func() { collectServers(out, server) })
	if stats, on := server.Service.SnowflakeStats(); on {
		collectSnowflake(out, stats, server.Service.Layout())
		if registry := server.Listings.Workers.Get(listingAge); !registry.At.IsZero() {
			collectWorkers(out, registry.Value, server.Config, health.Workers)
		}
	}
	if server.Config.Issues(config.Segment) {
		// The listing comes first, since it is how an idle key hears that its halt is over.
		listed := server.Listings.Keys.Get(listingAge).Value
		summary := server.Service.KeySummary()
		collectKeys(out, summary)
		collectFullness(out, listed, summary.Keys)
	}
	c.metrics.collectRequests(out)
	collectOverload(out, server.Service.Overload())
	c.metrics.collectCalls(out)
	collectTokens(out, server.Service)
	collectSecrets(out, c.metrics.Secrets)
}

// A family is a counter or a gauge, with any labels.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

func gauge(name, help string, labels ...string) family {
	return family{describe(name, help, labels...), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{describe(name, help, labels...), prometheus.CounterValue}
}

// send leaves out a series whose label is not UTF-8, as a key in another system's table may be.
func (f family) send(out chan<- prometheus.Metric, value float64, labels ...string) {
	if metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...); err == nil {
		out <- metric
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
