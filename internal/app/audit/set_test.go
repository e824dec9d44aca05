package audit

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

func setOf(t *testing.T, ids ...uint64) *Set {
	t.Helper()
	var s Set
	for _, id := range ids {
		if err := s.Add(id); err != nil {
			t.Fatal(err)
		}
	}
	return &s
}

func TestCountsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, chunkIDs, 2*chunkIDs + 1} {
		ids, want := make([]uint64, n), map[uint64]int64{}
		for i := range ids {
			ids[i] = random.Uint64N(1<<17) << 47
			want[ids[i]]++
		}
		got := map[uint64]int64{}
		var previous uint64
		for id, count := range setOf(t, ids...).counts() {
			if len(got) > 0 && id <= previous {
				t.Fatalf("%d follows %d", id, previous)
			}
			got[id], previous = count, id
		}
		if !maps.Equal(got, want) {
			t.Errorf("the counts of %d IDs differ from a map's", n)
		}
	}
}

func TestAllocatesEightBytesAnID(t *testing.T) {
	const n = 3 * chunkIDs
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var s Set
	for id := range uint64(n) {
		if err := s.Add(id); err != nil {
			t.Fatal(err)
		}
	}
	for range s.counts() {
		continue
	}
	runtime.ReadMemStats(&after)
	if perID := float64(after.TotalAlloc-before.TotalAlloc) / n; perID > 8.1 {
		t.Errorf("allocated %.2f bytes an ID", perID)
	}
}

func TestFullSet(t *testing.T) {
	s := Set{count: MaxIDs}
	if err := s.Add(1); err == nil || !strings.Contains(err.Error(), "1000000000") {
		t.Errorf("error = %v", err)
	}
}
