package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

var (
	tickWaits  = counter("tick_waits_total", "Times that a caller waited for the next tick.")
	clockJumps = counter("clock_steps_total", "Jumps of the wall clock, either way.")
	clockLead  = gauge("clock_lead_seconds", "How far the time in new IDs is ahead of the wall clock.")
	clockAlarm = gauge("clock_alarm", "1 if the wall clock has jumped and nothing has confirmed that yet.")
	ceiling    = gauge("ceiling_remaining_seconds", "How long snowflake IDs last if the store goes away now.")
	renewals   = counter("lease_renewals_total", "Acknowledged renewals, counted for each worker.")
	leasesLost = counter("leases_lost_total", "Workers found taken over or rolled back.")
	width      = gauge("width", "Worker numbers that this server holds.")
	workers    = gauge("workers", "Worker numbers in the range that this server leases from.", "state")
	layoutEnd  = gauge("layout_remaining_seconds", "Time until the layout has no more IDs.")
)

// pinnedState is a number that nobody holds, but that leasing skips.
const pinnedState lease.State = "pinned"

func collectSnowflake(out chan<- prometheus.Metric, stats lease.Stats, layout snowflake.Layout) {
	issued.send(out, float64(stats.Issued), string(config.Snowflake))
	tickWaits.send(out, float64(stats.TickWaits))
	clockJumps.send(out, float64(stats.ClockSteps))
	clockLead.send(out, stats.ClockLead.Seconds())
	clockAlarm.send(out, oneIf(stats.ClockAlarm))
	ceiling.send(out, stats.Runway.Seconds())
	renewals.send(out, float64(stats.Renewals))
	leasesLost.send(out, float64(stats.LeasesLost))
	width.send(out, float64(len(stats.Workers)))
	// Not a Duration, which ends at 292 years.
	layoutEnd.send(out, float64(layout.End().Unix()-time.Now().Unix()))
}

func collectWorkers(out chan<- prometheus.Metric, registry lease.Registry, cfg *config.Config, bound *config.WorkerRange) {
	for state, count := range countWorkers(registry, cfg, bound) {
		workers.send(out, float64(count), string(state))
	}
}

// countWorkers looks only at the server's own range, which can be full while the layout has room.
// The range to which the space is bound, if any, narrows that of the settings.
func countWorkers(registry lease.Registry, cfg *config.Config, bound *config.WorkerRange) map[lease.State]int64 {
	lo, hi := int64(0), registry.Layout.Workers()-1
	if cfg.Region != nil {
		perRegion := registry.Layout.Workers() / registry.Layout.Regions()
		lo, hi = *cfg.Region*perRegion, (*cfg.Region+1)*perRegion-1
	}
	for _, limit := range []*config.WorkerRange{cfg.Workers, bound} {
		if limit != nil {
			lo, hi = max(lo, limit.Lo), min(hi, limit.Hi)
		}
	}
	counts := map[lease.State]int64{lease.Free: max(hi-lo+1, 0), lease.Held: 0, lease.CoolingDown: 0, lease.Aside: 0, pinnedState: 0}
	for _, w := range registry.Workers {
		if w.Number < lo || w.Number > hi {
			continue
		}
		if w.State == lease.Free && w.Pinned {
			w.State = pinnedState
		}
		counts[lease.Free]--
		counts[w.State]++
	}
	return counts
}
