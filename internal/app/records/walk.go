package records

import (
	"context"
	"fmt"
	"slices"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// PageSize is how many records a walk reads in one call.
const PageSize = 2500

// Walk calls visit for each record that q wants, in order, and stops at the first error. It holds one page at a time.
func (s Store) Walk(ctx context.Context, q store.Query, visit func(stored.Record) error) error {
	for q.Limit = PageSize; ; {
		page, next, err := s.Page(ctx, q)
		if err != nil {
			return err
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

// All returns the records under a prefix that has few, in order.
func (s Store) All(ctx context.Context, prefix string) (all []stored.Record, _ error) {
	err := s.Walk(ctx, store.Query{Prefix: prefix}, func(rec stored.Record) error {
		all = append(all, rec)
		return nil
	})
	return all, err
}

// Any reports whether there is a record under a prefix.
func (s Store) Any(ctx context.Context, prefix string) (bool, error) {
	name, err := s.first(ctx, store.Query{Prefix: prefix})
	return name != "", err
}

// first returns the lowest name that q wants, or "".
func (s Store) first(ctx context.Context, q store.Query) (string, error) {
	for q.Limit = 1; ; {
		page, next, err := s.Page(ctx, q)
		if len(page) > 0 {
			return page[0].Name, err
		}
		if q.Cursor = next; err != nil || next == "" {
			return "", err
		}
	}
}

// Namespaces returns those that have any record, in order. It reads one record of each.
func (s Store) Namespaces(ctx context.Context) (found []string, _ error) {
	for q := (store.Query{}); ; {
		name, err := s.first(ctx, q)
		if err != nil || name == "" {
			slices.Sort(found)
			return found, err
		}
		q.Cursor = name + "\x00"
		if namespace, _ := names.Split(name); names.CheckNamespace(namespace) == nil {
			found, q.Cursor = append(found, namespace), names.All(namespace)+"\xff"
		}
	}
}

// CheckHolds fails if the store has a limit, and those namespaces of another store have more records than that.
func (s Store) CheckHolds(ctx context.Context, other Store, namespaces ...string) (err error) {
	limit, count := capacity.MaxRecords(s.Store), 0
	for i := 0; limit > 0 && i < len(namespaces) && err == nil; i++ {
		err = other.Walk(ctx, store.Query{Prefix: names.All(namespaces[i])}, func(rec stored.Record) error {
			if rec.Unfenced().Exists() {
				count++
			}
			if count <= limit {
				return nil
			}
			return fmt.Errorf("%w: store %s holds at most %d records, and store %s has more; choose another kind of store",
				firn.ErrExhausted, s.Name, limit, other.Name)
		})
	}
	return err
}
