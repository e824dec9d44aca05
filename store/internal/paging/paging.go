// Package paging holds the cursor of the stores that page in byte order of names.
//
// Such a cursor stands for a position. A page holds every wanted record from its
// own cursor's position up to, but not including, that of the next. The cursor's
// form tells a mirror that a store is of this kind, whatever it is wrapped in.
package paging

import (
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
)

const (
	// maxLimit keeps a page within one call's time, whatever the caller asks for.
	maxLimit = 10_000

	// maxPositionBytes leaves room for a bound that lies just beyond the longest name.
	maxPositionBytes = 2 * names.MaxRecordBytes

	tag = "from."
)

// ErrCursor reports a cursor that no page of the store has returned.
var ErrCursor = fmt.Errorf("%w: the cursor is not one of this store's; start again without it", firn.ErrInvalid)

// Limit returns how many records a page may have, if the caller asks for so many.
func Limit(asked int) (int, error) {
	if asked < 1 {
		return 0, fmt.Errorf("%w: the limit of a page is %d; it must be 1 or more", firn.ErrInvalid, asked)
	}
	return min(asked, maxLimit), nil
}

// Cursor returns the cursor of the page that starts at a position.
func Cursor(position string) string {
	return tag + base64.RawURLEncoding.EncodeToString([]byte(position))
}

// Position undoes [Cursor]. The empty cursor is at the start.
func Position(cursor string) (string, error) {
	if cursor == "" {
		return "", nil
	}
	encoded, tagged := strings.CutPrefix(cursor, tag)
	position, err := base64.RawURLEncoding.DecodeString(encoded)
	if !tagged || err != nil || len(position) > maxPositionBytes {
		return "", ErrCursor
	}
	return string(position), nil
}

// Cut picks one page from names that come in any order, and returns it sorted.
func Cut(all iter.Seq[string], wants func(string) bool, cursor string, limit int) (page []string, next string, err error) {
	if limit, err = Limit(limit); err != nil {
		return nil, "", err
	}
	from, err := Position(cursor)
	if err != nil {
		return nil, "", err
	}
	var end string // the lowest name known to be beyond the page
	trim := func() {
		if slices.Sort(page); len(page) > limit {
			page, end, next = page[:limit], page[limit], Cursor(page[limit])
		}
	}
	for name := range all {
		if name >= from && (end == "" || name < end) && wants(name) {
			if page = append(page, name); len(page) > 2*limit {
				trim()
			}
		}
	}
	trim()
	return page, next, nil
}
