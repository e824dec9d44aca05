package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/presence"
)

var (
	servers     = gauge("servers", "Servers of the space, by their last sign of life.", "state")
	signFailing = gauge("sign_of_life_failing", "1 if this server could not write its latest sign of life.")
)

// collectServers leaves out the counts of a listing that has failed, since old ones would hide a death.
func collectServers(out chan<- prometheus.Metric, server Server) {
	if server.Listings.Servers == nil {
		return
	}
	signFailing.send(out, oneIf(server.Signer.Err() != nil))
	census := server.Listings.Servers.Get(listingAge)
	if census.Err != nil {
		return
	}
	counts := map[presence.State]float64{}
	for _, s := range census.Value.Servers {
		counts[s.State] += oneIf(s.Signs())
	}
	for _, state := range []presence.State{presence.Ready, presence.Degraded, presence.NotReady, presence.Silent} {
		servers.send(out, counts[state], string(state))
	}
}
