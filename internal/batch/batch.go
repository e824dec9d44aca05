// Package batch holds what every firn.Source does at the start of AppendIDs.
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
