package metrics

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/segment"
)

// maxLabelledKeys is how many keys get series of their own. The totals cover every key.
const maxLabelledKeys = 100

var (
	keysInUse   = gauge("keys_in_use", "Keys that this server has been asked for.")
	keysHalted  = gauge("keys_halted", "Keys that this server has found halted.")
	keysStarved = counter("keys_starved_total", "Calls that had to wait for the store, over all keys.")

	keyIssued    = counter("key_issued_total", "IDs of the key handed out.", "key")
	keyRemaining = gauge("key_remaining_ids", "IDs of the key that can be issued without the store.", "key")
	keyStarved   = counter("key_starved_total", "Calls for the key that had to wait for the store.", "key")
	keyHalted    = gauge("key_halted", "1 if the key is halted.", "key")
)

// keyStats lists the keys only while one is halted: that is how an idle key hears that it was advanced.
func (s Server) keyStats() []segment.Stats {
	stats := s.Service.KeyStats()
	if !slices.ContainsFunc(stats, func(key segment.Stats) bool { return key.Halted }) {
		return stats
	}
	s.Listings.Keys.Get(listingAge)
	return s.Service.KeyStats()
}

func collectKeys(out chan<- prometheus.Metric, keys []segment.Stats) {
	var ids, starved, halted float64
	for _, key := range keys {
		ids += float64(key.Issued)
		starved += float64(key.Starved)
		halted += oneIf(key.Halted)
	}
	issued.send(out, ids, string(config.Segment))
	keysInUse.send(out, float64(len(keys)))
	keysHalted.send(out, halted)
	keysStarved.send(out, starved)

	// Ranked by the count since the start, not by the rate, so that the chosen keys seldom change.
	slices.SortStableFunc(keys, func(a, b segment.Stats) int {
		return cmp.Or(cmp.Compare(oneIf(b.Halted), oneIf(a.Halted)), cmp.Compare(b.Issued, a.Issued))
	})
	for _, key := range keys[:min(len(keys), maxLabelledKeys)] {
		keyIssued.send(out, float64(key.Issued), key.Name)
		keyRemaining.send(out, float64(key.Remaining), key.Name)
		keyStarved.send(out, float64(key.Starved), key.Name)
		keyHalted.send(out, oneIf(key.Halted), key.Name)
	}
}
