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

// smallestPage keeps a small limit from costing a call for each retired key.
const smallestPage = 100

// A Listing asks for keys.
type Listing struct {
	Prefix  string
	Retired bool   // them too
	Limit   int    // 0 for no limit
	Cursor  string // from a listing that reached its limit
}

// A position is what a listing's cursor holds, since a limit can fall inside a page.
type position struct {
	Prefix string `json:"p,omitempty"`
	Page   string `json:"c,omitempty"` // the cursor of that page
	After  string `json:"a"`           // the last key that was listed
}

func (p position) cursor() string {
	text, _ := json.Marshal(p) // strings cannot fail
	return base64.RawURLEncoding.EncodeToString(text)
}

func (l Listing) start() (at position, _ error) {
	if l.Cursor == "" {
		return position{Prefix: l.Prefix}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(l.Cursor))
	switch {
	case err != nil || json.Unmarshal(text, &at) != nil || at.After == "":
		return at, fmt.Errorf("%w: --cursor is not one that 'firn keys list --limit' printed", firn.ErrInvalid)
	case at.Prefix != l.Prefix:
		return at, fmt.Errorf("%w: --cursor is from a listing with --prefix %.80q; give the same", firn.ErrInvalid, at.Prefix)
	}
	return at, nil
}

// List gives keys and families to show in byte order, a page at a time, and never an
// empty one. If the limit cuts the listing short, it returns the cursor for the rest.
func (k *Keys) List(ctx context.Context, l Listing, show func([]keyjson.Key) error) (cursor string, err error) {
	at, err := l.start()
	var families Families // those that wait for their place
	if err == nil && at.Page != "" && l.Prefix == "" {
		families, err = k.Families(ctx)
	}
	if err != nil {
		return "", err
	}
	size := min(max(cmp.Or(l.Limit, ledger.PageSize), smallestPage), ledger.PageSize)
	for left := l.Limit; ; {
		page, err := k.backend.browse(ctx, segment.Query{Prefix: l.Prefix, Cursor: at.Page, Limit: size})
		if err != nil {
			return "", err
		}
		var keys []keyjson.Key
		keys, families = placeFamilies(page, families)
		keys = slices.DeleteFunc(keys, func(key keyjson.Key) bool { return at.After != "" && key.Key <= at.After || key.Retired && !l.Retired })
		cut := l.Limit > 0 && len(keys) > left
		if cut {
			keys = keys[:left]
		}
		if len(keys) > 0 {
			at.After, left = keys[len(keys)-1].Key, left-len(keys)
			err = show(keys)
		}
		switch {
		case cut && err == nil:
			return at.cursor(), nil
		case page.Next == "" || err != nil:
			return "", err
		}
		at.Page = page.Next
	}
}

// placeFamilies returns a page with the families that belong among its keys, and
// those that come later. Browse gives all families with its first page.
func placeFamilies(page keyjson.Page, waiting Families) (keys []keyjson.Key, later Families) {
	keys = slices.Concat(page.Keys, waiting)
	slices.SortFunc(keys, func(a, b keyjson.Key) int { return strings.Compare(a.Key, b.Key) })
	end := len(keys)
	for page.Next != "" && end > 0 && keys[end-1].Family {
		end--
	}
	return keys[:end], keys[end:]
}
