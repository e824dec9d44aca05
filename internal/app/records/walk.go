package records

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const pageSize = 5000

// Walk calls visit for each record under a prefix, in any order and perhaps
// twice, and stops at the first error. It holds one page at a time.
func (s Store) Walk(ctx context.Context, prefix string, visit func(stored.Record) error) error {
	for q := (store.Query{Prefix: prefix, Limit: pageSize}); ; {
		page, next, err := s.Page(ctx, q)
		if err != nil {
			return s.blame(err)
		}
		for _, rec := range page {
			if err := visit(stored.Record(rec)); err != nil {
				return err
			}
		}
		if q.Cursor = next; next == "" {
			return nil
		}
	}
}

// All returns the records under a prefix, once each and in order.
func (s Store) All(ctx context.Context, prefix string) (all []stored.Record, _ error) {
	err := s.Walk(ctx, prefix, func(rec stored.Record) error {
		all = append(all, rec)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b stored.Record) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(b.Version, a.Version)) // the later copy is the one kept
	})
	return slices.CompactFunc(all, func(a, b stored.Record) bool { return a.Name == b.Name }), nil
}

// Any reports whether there is a record under a prefix.
func (s Store) Any(ctx context.Context, prefix string) (bool, error) {
	for q := (store.Query{Prefix: prefix, Limit: 1}); ; {
		page, next, err := s.Page(ctx, q)
		if err != nil || len(page) > 0 || next == "" {
			return len(page) > 0, s.blame(err)
		}
		q.Cursor = next
	}
}

// Namespaces returns those that have any record, in order.
func (s Store) Namespaces(ctx context.Context) ([]string, error) {
	counts := map[string]int{}
	for q := (store.Query{Limit: pageSize}); ; {
		page, next, err := s.Page(ctx, q)
		if err != nil {
			return nil, s.blame(err)
		}
		q.Cursor = next
		for _, rec := range page {
			namespace, _ := names.Split(rec.Name)
			if counts[namespace]++; counts[namespace] == pageSize && namespace != "" {
				// The rest of a large namespace is skipped. A cursor holds for one query only, so the walk starts again.
				q.Skip, q.Cursor = append(q.Skip, names.All(namespace)), ""
			}
		}
		if next == "" {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(namespace string) bool { return names.CheckNamespace(namespace) != nil }), nil
		}
	}
}
