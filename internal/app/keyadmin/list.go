package keyadmin

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/segment"
)

const (
	// batchSize is how many keys a listing holds. Some stores give their pages in no
	// order and with repeats, and only within a batch can that be put right.
	batchSize = 100_000

	// smallestPage keeps a small limit from costing a call for each retired key.
	smallestPage = 100
)

// A Listing asks for keys.
type Listing struct {
	Prefix  string
	Retired bool   // them too
	Limit   int    // 0 for no limit
	Cursor  string // from a listing that reached its limit
}

// A position is what a listing's cursor holds. A store's own cursor can stand
// only between pages, and a page may be longer than was asked for.
type position struct {
	Prefix string `json:"p,omitempty"`
	Page   []byte `json:"c,omitempty"` // the store's cursor
	Size   int    `json:"n"`           // of that page
	After  string `json:"a,omitempty"` // the last of its keys that was listed
}

func (p position) cursor() string {
	text, _ := json.Marshal(p) // strings and a number cannot fail
	return base64.RawURLEncoding.EncodeToString(text)
}

func (l Listing) start() (position, error) {
	if l.Cursor == "" {
		return position{Prefix: l.Prefix, Size: l.pageSize()}, nil
	}
	var at position
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(l.Cursor))
	switch {
	case err != nil || json.Unmarshal(text, &at) != nil || at.Size < 1 || at.Size > ledger.PageSize:
		return at, fmt.Errorf("%w: --cursor is not one that 'firn keys list --limit' printed", firn.ErrInvalid)
	case at.Prefix != l.Prefix:
		return at, fmt.Errorf("%w: --cursor is from a listing with --prefix %.80q; give the same", firn.ErrInvalid, at.Prefix)
	}
	return at, nil
}

func (l Listing) pageSize() int {
	return min(max(cmp.Or(l.Limit, ledger.PageSize), smallestPage), ledger.PageSize)
}

// List gives the keys to show in batches, each in byte order and never empty. A batch lasts
// until show returns. If the limit cuts the listing short, List returns the cursor for the rest.
func (k *Keys) List(ctx context.Context, l Listing, show func([]keyjson.Key) error) (cursor string, err error) {
	at, err := l.start()
	if err != nil {
		return "", err
	}
	var batch []keyjson.Key
	for listed, last := 0, false; !last; {
		page, err := k.backend.browse(ctx, segment.Query{Prefix: at.Prefix, Cursor: string(at.Page), Limit: at.Size})
		if err != nil {
			return "", err
		}
		last = page.Next == ""
		for _, key := range inOrder(page.Keys) {
			if at.After != "" && key.Key <= at.After || key.Retired && !l.Retired {
				continue
			}
			if listed == l.Limit && l.Limit > 0 {
				cursor, last = at.cursor(), true
				break
			}
			batch, at.After = append(batch, key), key.Key
			listed++
		}
		if len(batch) >= batchSize || last && len(batch) > 0 {
			if err := show(inOrder(batch)); err != nil {
				return "", err
			}
			batch = batch[:0]
		}
		at = position{Prefix: l.Prefix, Page: []byte(page.Next), Size: l.pageSize()}
	}
	return cursor, nil
}

// inOrder sorts keys, and drops repeats.
func inOrder(keys []keyjson.Key) []keyjson.Key {
	slices.SortFunc(keys, func(a, b keyjson.Key) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(keys, func(a, b keyjson.Key) bool { return a.Key == b.Key && a.Family == b.Family })
}
