package records

import "context"

// batchSize is how many items are held at a time.
const batchSize = 10_000

// A Walker calls visit for each of some items, and stops at the first error. It can be run again.
type Walker[T any] func(visit func(T) error) error

// InBatches gives work the items of a walk, some at a time, and returns how many there were. The
// Progress that work gets counts through all batches. A long walk is made twice, first for its total.
func InBatches[T any](walk Walker[T], progress Progress, work func(batch []T, progress Progress) error) (done int, _ error) {
	var (
		batch []T
		total int
	)
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		err := work(batch, func(stage string, inBatch, _ int) {
			if progress != nil {
				progress(stage, min(done+inBatch, total), total) // the second walk may find more
			}
		})
		done, batch = done+len(batch), batch[:0]
		return err
	}

	if progress != nil {
		err := walk(func(item T) error {
			if total++; total <= batchSize {
				batch = append(batch, item)
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	if progress == nil || total > batchSize {
		batch = batch[:0]
		err := walk(func(item T) error {
			if batch = append(batch, item); len(batch) < batchSize {
				return nil
			}
			return flush()
		})
		if err != nil {
			return done, err
		}
	}
	err := flush()
	return done, err
}

// Sweep is [Each] for the items of a walk, however many. It returns how many there were.
func Sweep[T any](ctx context.Context, walk Walker[T], stage string, progress Progress, work func(context.Context, T) error) (int, error) {
	return InBatches(walk, progress, func(batch []T, progress Progress) error { return Each(ctx, batch, stage, progress, work) })
}
