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
	// Page returns some of the records that q asks for, and the cursor for the rest,
	// which is "" at the end. A page may be empty though more follow. The pages of one
	// walk hold every record that existed throughout it, in any order, and perhaps twice.
	// A limit below 1 is firn.ErrInvalid. A made-up cursor is too, or else gives records that q wants.
	Page(ctx context.Context, q Query) (records []Record, next string, err error)
}

// A Query asks a [Pager] for one page.
type Query struct {
	// Prefix starts the name of every record that is wanted.
	Prefix string

	// Skip holds the prefixes of names that are not wanted.
	Skip []string

	// Cursor is "" for the first page, and then what the page before returned.
	Cursor string

	// Limit is about the most records that the page may have. It is 1 or more.
	Limit int
}

// Wants reports whether q asks for the record of that name.
func (q Query) Wants(name string) bool {
	return strings.HasPrefix(name, q.Prefix) && !slices.ContainsFunc(q.Skip, func(skip string) bool { return strings.HasPrefix(name, skip) })
}

// Page is [Pager.Page] for any store. It cuts the page from a whole listing if st is no Pager.
func Page(ctx context.Context, st Store, q Query) (records []Record, next string, err error) {
	if pager, ok := st.(Pager); ok {
		return pager.Page(ctx, q)
	}
	records, err = st.List(ctx, q.Prefix)
	if err != nil {
		return nil, "", err
	}
	listed := func(yield func(string) bool) {
		for _, rec := range records {
			if !yield(rec.Name) {
				return
			}
		}
	}
	page, next, err := paging.Cut(listed, q.Wants, q.Cursor, q.Limit)
	records = slices.DeleteFunc(records, func(rec Record) bool {
		_, onPage := slices.BinarySearch(page, rec.Name)
		return !onPage
	})
	return records, next, err
}
