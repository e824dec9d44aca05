package segment_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// familyAndTaker returns an allocator with the family "t:", and a function that takes one ID of any key.
func familyAndTaker(t *testing.T, spec segment.Spec, options ...segment.Option) (*segment.Allocator, func(name string) (*segment.Key, error)) {
	t.Helper()
	a, err := segment.New(new(store.Memory), append(options, noLog)...)
	check(t, err)
	t.Cleanup(func() { a.Close() })
	spec.Family = true
	check(t, a.Define(t.Context(), "t:", spec))
	return a, func(name string) (*segment.Key, error) {
		k, err := a.Key(t.Context(), name)
		check(t, err)
		_, err = k.NextID(t.Context())
		return k, err
	}
}

func TestSummaryKeepsTheCountsOfEvictedKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const members = 50_001
		a, take := familyAndTaker(t, segment.Spec{}, segment.WithoutPrefetch())
		check(t, a.Create(t.Context(), "order", 1, 10))
		_, err := take("order")
		check(t, err)
		first, err := take("t:0")
		check(t, err)
		draw(t, first, 4)
		_, err = take("t:1")
		check(t, err)
		for i := 2; i < members; i++ {
			_, err := a.Key(t.Context(), fmt.Sprint("t:", i))
			check(t, err)
			time.Sleep(time.Millisecond) // under the limit on new keys
		}

		evicted := a.Summary()
		if len(evicted.Keys) != 1 || evicted.Issued != 7 || evicted.Families[0].Issued != 6 || evicted.Families[0].Held >= members {
			t.Fatalf("after an eviction: %+v", evicted)
		}
		draw(t, first, 1)
		if back := a.Summary(); back.Issued != 8 || back.Families[0].Issued != 7 || back.Families[0].Held != evicted.Families[0].Held+1 {
			t.Errorf("after a key came back: %+v", back)
		}
	})
}

func TestSummaryForgetsFullnessThatIsPast(t *testing.T) {
	for name, c := range map[string]struct {
		spec segment.Spec
		end  func(*testing.T, *segment.Allocator)
	}{
		"next day": {segment.Spec{Period: "day", Digits: 1}, func(*testing.T, *segment.Allocator) { time.Sleep(25 * time.Hour) }},
		"retired":  {segment.Spec{Max: 9}, func(t *testing.T, a *segment.Allocator) { check(t, a.Retire(t.Context(), "t:busy")) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, take := familyAndTaker(t, c.spec)
				var err error
				for range 10 {
					_, err = take("t:busy")
				}
				time.Sleep(time.Hour)
				if family := a.Summary().Families[0]; !errors.Is(err, firn.ErrExhausted) || family.Fullest != "t:busy" || family.Fullness != 1 {
					t.Fatalf("got %+v and %v, want a full key", family, err)
				}
				c.end(t, a)
				if family := a.Summary().Families[0]; family.Fullest != "" || family.Fullness != 0 {
					t.Errorf("got %+v, want no fullness", family)
				}
			})
		})
	}
}
