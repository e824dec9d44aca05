package records

import (
	"errors"
	"testing"
)

func upTo(count int) Walker[int] {
	return func(visit func(int) error) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = visit(i)
		}
		return err
	}
}

func TestBatchesAreBoundedAndShareOneProgress(t *testing.T) {
	for _, count := range []int{0, 1, batchSize, batchSize + 1, 3 * batchSize} {
		heard := 0
		listen := func(_ string, done, total int) {
			if heard++; done != heard || total != count {
				t.Fatalf("report %d of %d says %d of %d", heard, count, done, total)
			}
		}
		for _, progress := range []Progress{nil, listen} {
			next := 0
			done, err := InBatches(upTo(count), progress, func(batch []int, progress Progress) error {
				for i, item := range batch {
					if item != next || i >= batchSize {
						t.Fatalf("item %d is %d, in place %d", next, item, i)
					}
					next++
					progress("", i+1, len(batch))
				}
				return nil
			})
			if done != count || next != count || err != nil {
				t.Errorf("did %d and counted %d of %d: %v", next, done, count, err)
			}
		}
		if heard != count {
			t.Errorf("heard of %d of %d", heard, count)
		}
	}
}

func TestFailedBatchIsTheLast(t *testing.T) {
	batches := 0
	_, err := InBatches(upTo(3*batchSize), nil, func([]int, Progress) error {
		batches++
		return errors.ErrUnsupported
	})
	if !errors.Is(err, errors.ErrUnsupported) || batches != 1 {
		t.Errorf("after %d batches: %v", batches, err)
	}
}
