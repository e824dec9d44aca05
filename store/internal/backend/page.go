package backend

import (
	"context"
	"time"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/paging"
)

// PageTime is how long a page may go on making requests. It then ends short, well within [Timeout].
const PageTime = time.Second

// PageInOrder is [store.Pager.Page] for a store that can read the first records
// of a span, in byte order. It never reads what q skips.
func PageInOrder(ctx context.Context, q store.Query, read func(ctx context.Context, span Span, limit int) ([]store.Record, error)) (page []store.Record, next string, _ error) {
	limit, err := paging.Limit(q.Limit)
	if err != nil {
		return nil, "", err
	}
	ctx, cancel := Deadline(ctx)
	defer cancel()
	began := time.Now()
	for i, span := range spans(q) {
		if i > 0 && time.Since(began) > PageTime {
			return page, span.From, nil
		}
		found, err := read(ctx, span, limit+1-len(page)) // the extra one starts the next page
		if err != nil {
			return nil, "", err
		}
		if page = append(page, found...); len(page) > limit {
			return page[:limit], page[limit].Name, nil
		}
	}
	return page, "", nil
}
