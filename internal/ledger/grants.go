package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firn/firn/internal/stored"
)

// maxGrants is how many holders a key's record remembers.
const maxGrants = 32

// grants is where the last range of each of a key's recent holders ends.
//
// The mark alone cannot show a lost reservation once others have taken its range
// again, but the holder's grant is then missing. One grant for each holder is
// enough, since a holder finds its last one before it writes the next.
type grants struct {
	ends  map[string]int64 // by holder
	since int64            // every grant that ends above this is listed
}

// readGrants reads "HOLDER:END HOLDER:END". It passes over what it cannot read.
func readGrants(rec stored.Record) grants {
	g := grants{ends: map[string]int64{}, since: rec.Number(stored.Since)}
	for grant := range strings.FieldsSeq(rec.Attrs[stored.Grants]) {
		holder, text, _ := strings.Cut(grant, ":")
		if end, err := strconv.ParseInt(text, 10, 64); err == nil {
			g.ends[holder] = end
		}
	}
	return g
}

// lacks reports whether the record cannot stem from the write that granted holder a range up to end.
func (g grants) lacks(holder string, end int64) bool { return end > g.since && g.ends[holder] < end }

// noteGrant lists a holder's grant in rec, and forgets the oldest if there are too many.
func noteGrant(rec stored.Record, holder string, end int64) {
	g := readGrants(rec)
	g.ends[holder] = max(g.ends[holder], end)
	holders := slices.SortedFunc(maps.Keys(g.ends), func(a, b string) int {
		return cmp.Or(cmp.Compare(g.ends[a], g.ends[b]), strings.Compare(a, b))
	})
	if excess := len(holders) - maxGrants; excess > 0 {
		g.since = max(g.since, g.ends[holders[excess-1]])
		rec.Attrs[stored.Since] = strconv.FormatInt(g.since, 10)
	}
	var listed []string
	for _, holder := range holders {
		if end := g.ends[holder]; end > g.since {
			listed = append(listed, holder+":"+strconv.FormatInt(end, 10))
		}
	}
	rec.Attrs[stored.Grants] = strings.Join(listed, " ")
}

// recall tells holders to drop every range below the mark, since it may have been granted twice.
func recall(rec stored.Record) {
	mark := strconv.FormatInt(rec.Mark, 10)
	rec.Attrs[stored.Recalled], rec.Attrs[stored.Since] = mark, mark
	delete(rec.Attrs, stored.Grants)
	delete(rec.Attrs, stored.Halted)
}
