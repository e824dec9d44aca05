package batch

import (
	"context"

	"github.com/firn/firn"
)

// A Run is Count IDs: First, First+Stride and so on.
type Run struct {
	First  firn.ID
	Count  int
	Stride int64
}

// A RunSource takes 1 to n IDs of one tick, waiting for a tick if it must.
// It appends them to dst as runs, and returns how many IDs it took.
type RunSource func(ctx context.Context, dst []Run, n int) ([]Run, int, error)

// AppendRun appends a run that lies above the others, as part of the last one if it carries that on.
func AppendRun(runs []Run, next Run) []Run {
	if len(runs) == 0 {
		return append(runs, next)
	}
	last := &runs[len(runs)-1]
	gap := int64(next.First-last.First) - int64(last.Count-1)*last.Stride
	if last.Count > 1 && last.Stride != gap || next.Count > 1 && next.Stride != gap {
		return append(runs, next)
	}
	last.Count, last.Stride = last.Count+next.Count, gap
	return runs
}
