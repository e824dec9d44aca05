package mirroring

import (
	"fmt"
	"maps"
	"testing"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/store"
)

func TestCompareNamesEachDifferenceOnceInBoundedBatches(t *testing.T) {
	const count = 2 * batchSize
	var halves [2]store.Memory
	want, got := map[string]int{}, map[string]int{}
	for i := range count {
		name := fmt.Sprint("default/key/", i)
		plain := &store.Record{Name: name, Attrs: map[string]string{"a": "bc", "d": ""}}
		both := [][2]*store.Record{
			{plain, plain},
			{plain, nil},
			{nil, plain},
			{plain, {Name: name, Mark: 1, Attrs: plain.Attrs}},
			{plain, {Name: name, Attrs: map[string]string{"ab": "c", "d": ""}}},
			{plain, {Name: name, Attrs: map[string]string{"a": "", "d": "bc"}}},
		}[i%6]
		if both[0] != both[1] {
			want[name] = 1
		}
		for side, rec := range both {
			if rec == nil {
				continue
			}
			if _, err := halves[side].Put(t.Context(), *rec); err != nil {
				t.Fatal(err)
			}
		}
	}
	pair := NewPair(records.Store{Store: &halves[0]}, records.Store{Store: &halves[1]})
	total, err := pair.compare(t.Context(), "default", func(batch []string) error {
		if len(batch) > batchSize {
			t.Errorf("a batch has %d names", len(batch))
		}
		for _, name := range batch {
			got[name]++
		}
		return nil
	})
	if err != nil || total != count || !maps.Equal(got, want) {
		t.Errorf("%d of %d records differ, want %d of %d, once each: %v", len(got), total, len(want), count, err)
	}
}
