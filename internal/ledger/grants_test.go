package ledger

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/internal/testing/seeded"
)

func TestGrantIsMissedOnlyIfItWasLost(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		rec, last := stored.Record{}.Clone(), map[string]int64{}
		for range rapid.IntRange(1, 8*maxGrants).Draw(t, "reservations") {
			holder := fmt.Sprint("h", rapid.IntRange(0, 3*maxGrants).Draw(t, "holder"))
			before := rec.Clone()
			rec.Mark += rapid.Int64Range(1, 9).Draw(t, "count")
			noteGrant(rec, holder, rec.Mark)
			last[holder] = rec.Mark

			noteGrant(before, "peer", rec.Mark+5) // the write is lost, and a peer takes the range
			if !readGrants(before).lacks(holder, rec.Mark) {
				t.Fatalf("%v hides the loss of %s's grant up to %d", before.Attrs, holder, rec.Mark)
			}
		}
		g := readGrants(rec)
		for holder, end := range last {
			if g.lacks(holder, end) || len(g.ends) != min(len(last), maxGrants) {
				t.Fatalf("%v lacks %s's grant up to %d, or lists too many or too few", rec.Attrs, holder, end)
			}
		}
	})
}

func TestFullListLeavesRoomForAFence(t *testing.T) {
	rec := stored.Record{Name: "default/key/k", Version: 1}.Clone()
	for i := range int64(2 * maxGrants) {
		noteGrant(rec, fmt.Sprintf("%0*d", holderBytes, i), math.MaxInt64-100+i)
	}
	if size := len(fmt.Sprint(rec.Fence("move", strings.Repeat("x", 1024)).Attrs)); size >= 4096 {
		t.Errorf("the attributes take %d bytes", size)
	}
}

// A DBA may have edited the record.
func FuzzGrants(f *testing.F) {
	f.Add("a:5 b:9", "3", int64(12))
	f.Add("me:99 me:7 :4 x: y ::: z:-1\tw:9223372036854775808", "junk", int64(8))
	f.Add(strings.Repeat("a:1 b:1 ", 40), "-7", int64(math.MaxInt64))
	f.Fuzz(func(t *testing.T, listed, since string, end int64) {
		rec := stored.Record{Attrs: map[string]string{stored.Grants: listed, stored.Since: since}}
		before := readGrants(rec)
		noteGrant(rec, "me", end)
		after := readGrants(rec)
		if after.lacks("me", end) || len(after.ends) > maxGrants || after.since < before.since {
			t.Fatalf("noting a grant up to %d left %v", end, rec.Attrs)
		}
		for holder, end := range before.ends {
			if after.lacks(holder, end) {
				t.Fatalf("the grant of %q up to %d is missing from %v", holder, end, rec.Attrs)
			}
		}
	})
}
