package batch

import (
	"context"
	"slices"
	"time"

	"github.com/firn/firn"
)

// A Run is Count IDs: First, First+Stride and so on.
type Run struct {
	First  firn.ID
	Count  int
	Stride int64
}

// A RunSource takes IDs from the present tick. It leaves waiting for the next one to its
// caller, who can then choose whom to serve. The context bounds a wait for the store.
type RunSource interface {
	// TryOne returns an ID, or 0 if the tick is full.
	TryOne(ctx context.Context) (firn.ID, error)

	// TryRuns appends up to n IDs to dst, but not the tick's last leave.
	TryRuns(ctx context.Context, dst []Run, n, leave int) (Taken, error)
}

// Taken is the outcome of [RunSource.TryRuns].
type Taken struct {
	Runs  []Run
	Count int           // of the IDs that were added
	Wait  time.Duration // until the next tick, if this one had none to give
}

// AppendIDs appends the IDs of the runs.
func AppendIDs(dst []firn.ID, runs []Run) []firn.ID {
	dst = slices.Grow(dst, Count(runs))
	for _, r := range runs {
		dst = dst[:len(dst)+r.Count]
		Fill(dst[len(dst)-r.Count:], r.First, firn.ID(r.Stride))
	}
	return dst
}

// Count returns how many IDs the runs hold.
func Count(runs []Run) (n int) {
	for _, r := range runs {
		n += r.Count
	}
	return n
}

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
