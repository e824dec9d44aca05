package firn

import "context"

// MaxBatch is the most IDs that one call of [Source.AppendIDs] may ask for.
const MaxBatch = 10_000_000

// A Source hands out IDs that it, and every other Source of the same ID space,
// never hands out again. It promises no order. It is safe for concurrent use.
//
// The context bounds waiting: a Source that has an ID at hand may return it
// without looking at the context.
type Source interface {
	// NextID returns one ID.
	NextID(ctx context.Context) (ID, error)

	// AppendIDs appends n IDs, 0 to [MaxBatch], to dst. On error it returns dst unchanged.
	AppendIDs(ctx context.Context, dst []ID, n int) ([]ID, error)
}
