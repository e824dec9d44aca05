package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// bucketSeconds reach from an ID at hand to a request's longest wait.
var bucketSeconds = []float64{10e-6, 50e-6, 250e-6, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 5}

func newHistogram(name, help, label, value string) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + name, Help: help, ConstLabels: prometheus.Labels{label: value}, Buckets: bucketSeconds,
	})
}
