package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/firn/firn/store"
)

func (s Span) holds(name string) bool { return name >= s.From && (s.To == "" || name < s.To) }

func TestSpansHoldJustWhatIsWanted(t *testing.T) {
	runes := []rune{1, 'a', 'b', 0x7f, 0x80, 'é', 0x7ff, 0x800, 0xd7ff, 0xe000, 0xfffd, 0xffff, 0x10000, utf8.MaxRune}
	name := rapid.StringOfN(rapid.SampledFrom(runes), 1, 3, -1)
	bound := rapid.Custom(func(t *rapid.T) string {
		text := name.Draw(t, "text")
		return text[:rapid.IntRange(0, len(text)).Draw(t, "cut")] + rapid.SampledFrom([]string{"", "", "", "\x00", "\x80", "\xff"}).Draw(t, "tail")
	})
	rapid.Check(t, func(t *rapid.T) {
		q := store.Query{Prefix: bound.Draw(t, "prefix"), Skip: rapid.SliceOfN(bound, 0, 4).Draw(t, "skip")}
		q.Cursor = bound.Draw(t, "cursor")
		all := spans(q)
		for i, span := range all {
			if both := span.From + " " + span.To; !utf8.ValidString(both) || strings.Contains(both, "\x00") || i > 0 && all[i-1].To > span.From {
				t.Fatalf("the spans are %q", all)
			}
		}
		for _, name := range rapid.SliceOfN(name, 200, 200).Draw(t, "names") {
			if held := slices.ContainsFunc(all, func(s Span) bool { return s.holds(name) }); held != q.Wants(name) {
				t.Fatalf("the spans %q hold %q: %t", all, name, held)
			}
		}
	})
}

func TestSlowPageEndsShortAndReadsNothingSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all, want, got []string
		q := store.Query{Limit: 100}
		for i := range 20 {
			plain := fmt.Sprintf("%02d", i)
			all, want, q.Skip = append(all, plain, plain+"/1", plain+"/2"), append(want, plain), append(q.Skip, plain+"/")
		}
		read := func(ctx context.Context, span Span, _ int) (found []store.Record, _ error) {
			time.Sleep(PageTime)
			for _, name := range all {
				if span.holds(name) {
					found, got = append(found, store.Record{Name: name}), append(got, name)
				}
			}
			return found, ctx.Err()
		}
		for more := true; more; more = q.Cursor != "" {
			var err error
			if _, q.Cursor, err = PageInOrder(t.Context(), q, read); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("read %q, want %q", got, want)
		}
	})
}
