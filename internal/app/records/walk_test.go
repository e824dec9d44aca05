package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/firn/firn/store"
)

// pagesOnly cannot list, and gives each page's first record twice.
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
	return append(page, page[:min(1, len(page))]...), next, err
}

func TestLargeStoreIsReadInPages(t *testing.T) {
	ctx, pages := t.Context(), new(pagesOnly)
	st, names := Store{Store: pages}, []string{"a/meta", "big-2/meta", "no namespace/meta", "stray", "z/meta"}
	const keys = 4 * pageSize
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
	if got, err := st.Namespaces(ctx); !slices.Equal(got, []string{"a", "big", "big-2", "z"}) || err != nil || pages.read >= keys {
		t.Errorf("Namespaces = %q, %v, after reading %d records", got, err, pages.read)
	}
	if all, err := st.All(ctx, "big/"); len(all) != keys || err != nil {
		t.Errorf("All gave %d records, want %d: %v", len(all), keys, err)
	}
}
