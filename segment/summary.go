package segment

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/internal/ledger"
)

// refusalLife is how long a dated key counts as full after it has refused a caller.
const refusalLife = time.Minute

// A Summary holds one process's figures in a size that does not grow with its families.
type Summary struct {
	// Issued and Starved count over all keys, also those that are no longer held, and never fall.
	Issued, Starved uint64

	// Keys are the held keys that no family created, in byte order of their names.
	Keys []Stats

	// Families stand for the other keys, in byte order of their prefixes.
	Families []FamilyStats
}

// FamilyStats sums one process's figures for the keys that a family created.
type FamilyStats struct {
	Prefix string

	// Issued and Starved also count keys that are no longer held, and never fall.
	Issued, Starved uint64

	// Rate is IDs a second, as in [Stats].
	Rate float64

	// Held counts the keys in memory, and Halted those of them that are halted.
	Held, Halted int

	// Fullest is the held key with the highest Fullness, or "" if that is 0 for all of them.
	Fullest  string
	Fullness float64
}

// Summary is [Allocator.Stats] with the keys of each family summed. It does not call the store.
func (a *Allocator) Summary() Summary {
	keys, sums := a.held.census()
	var summary Summary
	for _, k := range keys {
		stats := k.Stats()
		if stats.Fullness > 0 && k.fullnessIsPast() {
			stats.Fullness = 0
		}
		if sums.add(k.family, stats); k.family == "" {
			summary.Keys = append(summary.Keys, stats)
		}
	}
	slices.SortFunc(summary.Keys, func(x, y Stats) int { return strings.Compare(x.Name, y.Name) })
	for _, prefix := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[prefix]
		summary.Issued += sum.Issued
		summary.Starved += sum.Starved
		if sum.Prefix = prefix; prefix != "" {
			summary.Families = append(summary.Families, sum)
		}
	}
	return summary
}

// fullnessIsPast reports a key that is retired, or idle since an earlier period. It may not be checked again for hours.
func (k *Key) fullnessIsPast() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	periodIsOver := k.kind.Load().Period != "" && (k.shelf == nil || ledger.Passed(k.shelf.until, now))
	return errors.Is(k.lastError, ledger.ErrRetired) || periodIsOver && now.Sub(k.retryAt) > refusalLife
}

// familySums are by prefix. Keys of no family are under "".
type familySums map[string]FamilyStats

func (s familySums) add(prefix string, key Stats) {
	sum := s[prefix]
	sum.Issued += key.Issued
	sum.Starved += key.Starved
	sum.Rate += key.Rate
	if sum.Held++; key.Halted {
		sum.Halted++
	}
	if key.Fullness > sum.Fullness {
		sum.Fullest, sum.Fullness = key.Name, key.Fullness
	}
	s[prefix] = sum
}

// census returns the held keys, and the counts of all others.
func (r *roster) census() ([]*Key, familySums) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sums := make(familySums, len(r.dropped))
	maps.Copy(sums, r.dropped)
	return r.keys, sums
}

// keepCounts remembers the counts of a key that is evicted. The caller holds r.mu.
func (r *roster) keepCounts(k *Key) {
	if r.dropped == nil {
		r.dropped = familySums{}
	}
	stats, sum := k.Stats(), r.dropped[k.family]
	r.dropped[k.family] = FamilyStats{Issued: sum.Issued + stats.Issued, Starved: sum.Starved + stats.Starved}
}

// returnCounts undoes keepCounts for a key that comes back, and so counts for itself again. The caller holds r.mu.
func (r *roster) returnCounts(k *Key) {
	if r.evicted[k.name].Value() != k {
		return
	}
	stats, sum := k.Stats(), r.dropped[k.family]
	r.dropped[k.family] = FamilyStats{Issued: sum.Issued - stats.Issued, Starved: sum.Starved - stats.Starved}
}
