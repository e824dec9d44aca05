package presence

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn/internal/stored"
)

const (
	// maxRecords is how many servers of a namespace can leave a sign at a time.
	maxRecords = 1024

	// maxSilent is how many dead servers keep their records, so that a crash loop does not fill the store.
	maxSilent = 32
)

var errFull = fmt.Errorf("%d other servers leave signs of life in this namespace, and that is the limit", maxRecords)

// A claim is a server's search for a record. Records are never deleted, so it takes a new one last.
type claim struct {
	prefix    string
	attrs     map[string]string // that the server will write
	firstTime bool
	spread    int // it picks among this many, since servers that start together would all pick the same
}

// choose returns the record to write over, which may be absent.
func (c claim) choose(all []stored.Record, now time.Time) (stored.Record, error) {
	var predecessor, free, silent []stored.Record
	used := make(map[string]bool, len(all))
	slices.SortFunc(all, func(a, b stored.Record) int { return cmp.Compare(a.Number(seenAttr), b.Number(seenAttr)) })
	for _, rec := range all {
		used[rec.Name] = true
		switch age := ageOf(rec.Number(seenAttr), now); {
		case rec.Attrs[stored.Owner] == c.attrs[stored.Owner]:
			return rec, nil
		// Only once: clones of one machine have the same name and addresses, and would take it from each other for ever.
		case c.firstTime && isSameServer(rec.Attrs, c.attrs):
			predecessor = append(predecessor, rec)
		case State(rec.Attrs[stateAttr]) == Stopped || age > goneAfter:
			free = append(free, rec)
		case age > silentAfter:
			silent = append(silent, rec)
		}
	}
	var unused []stored.Record
	for n := 0; n < maxRecords && len(unused) < c.spread; n++ {
		if name := c.prefix + strconv.Itoa(n); !used[name] {
			unused = append(unused, stored.Record{Name: name})
		}
	}
	for _, candidates := range [][]stored.Record{predecessor, free, silent[:max(0, len(silent)-maxSilent)], unused, silent} {
		if len(candidates) > 0 {
			return candidates[rand.N(min(len(candidates), c.spread))], nil
		}
	}
	return stored.Record{}, errFull
}
