package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/server/service"
)

var requestErrors = counter("request_errors_total", "Requests that failed.", "protocol", "code")

type requestCounts struct {
	duration prometheus.Histogram
	errors   [service.Classes]atomic.Uint64
}

// Observe is a [service.Observer].
func (m *Metrics) Observe(protocol service.Protocol, took time.Duration, outcome service.Class) {
	counts := &m.requests[protocol]
	counts.duration.Observe(took.Seconds())
	if outcome != service.OK {
		counts.errors[outcome].Add(1)
	}
}

// collectRequests sends zeros too, or Prometheus would miss the first error of each kind.
func (m *Metrics) collectRequests(out chan<- prometheus.Metric) {
	for i := range m.requests {
		counts, protocol := &m.requests[i], service.Protocol(i).String()
		out <- counts.duration
		for class := service.OK + 1; int(class) < service.Classes; class++ {
			requestErrors.send(out, float64(counts.errors[class].Load()), protocol, class.String())
		}
	}
}
