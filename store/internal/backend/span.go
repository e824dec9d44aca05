package backend

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/firn/firn/store"
)

// A Span is the names from From up to, but not including, To, in byte order.
// An empty To is no bound. Both are UTF-8 without NUL, so any database takes them as text.
type Span struct{ From, To string }

// beyond is above every name, since UTF-8 has no such byte.
const beyond = "\xff"

// spans returns, in order, those that hold just the names that q wants.
func spans(q store.Query) (all []Span) {
	from, end := textFrom(max(q.Prefix, q.Cursor)), textAfter(q.Prefix)
	addUpTo := func(to string) {
		if to = min(to, end); from < to {
			all = append(all, Span{from, strings.TrimPrefix(to, beyond)})
		}
	}
	for _, skip := range slices.Sorted(slices.Values(q.Skip)) {
		if len(skip) <= store.MaxNameBytes {
			addUpTo(textFrom(skip))
			from = max(from, textAfter(skip))
		}
	}
	addUpTo(end)
	return all
}

// textAfter returns the lowest text above all that starts with prefix, or beyond.
func textAfter(prefix string) string {
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] < 0xff {
			return textFrom(prefix[:last] + string([]byte{prefix[last] + 1}))
		}
	}
	return beyond
}

// textFrom returns the lowest text that is not below the bytes of s, or beyond.
func textFrom(s string) string {
	for i, r := range s {
		if r != 0 && strings.HasPrefix(s[i:], string(r)) {
			continue
		}
		above := sort.Search(textRunes, func(n int) bool { return textRune(n) > s[i:] })
		if above == textRunes {
			return textAfter(s[:i])
		}
		return s[:i] + textRune(above)
	}
	return s
}

const (
	firstSurrogate, surrogates = 0xd800, 0x800

	// textRunes counts the runes that a name may hold: all but NUL and the surrogates.
	textRunes = utf8.MaxRune - surrogates
)

// textRune returns the nth of those runes, from 0.
func textRune(n int) string {
	r := rune(n + 1)
	if r >= firstSurrogate {
		r += surrogates
	}
	return string(r)
}
