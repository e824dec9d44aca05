package segment_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

func TestStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := newOrderKey(t, newStore(), 1, 100)
		check(t, a.Create(t.Context(), "invoice", 1, 7))
		_, err := a.Key(t.Context(), "invoice")
		check(t, err)
		draw(t, k, 30)
		time.Sleep(10 * time.Second)

		want := []segment.Stats{
			{Name: "invoice", Step: 7},
			{Name: "order", Issued: 30, Rate: 3, Step: 400, CurrentSize: 100, CurrentUsed: 30, Prefetched: 400, Remaining: 470},
		}
		if got := a.Stats(); !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		time.Sleep(10 * time.Second)
		if rate := k.Stats().Rate; rate != 0 {
			t.Errorf("an idle key has the rate %v", rate)
		}
	})
}

func TestStatsTellOfAFailureAndOfRetirement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := defineOrderKey(t, newStore(), segment.Spec{Max: 3})
		_, err := drain(t, k)
		wantError(t, err, firn.ErrExhausted)
		wantError(t, k.Stats().Err, firn.ErrExhausted)
		time.Sleep(time.Minute)
		check(t, k.Stats().Err)

		check(t, a.Retire(t.Context(), "order"))
		synctest.Wait()
		if !k.Stats().Retired {
			t.Error("the key does not count as retired")
		}
		check(t, a.Change(t.Context(), "order", func(s *segment.Spec) { s.Max = 10 }))
		check(t, a.Revive(t.Context(), "order"))
		if wantNext(t, k, 4); k.Stats().Retired {
			t.Error("the key still counts as retired")
		}
	})
}
