// Package storetest checks an implementation of [store.Store] against its
// contract. Every backend of Firn passes it; run it on your own:
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) store.Store { return newEmptyStore(t) })
//	}
//
// It cannot check that writes survive a crash.
package storetest

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/firn/firn/store"
)

// Run runs the suite as subtests of t, calling open for an empty store in each.
// It writes 1,000 records to one of them, or as many as FIRNTEST_RECORDS says.
// It also checks [store.Pager] and [store.Clock], if the store has them.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, check := range []struct {
		name string
		run  func(subject)
	}{
		{"Empty", empty},
		{"Versions", versions},
		{"Conflicts", conflicts},
		{"Marks", marks},
		{"Attrs", attrs},
		{"Names", distinctNames},
		{"BadNames", badNames},
		{"Prefixes", prefixes},
		{"Pages", ifPager(pages)},
		{"Cursors", ifPager(cursors)},
		{"EndedContext", endedContext},
		{"Clock", clock},
		{"OneWinner", oneWinner},
		{"DisjointRanges", disjointRanges},
		{"ManyRecords", manyRecords},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(subject{t, open(t)}) })
	}
}

// maxStaleness is how long a read may lag behind a write before the suite fails.
const maxStaleness = 10 * time.Second

// A subject is the store under test, with helpers that fail the test.
type subject struct {
	*testing.T
	store store.Store
}

// put returns rec with its new version.
func (s subject) put(rec store.Record) store.Record {
	s.Helper()
	version, err := s.store.Put(s.Context(), rec)
	if err != nil {
		s.Fatalf("Put(%q at version %d): %v", rec.Name, rec.Version, err)
	}
	if version <= rec.Version {
		s.Fatalf("Put(%q) took version %d to %d; it must rise", rec.Name, rec.Version, version)
	}
	rec.Version = version
	return rec
}

func (s subject) wantConflict(what string, rec store.Record) {
	s.Helper()
	if _, err := s.store.Put(s.Context(), rec); !errors.Is(err, store.ErrConflict) {
		s.Fatalf("Put %s (version %d) = %v, want ErrConflict", what, rec.Version, err)
	}
}

func (s subject) wantAbsent(name string) {
	s.Helper()
	if rec, err := s.store.Get(s.Context(), name); !errors.Is(err, store.ErrNotFound) {
		s.Fatalf("Get(%.40q) = %+v, %v, want ErrNotFound", name, rec, err)
	}
}

// wantStored returns the record as read.
func (s subject) wantStored(want store.Record) store.Record {
	s.Helper()
	for deadline := time.Now().Add(maxStaleness); ; time.Sleep(10 * time.Millisecond) {
		got, err := s.store.Get(s.Context(), want.Name)
		if err == nil && same(got, want) {
			return got
		}
		stale := errors.Is(err, store.ErrNotFound) || err == nil && got.Version < want.Version
		if !stale || time.Now().After(deadline) {
			s.Fatalf("Get(%q) = %+v, %v, want %+v", want.Name, got, err, want)
		}
	}
}

func (s subject) wantListed(prefix string, want []store.Record) {
	s.Helper()
	for deadline := time.Now().Add(maxStaleness); ; time.Sleep(10 * time.Millisecond) {
		got, err := s.store.List(s.Context(), prefix)
		if err != nil {
			s.Fatalf("List(%q): %v", prefix, err)
		}
		if slices.EqualFunc(got, want, same) {
			return
		}
		if stale := len(got) < len(want); stale && time.Now().Before(deadline) {
			continue
		}
		i := 0
		for i < min(len(got), len(want)) && same(got[i], want[i]) {
			i++
		}
		s.Fatalf("List(%q) gave %d records, want %d; at index %d it has %+v, want %+v",
			prefix, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
	}
}

// same takes nil and empty attributes as equal.
func same(a, b store.Record) bool {
	return a.Name == b.Name && a.Mark == b.Mark && a.Version == b.Version && maps.Equal(a.Attrs, b.Attrs)
}
