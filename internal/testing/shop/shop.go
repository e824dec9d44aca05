// Package shop keeps keys of every kind in a store, for tests of what carries them to another.
package shop

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	_ "time/tzdata" // for a host that has no time zones

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// A Shop has a key or a family of every kind and history, and remembers what each has given.
type Shop struct {
	t     testing.TB
	specs map[string]segment.Spec
	last  map[string]firn.ID // of the keys that are not retired
	label string             // of the first ID of "dated", in a format that it no longer has
	first firn.ID
}

var retired = []string{"retired", "retired-ordered", "closed:"}

// Open creates the keys, and takes IDs of each.
func Open(t testing.TB, st store.Store) *Shop {
	t.Helper()
	s := &Shop{t: t, specs: map[string]segment.Spec{}, last: map[string]firn.ID{}}
	ctx, keys := t.Context(), s.allocator(st)
	defer keys.Close()
	specs := map[string]segment.Spec{
		"dated": {Period: "day", Zone: "Asia/Shanghai", Format: "A-{yyyy}{mm}{dd}-{n}"}, "ordered": {Ordered: true}, "bounded": {Max: 500_000},
		"revived": {}, "retired": {}, "retired-ordered": {Ordered: true},
		"ticket:": {Family: true, Start: 100}, "bill/": {Family: true, Period: "year", Ordered: true}, "closed:": {Family: true},
	}
	for name, spec := range specs {
		s.must(keys.Define(ctx, name, spec))
		if spec.Family {
			name += "first"
		}
		s.draw(keys, name)
	}
	dated, err := keys.Key(ctx, "dated")
	s.must(err)
	s.first = s.last["dated"]
	s.label, err = dated.Label(s.first)
	s.must(errors.Join(err,
		keys.Change(ctx, "dated", func(spec *segment.Spec) { spec.Format = "B-{yyyy}{mm}{dd}-{n}" }),
		keys.Change(ctx, "bounded", func(spec *segment.Spec) { spec.Max = 900_000 }),
		keys.Retire(ctx, "revived"), keys.Revive(ctx, "revived")))
	for _, name := range retired {
		s.must(keys.Retire(ctx, name))
		delete(s.last, name)
	}
	for name := range specs {
		described, err := keys.Describe(ctx, name)
		s.must(err)
		s.specs[name] = described.Spec
	}
	return s
}

func (s *Shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Shop) allocator(st store.Store) *segment.Allocator {
	keys, err := segment.New(st, segment.WithLogger(slog.New(slog.DiscardHandler)), segment.WithoutPrefetch())
	s.must(err)
	return keys
}

func (s *Shop) next(keys *segment.Allocator, name string) (firn.ID, error) {
	key, err := keys.Key(s.t.Context(), name)
	if err != nil {
		return 0, err
	}
	return key.NextID(s.t.Context())
}

func (s *Shop) draw(keys *segment.Allocator, name string) {
	s.t.Helper()
	id, err := s.next(keys, name)
	if err != nil || id <= s.last[name] {
		s.t.Fatalf("key %q gives %d after %d: %v", name, id, s.last[name], err)
	}
	s.last[name] = id
}

// Trade demands that a new process finds every setting in st, and that each key goes on
// above its IDs. It also has each open family create a key.
func (s *Shop) Trade(st store.Store) {
	s.t.Helper()
	ctx, keys := s.t.Context(), s.allocator(st)
	defer keys.Close()
	for name, want := range s.specs {
		if got, err := keys.Describe(ctx, name); got.Spec != want || err != nil {
			s.t.Fatalf("key %q has the settings %+v, want %+v: %v", name, got.Spec, want, err)
		}
	}
	for _, family := range []string{"ticket:", "bill/"} {
		s.last[fmt.Sprint(family, len(s.last))] = 0
	}
	for name := range s.last {
		s.draw(keys, name)
	}
	for _, name := range []string{"retired", "retired-ordered", "closed:second"} {
		if id, err := s.next(keys, name); !errors.Is(err, firn.ErrUnknownKey) {
			s.t.Fatalf("key %q gives %d: %v", name, id, err)
		}
	}
	dated, err := keys.Key(ctx, "dated")
	s.must(err)
	if id, err := dated.ParseLabel(s.label); id != s.first || err != nil {
		s.t.Fatalf("label %s is ID %d, want %d: %v", s.label, id, s.first, err)
	}
}

// WantLeft demands that a process gets no ID from st, even of a key that a family would create.
func (s *Shop) WantLeft(st store.Store) {
	s.t.Helper()
	keys := s.allocator(st)
	defer keys.Close()
	names := []string{"ticket:new", "bill/new"}
	for name := range s.last {
		names = append(names, name)
	}
	for _, name := range names {
		if id, err := s.next(keys, name); !errors.Is(err, firn.ErrMismatch) {
			s.t.Fatalf("in the store that was left, key %q gives %d: %v", name, id, err)
		}
	}
}
