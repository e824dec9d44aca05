package storetest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/store"
)

// maxPages ends a walk that goes round in circles.
const maxPages = 10_000

// ifPager runs a check only on a store that pages.
func ifPager(check func(subject)) func(subject) {
	return func(s subject) {
		if _, ok := s.store.(store.Pager); ok {
			check(s)
		}
	}
}

// walk returns the records on q's pages. It calls between, if set, after each page.
func (s subject) walk(q store.Query, between func()) map[string]store.Record {
	s.Helper()
	found := map[string]store.Record{}
	for range maxPages {
		page, next, err := store.Page(s.Context(), s.store, q)
		if err != nil {
			s.Fatalf("Page(%+v): %v", q, err)
		}
		if len(page) > q.Limit || next != "" && next <= q.Cursor {
			s.Fatalf("Page(%+v) gave %d records and the cursor %q", q, len(page), next)
		}
		for i, rec := range page {
			if found[rec.Name] = rec; !q.Wants(rec.Name) || i > 0 && rec.Name <= page[i-1].Name || next != "" && rec.Name >= next {
				s.Fatalf("Page(%+v) gave %q in place %d, and the cursor %q", q, rec.Name, i, next)
			}
		}
		if between != nil {
			between()
		}
		if q.Cursor = next; next == "" {
			return found
		}
	}
	s.Fatalf("the walk has not ended after %d pages, at %+v", maxPages, q)
	return nil
}

// wantPaged checks that a walk gives just those of the store's records that q wants.
func (s subject) wantPaged(q store.Query, all []store.Record) {
	s.Helper()
	want := slices.DeleteFunc(slices.Clone(all), func(rec store.Record) bool { return !q.Wants(rec.Name) })
	for deadline := time.Now().Add(maxStaleness); ; time.Sleep(10 * time.Millisecond) {
		got := s.walk(q, nil)
		i := slices.IndexFunc(want, func(rec store.Record) bool { return !same(got[rec.Name], rec) })
		switch {
		case len(got) > len(want):
			s.Fatalf("the pages of %+v have %d records, want %d", q, len(got), len(want))
		case i < 0:
			return
		case got[want[i].Name].Version >= want[i].Version || time.Now().After(deadline):
			s.Fatalf("the pages of %+v have %+v, want %+v", q, got[want[i].Name], want[i])
		}
	}
}

func pages(s subject) {
	s.wantPaged(store.Query{Limit: 1}, nil)
	records := s.putAwkwardNames()
	for _, limit := range []int{1, 7, len(records) - 1, len(records), math.MaxInt} {
		s.wantPaged(store.Query{Limit: limit}, records)
	}
	// Some of these end inside a character, or are no text at all.
	odd := []string{"", "caf", "caf\xc3", "订", "\xe8\xae", "\xf4\x8f", "\xff", "a\xff", "a\x00", "x", "*", "a[", "absent", strings.Repeat("x", 2000)}
	for _, prefix := range append(awkwardNames(), odd...) {
		s.wantPaged(store.Query{Prefix: prefix, Limit: 5}, records)
	}
	for _, skip := range append(odd, "a", "a/", `a\`, "'", "order ", "~", "\x7f", "\uffff", "\U0010ffff") {
		s.wantPaged(store.Query{Skip: []string{skip}, Limit: 40}, records)
	}
	s.wantPaged(store.Query{Skip: []string{"o", "a/b", "a/", "a/", "a.", "🧊", "1"}, Limit: 3}, records)
	s.wantPaged(store.Query{Prefix: "a", Skip: []string{"a/", "a%", "order", " "}, Limit: 2}, records)
	s.wantPaged(store.Query{Prefix: "a/b", Skip: []string{"a"}, Limit: 2}, records)
}

func cursors(s subject) {
	var records []store.Record
	for _, name := range []string{"a", "b/1", "b/2", "b/skipped/1", "b/é", "c", "d"} {
		records = append(records, s.put(store.Record{Name: name}))
	}
	for _, limit := range []int{0, -1, math.MinInt} {
		if _, _, err := store.Page(s.Context(), s.store, store.Query{Limit: limit}); !errors.Is(err, firn.ErrInvalid) {
			s.Errorf("Page with limit %d = %v, want firn.ErrInvalid", limit, err)
		}
	}
	for _, cursor := range []string{"a", "b/2", "b/1x", "b/skipped/", "b/\x00", "b/\xc3", `b/'\?`, "c", "\xff", strings.Repeat("b/", 5000)} {
		s.wantPaged(store.Query{Prefix: "b/", Skip: []string{"b/skipped/"}, Cursor: cursor, Limit: 2}, records)
	}
}

// pagesOfMany goes on from manyRecords, whose records are under ns/key/ and whose others are given apart.
func (s subject) pagesOfMany(records, others []store.Record) {
	all := slices.Concat(records, others)
	s.wantPaged(store.Query{Limit: len(records) / 7}, all)
	s.wantPaged(store.Query{Prefix: "ns/key/001", Limit: 30}, all)
	s.wantPaged(store.Query{Prefix: "ns/", Skip: []string{"ns/key/"}, Limit: 1}, all)

	// Records are changed, and created both behind the cursor and ahead of it.
	turn := 0
	got := s.walk(store.Query{Prefix: "ns/key/", Limit: len(records) / 7}, func() {
		if turn++; turn > 10 {
			return
		}
		for _, i := range []int{turn, len(records) - turn} {
			records[i].Mark++
			records[i] = s.put(records[i])
			s.put(store.Record{Name: fmt.Sprintf("%s-%d", records[i].Name, turn)})
		}
	})
	for _, want := range records {
		rec, found := got[want.Name]
		if !found || rec.Mark > want.Mark || rec.Mark < want.Mark-1 || !maps.Equal(rec.Attrs, want.Attrs) {
			s.Fatalf("a walk during writes has %+v, want %+v or what it replaced", rec, want)
		}
	}
}
