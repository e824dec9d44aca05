package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/store"
)

// pagesOnly cannot list.
type pagesOnly struct {
	store.Memory
	read int
}

func (*pagesOnly) List(context.Context, string) ([]store.Record, error) {
	return nil, errors.ErrUnsupported
}

func (p *pagesOnly) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	page, next, err := p.Memory.Page(ctx, q)
	p.read += len(page)
	return page, next, err
}

func TestLargeStoreIsReadInPages(t *testing.T) {
	ctx, pages := t.Context(), new(pagesOnly)
	st, names := Store{Store: pages}, []string{"a/meta", "big-2/meta", "no namespace/meta", "stray", "z/meta"}
	const keys = 4 * PageSize
	for i := range keys {
		names = append(names, fmt.Sprintf("big/key/%05d", i))
	}
	for _, name := range names {
		if _, err := st.Put(ctx, store.Record{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	for prefix, want := range map[string]bool{"big/": true, "absent/": false} {
		if got, err := st.Any(ctx, prefix); got != want || err != nil || pages.read > 1 {
			t.Errorf("Any(%q) = %t, %v, after reading %d records", prefix, got, err, pages.read)
		}
	}
	if got, err := st.Namespaces(ctx); !slices.Equal(got, []string{"a", "big", "big-2", "z"}) || err != nil || pages.read > 10 {
		t.Errorf("Namespaces = %q, %v, after reading %d records", got, err, pages.read)
	}
	if all, err := st.All(ctx, "big/"); len(all) != keys || err != nil {
		t.Errorf("All gave %d records, want %d: %v", len(all), keys, err)
	}
}

type small struct{ store.Store }

func (small) MaxRecords() int { return 3 }

func TestLimitedStoreHoldsNoMoreThanItsLimit(t *testing.T) {
	from, to := Store{Store: new(store.Memory)}, Store{Store: small{}}
	for _, name := range []string{"a/1", "a/2", "a/3", "b/1"} {
		if _, err := from.Put(t.Context(), store.Record{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	one, both := to.CheckHolds(t.Context(), from, "a"), to.CheckHolds(t.Context(), from, "a", "b")
	if unlimited := from.CheckHolds(t.Context(), from, "a", "b"); one != nil || !errors.Is(both, firn.ErrExhausted) || unlimited != nil {
		t.Errorf("at the limit: %v; above it: %v; without one: %v", one, both, unlimited)
	}
}
