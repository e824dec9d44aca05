package mirroring

import (
	"context"
	"fmt"
	"hash/maphash"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

// batchSize is how many names of differing records are held at a time.
const batchSize = 20_000

// compare gives repair the names of the records that differ between the stores, in
// batches, and returns how many records the namespace has. It keeps two hashes for
// each record. They have a new seed each time, so no collision hides a record twice.
func (p Pair) compare(ctx context.Context, namespace string, repair func(batch []string) error) (int, error) {
	const settled = 0 // in place of a digest: the record is alike in both stores, or has been put in a batch
	var (
		seed    = maphash.MakeSeed()
		digests = map[uint64]uint64{} // of the first store's copies, by the hash of the name
		unmet   int                   // digests that are not settled
		batch   []string
	)
	settle := func(name string, differs bool) error {
		key := maphash.String(seed, name)
		if digests[key] != settled {
			unmet--
		}
		if digests[key] = settled; differs {
			batch = append(batch, name)
		}
		if len(batch) < batchSize {
			return nil
		}
		full := batch
		batch = nil
		return repair(full)
	}

	err := p.walk(ctx, 0, namespace, func(rec stored.Record) error {
		digests[maphash.String(seed, rec.Name)] = digest(seed, rec)
		return nil
	})
	if unmet = len(digests); err == nil {
		err = p.walk(ctx, 1, namespace, func(rec stored.Record) error {
			first, known := digests[maphash.String(seed, rec.Name)]
			return settle(rec.Name, !known || first != settled && first != digest(seed, rec))
		})
	}
	if err == nil && unmet > 0 { // only the first store has these, and so their names
		err = p.walk(ctx, 0, namespace, func(rec stored.Record) error {
			if digests[maphash.String(seed, rec.Name)] == settled {
				return nil
			}
			return settle(rec.Name, true)
		})
	}
	if err == nil && len(batch) > 0 {
		err = repair(batch)
	}
	return len(digests), err
}

// digest covers the name and what [stored.SameContent] compares. It is never 0.
func digest(seed maphash.Seed, rec stored.Record) uint64 {
	type head struct {
		name string
		mark int64
	}
	sum := maphash.Comparable(seed, head{rec.Name, rec.Mark})
	for attr, value := range rec.Attrs {
		// Hashed apart, or text could pass from the name to the value unnoticed.
		sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, attr), maphash.String(seed, value)})
	}
	return sum | 1
}

// walk refuses fences: an unmirroring is then under way, and does its own copying.
func (p Pair) walk(ctx context.Context, side int, namespace string, visit func(stored.Record) error) error {
	half := p.Halves[side]
	return half.Walk(ctx, names.All(namespace), func(rec stored.Record) error {
		if rec.Fenced() {
			return fmt.Errorf("%w: `firn store unmirror` is dropping store %s; let it finish, or run it again", firn.ErrMismatch, half.Name)
		}
		return visit(rec)
	})
}
