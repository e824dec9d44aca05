package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/server/service"
)

var (
	overloadRefusals = counter("overload_refusals_total", "Requests refused because this ran short.", "short_of")
	droppedClients   = counter("overload_dropped_clients_total", "Connections closed because they did not read their replies.")
	replyBytes       = gauge("reply_bytes", "Memory of the replies that clients have not read yet.")
)

func collectOverload(out chan<- prometheus.Metric, overload service.Overload) {
	overloadRefusals.send(out, float64(overload.RefusedForIDs), "ids")
	overloadRefusals.send(out, float64(overload.Memory.Refused), "memory")
	droppedClients.send(out, float64(overload.Memory.Dropped))
	replyBytes.send(out, float64(overload.Memory.Bytes))
}
