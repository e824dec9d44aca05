package mirroring

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// compare visits both copies of the records that q wants, a page at a time.
// It stops once it has met most records, and returns the cursor for the rest.
func (p Pair) compare(ctx context.Context, q store.Query, most int, visit func(name string, both copies) error) (next string, _ error) {
	for q.Limit = records.PageSize; ; {
		page, next, err := p.pageOfCopies(ctx, q)
		if err != nil {
			return "", err
		}
		for name, both := range page {
			if err := visit(name, both); err != nil {
				return "", err
			}
		}
		if most, q.Cursor = most-len(page), next; next == "" || most <= 0 {
			return next, nil
		}
	}
}

// pageOfCopies goes as far as both stores' pages do. It refuses fences: an unmirroring is then under way, and does its own copying.
func (p Pair) pageOfCopies(ctx context.Context, q store.Query) (_ map[string]copies, next string, _ error) {
	var (
		pages  [2][]store.Record
		ends   [2]string
		errs   [2]error
		asking sync.WaitGroup
	)
	for side, half := range p.Halves {
		asking.Go(func() { pages[side], ends[side], errs[side] = half.Page(ctx, q) })
	}
	if asking.Wait(); cmp.Or(errs[:]...) != nil {
		return nil, "", cmp.Or(errs[:]...)
	}
	next = min(cmp.Or(ends[0], ends[1]), cmp.Or(ends[1], ends[0]))
	byName := make(map[string]copies, len(pages[0]))
	for side, page := range pages {
		for _, rec := range page {
			if stored.Record(rec).Fenced() {
				return nil, "", fmt.Errorf("%w: `firn store unmirror` is dropping store %s; let it finish, or run it again", firn.ErrMismatch, p.Halves[side].Name)
			}
			if next == "" || rec.Name < next {
				both := byName[rec.Name]
				both[side] = stored.Record(rec)
				byName[rec.Name] = both
			}
		}
	}
	return byName, next, nil
}
