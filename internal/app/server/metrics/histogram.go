package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// bounds reach from an ID at hand to a request's longest wait.
var bounds = [...]time.Duration{
	10 * time.Microsecond, 50 * time.Microsecond, 250 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 10 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, time.Second, 5 * time.Second,
}

// A histogram takes two atomic adds, where client_golang's takes three and a compare-and-swap loop.
type histogram struct {
	total   atomic.Int64 // nanoseconds
	buckets [len(bounds) + 1]atomic.Uint64
}

func (h *histogram) observe(took time.Duration) {
	i := 0
	for i < len(bounds) && took > bounds[i] {
		i++
	}
	h.buckets[i].Add(1)
	h.total.Add(int64(took))
}

func (h *histogram) metric(desc *prometheus.Desc, label string) prometheus.Metric {
	var count uint64
	cumulative := make(map[float64]uint64, len(bounds))
	for i, bound := range bounds {
		count += h.buckets[i].Load()
		cumulative[bound.Seconds()] = count
	}
	count += h.buckets[len(bounds)].Load()
	return prometheus.MustNewConstHistogram(desc, count, time.Duration(h.total.Load()).Seconds(), cumulative, label)
}
