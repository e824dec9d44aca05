package metrics

import (
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/firn/firn/segment"
)

func TestOnlyTheFullestKeysHaveSeries(t *testing.T) {
	listed := make([]segment.Description, 1000)
	for i := range listed {
		listed[i] = segment.Description{
			KeyInfo: segment.KeyInfo{Name: fmt.Sprintf("key-%03d", i), Mark: int64(i + 1)}, Spec: segment.Spec{Max: 1000}, Fullness: float64(i) / 1000,
		}
	}
	listed[999].Retired = true
	held := []segment.Stats{{Name: "key-998", Fullness: 0.5}, {Name: "key-999", Fullness: 1}, {Name: "under a family's prefix", Fullness: 0.95}}
	collect := prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collectFullness(out, listed, held) })
	if n := testutil.CollectAndCount(collect, "firn_key_fullness_ratio"); n != maxLabelledKeys {
		t.Errorf("got %d series", n)
	}
	requireLines(t, collect, `firn_key_fullness_ratio{key="key-998"} 0.998`, `firn_key_until_max_ids{key="key-998"} 2`,
		`firn_key_fullness_ratio{key="key-900"} 0.9`, `firn_key_fullness_ratio{key="under a family's prefix"} 0.95`)
}
