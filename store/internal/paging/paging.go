// Package paging cuts pages for the stores that cannot read their records in order.
package paging

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/firn/firn"
)

// maxLimit is more than any store returns in one call, and small enough to count with.
const maxLimit = 1 << 29

// Limit returns how many records a page may have, if the caller asks for so many.
func Limit(asked int) (int, error) {
	if asked < 1 {
		return 0, fmt.Errorf("%w: the limit of a page is %d; it must be 1 or more", firn.ErrInvalid, asked)
	}
	return min(asked, maxLimit), nil
}

// Cut returns the values of the lowest names that are wanted, in order, and the name that
// follows them. Names may come in any order, and twice. It holds at most two pages of them.
func Cut[T any](all iter.Seq2[string, T], wants func(name string) bool, limit int) (page []T, next string, err error) {
	if limit, err = Limit(limit); err != nil {
		return nil, "", err
	}
	lowest := map[string]T{}
	trim := func() []string {
		sorted := slices.Sorted(maps.Keys(lowest))
		for len(sorted) > limit {
			next, sorted = sorted[len(sorted)-1], sorted[:len(sorted)-1]
			delete(lowest, next)
		}
		return sorted
	}
	for name, value := range all {
		if (next == "" || name < next) && wants(name) {
			if lowest[name] = value; len(lowest) > 2*limit {
				trim()
			}
		}
	}
	for _, name := range trim() {
		page = append(page, lowest[name])
	}
	return page, next, nil
}
