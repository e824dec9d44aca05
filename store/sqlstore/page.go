package sqlstore

import (
	"context"
	"strconv"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

// Page returns one page of the records that q asks for, in byte order of their
// names. It reads ranges of the primary key, so the rows that q skips cost
// nothing. It waits up to 5 seconds for the database.
func (s *Store) Page(ctx context.Context, q store.Query) (records []store.Record, next string, err error) {
	return backend.PageInOrder(ctx, q, func(ctx context.Context, span backend.Span, limit int) ([]store.Record, error) {
		query, args := selectRecords+" WHERE name >= ?", []any{span.From}
		if span.To != "" {
			query, args = query+" AND name < ?", append(args, span.To)
		}
		return s.read(ctx, query+" ORDER BY name LIMIT "+strconv.Itoa(limit), args...)
	})
}
