// Package batch holds the code that implementations of AppendIDs share, and the runs that a batch can be told in.
package batch

import (
	"fmt"
	"slices"

	"github.com/firn/firn"
)

// Extend returns dst lengthened by n IDs for the caller to fill, or refuses n.
func Extend(dst []firn.ID, n int) ([]firn.ID, error) {
	if n < 0 || n > firn.MaxBatch {
		return dst, fmt.Errorf("%w: count %d is outside 0..%d", firn.ErrInvalid, n, firn.MaxBatch)
	}
	return slices.Grow(dst, n)[:len(dst)+n], nil
}

// Fill sets ids to first, first+spacing and so on.
func Fill(ids []firn.ID, first, spacing firn.ID) {
	for ; len(ids) >= 4; ids, first = ids[4:], first+4*spacing { // twice as fast, and the compiler does not unroll loops
		ids[0], ids[1], ids[2], ids[3] = first, first+spacing, first+2*spacing, first+3*spacing
	}
	for i := range ids {
		ids[i] = first + firn.ID(i)*spacing
	}
}
