package storetest

import (
	"context"
	"errors"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/firn/firn/store"
)

func empty(s subject) {
	s.wantAbsent("a")
	s.wantListed("", nil)
	s.wantListed("a/", nil)
}

func versions(s subject) {
	rec := store.Record{Name: "a", Mark: 5}
	other := store.Record{Name: "b"}
	for range 12 { // the same content each time, and past one digit
		rec = s.put(rec)
		other = s.put(other)
		s.wantStored(rec)
	}
	s.wantListed("", []store.Record{rec, other})
}

func conflicts(s subject) {
	old := s.put(store.Record{Name: "a", Mark: 1})
	current := s.put(store.Record{Name: "a", Mark: 2, Version: old.Version})
	s.wantConflict("of an old version", old)
	s.wantConflict("that creates what exists", store.Record{Name: "a", Mark: 2})
	v := current.Version
	for _, wrong := range []int64{v + 1, v * 10, -v, -1, 1 << 32, v + 1<<32, v - 1<<32, math.MaxInt64, math.MinInt64} {
		s.wantConflict("of a version never stored", store.Record{Name: "a", Mark: 3, Version: wrong})
	}
	s.wantStored(current)
	s.wantConflict("that replaces what does not exist", store.Record{Name: "b", Version: v})
	s.wantAbsent("b")
}

func marks(s subject) {
	rec := store.Record{Name: "a"}
	for _, rec.Mark = range []int64{math.MaxInt64, 0, 1, 1<<53 + 1, math.MaxInt64 - 1, -1, math.MinInt64} {
		rec = s.put(rec)
		s.wantStored(rec)
		s.wantListed("a", []store.Record{rec})
	}
}

func attrs(s subject) {
	rec := store.Record{Name: "a"}
	for _, want := range []map[string]string{
		{"owner": "x", "address": "[::1]:7442"},
		{"owner": "y"}, // replaces; does not merge
		nil,
		{"": "", "Case": "1", "case": "2", "version": "7", "mark": `"version":9`},
		{"text": "é 订单 🧊 \"'\\ <&> %s ? $1 \x00\t\r\n "},
		{"long": strings.Repeat("\n", 4000)},
		{},
	} {
		rec.Attrs = maps.Clone(want)
		rec = s.put(rec)
		clear(rec.Attrs) // the store must not share the map it was given
		rec.Attrs = want
		clear(s.wantStored(rec).Attrs) // or one it returns
		s.wantListed("", []store.Record{rec})
	}
}

func endedContext(s subject) {
	rec := s.put(store.Record{Name: "a"})
	cancelled, cancel := context.WithCancel(s.Context())
	cancel()
	expired, cancel := context.WithDeadline(s.Context(), time.Unix(1, 0))
	defer cancel()
	for _, ctx := range []context.Context{cancelled, expired} {
		errs := make(map[string]error)
		_, errs["Get"] = s.store.Get(ctx, "a")
		_, errs["List"] = s.store.List(ctx, "")
		_, errs["Put"] = s.store.Put(ctx, rec)
		if pager, ok := s.store.(store.Pager); ok {
			_, _, errs["Page"] = pager.Page(ctx, store.Query{Limit: 1})
		}
		if clock, ok := s.store.(store.Clock); ok {
			_, errs["Now"] = clock.Now(ctx)
		}
		for method, err := range errs {
			if !errors.Is(err, ctx.Err()) {
				s.Errorf("%s = %v, want %v", method, err, ctx.Err())
			}
		}
	}
	s.wantStored(s.put(rec)) // nothing was written, and the store still works
}

func clock(s subject) {
	clock, ok := s.store.(store.Clock)
	if !ok {
		return
	}
	read := func() time.Time {
		before := time.Now()
		now, err := clock.Now(s.Context())
		if err != nil {
			s.Fatalf("Now: %v", err)
		}
		if now.Before(before.Add(-time.Minute)) || time.Until(now) > time.Minute {
			s.Fatalf("Now = %v at %v", now, before)
		}
		return now
	}
	first := read()
	for deadline := time.Now().Add(maxStaleness); !read().After(first); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("Now stands still at %v", first)
		}
	}
	s.wantListed("", nil) // reading the clock leaves no record
}
