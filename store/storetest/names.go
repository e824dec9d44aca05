package storetest

import (
	"errors"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/store"
)

// awkwardNames are those that some collation, pattern or path syntax would
// merge or mangle. They are in byte order.
func awkwardNames() []string {
	all := []string{
		"order", "Order", "ORDER", "order ", "order  ", " order", "order\t", "order\n", " ",
		"cafe", "caf\u00e9", "cafe\u0301", "strasse", "straße", "订单", "订购", "🧊", "🔥", "\uffff", "\U0010ffff", "\U0010ffffa", "\x01", "\x7f", "~", "~a",
		"/", "//", "a", "a/", "a//", "/a", "a/b", "a/b/c", "a0", "a.", "a%2Fb", ".", "..", "%2E", "a/..", "a/./b",
		"%", "a%", "a_", "ab", "a*", "a?", "a[b]", `a\`, `a\b`, "a+b", "a b", "{a}", "'", `"`, "$1", "1", "01", "1.0", "10", "9",
		"clock", "marks", "zookeeper",
		strings.Repeat("x", store.MaxNameBytes),
		strings.Repeat("x", store.MaxNameBytes-1) + "y",
		strings.Repeat("🧊", store.MaxNameBytes/4),
	}
	slices.Sort(all)
	return all
}

func (s subject) putAwkwardNames() []store.Record {
	names := awkwardNames()
	records := make([]store.Record, len(names))
	for i, name := range slices.Backward(names) {
		records[i] = s.put(store.Record{Name: name, Mark: int64(i)})
	}
	return records
}

func distinctNames(s subject) {
	records := s.putAwkwardNames()
	for i, rec := range records {
		rec.Mark += 1000
		records[i] = s.put(rec)
	}
	for _, rec := range records {
		s.wantStored(rec)
	}
	for _, name := range []string{"oRDER", "order   ", "cafè", "a/b/", "🎉"} {
		s.wantAbsent(name)
	}
}

func prefixes(s subject) {
	records := s.putAwkwardNames()
	for _, prefix := range append(awkwardNames(), "", "o", "caf", "订", "x", "*", "_", "a[", "absent") {
		s.wantListed(prefix, slices.DeleteFunc(slices.Clone(records), func(rec store.Record) bool {
			return !strings.HasPrefix(rec.Name, prefix)
		}))
	}
}

func badNames(s subject) {
	for _, name := range []string{"", "a\x00b", "\xff", strings.Repeat("x", store.MaxNameBytes+1)} {
		if _, err := s.store.Put(s.Context(), store.Record{Name: name}); !errors.Is(err, firn.ErrInvalid) {
			s.Errorf("Put(%.20q) = %v, want firn.ErrInvalid", name, err)
		}
		s.wantAbsent(name)
	}
	s.wantListed("", nil)
}
