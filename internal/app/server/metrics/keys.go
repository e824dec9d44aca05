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
	keysInUse   = gauge("keys_in_use", "Keys that this server has been asked for, and still holds.")
	keysHalted  = gauge("keys_halted", "Keys that this server has found halted.")
	keysStarved = counter("keys_starved_total", "Calls that had to wait for the store, over all keys.")

	keyIssued    = counter("key_issued_total", "IDs of the key handed out.", "key")
	keyRemaining = gauge("key_remaining_ids", "IDs of the key that can be issued without the store.", "key")
	keyStarved   = counter("key_starved_total", "Calls for the key that had to wait for the store.", "key")
	keyHalted    = gauge("key_halted", "1 if the key is halted.", "key")

	familyKeysInUse  = gauge("family_keys_in_use", "Keys of the family that this server holds.", "family")
	familyKeysHalted = gauge("family_keys_halted", "Keys of the family that this server has found halted.", "family")
	familyIssued     = counter("family_issued_total", "IDs of the family's keys handed out.", "family")
	familyStarved    = counter("family_starved_total", "Calls for the family's keys that had to wait for the store.", "family")
	familyFullness   = gauge("family_fullness_ratio", "The highest fullness among the family's keys that this server holds.", "family")
)

func collectKeys(out chan<- prometheus.Metric, summary segment.Summary) {
	held, halted := float64(len(summary.Keys)), 0.0
	for _, key := range summary.Keys {
		halted += oneIf(key.Halted)
	}
	for _, f := range summary.Families {
		held += float64(f.Held)
		halted += float64(f.Halted)
		familyKeysInUse.send(out, float64(f.Held), f.Prefix)
		familyKeysHalted.send(out, float64(f.Halted), f.Prefix)
		familyIssued.send(out, float64(f.Issued), f.Prefix)
		familyStarved.send(out, float64(f.Starved), f.Prefix)
		familyFullness.send(out, f.Fullness, f.Prefix)
	}
	issued.send(out, float64(summary.Issued), string(config.Segment))
	keysInUse.send(out, held)
	keysHalted.send(out, halted)
	keysStarved.send(out, float64(summary.Starved))

	// Ranked by the count since the start, not by the rate, so that the chosen keys seldom change.
	keys := slices.SortedStableFunc(slices.Values(summary.Keys), func(a, b segment.Stats) int {
		return cmp.Or(cmp.Compare(oneIf(b.Halted), oneIf(a.Halted)), cmp.Compare(b.Issued, a.Issued))
	})
	for _, key := range keys[:min(len(keys), maxLabelledKeys)] {
		keyIssued.send(out, float64(key.Issued), key.Name)
		keyStarved.send(out, float64(key.Starved), key.Name)
		keyHalted.send(out, oneIf(key.Halted), key.Name)
		if !key.Ordered { // which holds no IDs, and so would always seem dry
			keyRemaining.send(out, float64(key.Remaining), key.Name)
		}
	}
}
