package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/segment"
)

var (
	keyFullness = gauge("key_fullness_ratio", "The share of its IDs that a bounded key has reserved, or a dated key in the current period.", "key")
	keyUntilMax = gauge("key_until_max_ids", "How far a bounded key's next ID is from passing its max.", "key")
)

// collectFullness goes by the store's listing, so it covers keys that only other processes use.
// The held keys add those that a family's prefix hides from it. Both are in byte order.
func collectFullness(out chan<- prometheus.Metric, listed []segment.Description, held []segment.Stats) {
	var limited []segment.Description
	for _, key := range listed {
		if (key.Spec.Max != 0 || key.Spec.Period != "") && !key.Retired && !key.Spec.Family {
			limited = append(limited, key)
		}
	}
	for _, key := range held {
		_, isListed := slices.BinarySearchFunc(listed, key.Name, func(d segment.Description, name string) int { return strings.Compare(d.Name, name) })
		if key.Fullness > 0 && !isListed {
			limited = append(limited, segment.Description{KeyInfo: segment.KeyInfo{Name: key.Name}, Fullness: key.Fullness})
		}
	}
	slices.SortStableFunc(limited, func(a, b segment.Description) int { return cmp.Compare(b.Fullness, a.Fullness) })
	for _, key := range limited[:min(len(limited), maxLabelledKeys)] {
		keyFullness.send(out, key.Fullness, key.Name)
		if key.Spec.Max != 0 {
			keyUntilMax.send(out, float64(max(key.Spec.Max-max(key.Mark, int64(key.Next))+1, 0)), key.Name)
		}
	}
}
