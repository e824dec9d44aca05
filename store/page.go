package store

import (
	"context"
	"slices"
	"strings"

	"github.com/firn/firn/store/internal/paging"
)

// A Pager is a Store that can list its records in parts. A store needs that to
// hold more records than one [Store.List] can return in time.
type Pager interface {
	// Page returns the first records that q wants, in byte order of their names, and the
	// cursor for the rest, which is "" at the end. The page has every wanted record below
	// that cursor, and no other. It may be short, or even empty, though more follow.
	// A limit below 1 is firn.ErrInvalid.
	Page(ctx context.Context, q Query) (records []Record, next string, err error)
}

// A Query asks a [Pager] for one page. Its strings may hold any bytes.
type Query struct {
	// Prefix starts the name of every record that is wanted.
	Prefix string

	// Skip holds the prefixes of names that are not wanted.
	Skip []string

	// Cursor is the lowest name that is wanted. No record needs to have it.
	Cursor string

	// Limit is the most records that the page may have. It is 1 or more.
	Limit int
}

// Wants reports whether q asks for the record of that name.
func (q Query) Wants(name string) bool {
	return name >= q.Cursor && strings.HasPrefix(name, q.Prefix) &&
		!slices.ContainsFunc(q.Skip, func(skip string) bool { return strings.HasPrefix(name, skip) })
}

// Page is [Pager.Page] for any store. It cuts the page from a whole listing if st is no Pager.
func Page(ctx context.Context, st Store, q Query) (records []Record, next string, err error) {
	if pager, ok := st.(Pager); ok {
		return pager.Page(ctx, q)
	}
	if q.Limit, err = paging.Limit(q.Limit); err != nil {
		return nil, "", err
	}
	if records, err = st.List(ctx, q.Prefix); err != nil {
		return nil, "", err
	}
	records = slices.DeleteFunc(records, func(rec Record) bool { return !q.Wants(rec.Name) })
	if len(records) > q.Limit {
		return records[:q.Limit], records[q.Limit].Name, nil
	}
	return records, "", nil
}
