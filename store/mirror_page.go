package store

import (
	"cmp"
	"context"
	"maps"

	"github.com/firn/firn/store/internal/paging"
)

// Page asks both stores for the same page, and merges as far as both have answered.
func (m *mirror) Page(ctx context.Context, q Query) (records []Record, next string, err error) {
	if q.Limit, err = paging.Limit(q.Limit); err != nil {
		return nil, "", err
	}
	var ends [2]string
	found, err := m.fetchCopies(ctx, q.Prefix, func(side int) (page []Record, err error) {
		page, ends[side], err = Page(ctx, m.stores[side], q)
		return page, err
	})
	if err != nil {
		return nil, "", err
	}
	next = min(cmp.Or(ends[0], ends[1]), cmp.Or(ends[1], ends[0]))
	maps.DeleteFunc(found.byName, func(name string, _ copies) bool { return next != "" && name >= next })
	if records, err = m.mergeAll(found); err != nil {
		return nil, "", err
	}
	if len(records) > q.Limit {
		return records[:q.Limit], records[q.Limit].Name, nil
	}
	return records, next, nil
}
