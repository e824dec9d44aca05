package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/stores"
)

var (
	lostWrites   = gauge("lost_writes", "1 from when any process finds that the store has lost writes, until a recovery.")
	storeRefused = gauge("store_refused", "1 if nothing may be reserved in the store, since the space has moved or is not there.")
	halfMirror   = gauge("half_mirror", "1 if the space is mirrored and this server writes to only one of its stores.")

	mirrorInSync   = gauge("mirror_in_sync", "1 if the last comparison left the two stores alike, and nothing has cast doubt on it since.")
	mirrorLosses   = counter("mirror_losses_total", "Times that one store was found to lack writes that the other has.", "store")
	mirrorRepaired = counter("mirror_repaired_records_total", "Records that this server has copied from one store to the other.")
)

// mirrorSides stand for --store and --mirror, whose addresses a scrape without a token should not learn.
var mirrorSides = [2]string{"main", "mirror"}

func collectHealth(out chan<- prometheus.Metric, health stores.Health) {
	lostWrites.send(out, oneIf(health.Loss.Cause != ""))
	storeRefused.send(out, oneIf(health.Refusal != nil))
	halfMirror.send(out, oneIf(health.HalfMirror))
	mirror := health.Mirror
	if mirror == nil {
		return
	}
	mirrorInSync.send(out, oneIf(mirror.InSync))
	mirrorRepaired.send(out, float64(mirror.Repaired))
	for side, losses := range mirror.Losses {
		mirrorLosses.send(out, float64(losses), mirrorSides[side])
	}
}
