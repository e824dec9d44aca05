package segment_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// Under synctest this host's clock starts at midnight of 1 January 2000, in UTC.

// A clockStore has a clock of its own, which is ahead of this host's by lead.
type clockStore struct {
	*faultyStore
	lead atomic.Int64
}

func (s *clockStore) Now(ctx context.Context) (time.Time, error) {
	err := s.travel(ctx)
	return time.Now().Add(time.Duration(s.lead.Load())).Round(0), err
}

func wantDateOf(t *testing.T, id firn.ID, zone *time.Location, began time.Time) {
	t.Helper()
	date := strconv.FormatInt(int64(id), 10)[:8]
	if date < began.Add(-time.Second).In(zone).Format("20060102") || date > time.Now().In(zone).Format("20060102") {
		t.Fatalf("got ID %d at %v", id, time.Now().In(zone))
	}
}

func TestDatedKeyRestartsAtMidnightOfItsZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, k := defineOrderKey(t, newStore(), segment.Spec{Period: "day", Zone: "Asia/Shanghai", Format: "ORD-{yyyy}{mm}{dd}-{n}"})
		wantNext(t, k, 20000101000001)
		time.Sleep(15 * time.Hour)
		wantNext(t, k, 20000101000002)
		time.Sleep(time.Hour + time.Second)
		wantNext(t, k, 20000102000001)

		label, err := k.Label(20000102000001)
		check(t, err)
		if id, err := k.ParseLabel(label); label != "ORD-20000102-000001" || id != 20000102000001 {
			t.Errorf("the label is %q, which reads as %d, %v", label, id, err)
		}
	})
}

func TestDateIsRightOverMidnightAtAnyRate(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	// The clocks went forward on 26 March and back on 29 October.
	for _, midnight := range []time.Time{time.Date(2000, 3, 27, 0, 0, 0, 0, berlin), time.Date(2000, 10, 30, 0, 0, 0, 0, berlin)} {
		for _, perPause := range []int{1, 1000} { // the second is fast enough to skip the clock
			synctest.Test(t, func(t *testing.T) {
				st := newStore()
				st.latency.Store(int64(30 * time.Millisecond))
				_, k := defineOrderKey(t, st, segment.Spec{Period: "day", Digits: 9, Zone: "Europe/Berlin"})
				time.Sleep(time.Until(midnight.Add(-20 * time.Hour)))
				ids := draw(t, k, 1)
				for time.Sleep(time.Until(midnight.Add(-2 * time.Second))); time.Since(midnight) < 2*time.Second; time.Sleep(70 * time.Millisecond) {
					began := time.Now()
					ids = append(ids, draw(t, k, int64(perPause))...)
					wantDateOf(t, ids[len(ids)-1], berlin, began)
				}
				wantRising(t, ids)
			})
		}
	}
}

func TestEveryCallDropsYesterdayAfterAnIdleNight(t *testing.T) {
	for name, call := range map[string]func(context.Context, *segment.Key) (firn.ID, error){
		"NextID":    func(ctx context.Context, k *segment.Key) (firn.ID, error) { return k.NextID(ctx) },
		"NextRange": func(ctx context.Context, k *segment.Key) (firn.ID, error) { return k.NextRange(ctx, 3) },
		"AppendIDs": func(ctx context.Context, k *segment.Key) (firn.ID, error) {
			ids, err := k.AppendIDs(ctx, nil, 3)
			return append(ids, 0)[0], err
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				st := newStore()
				_, k := defineOrderKey(t, st, segment.Spec{Period: "day"})
				draw(t, k, 500)
				time.Sleep(25 * time.Hour)

				st.down.Store(true)
				_, err := call(t.Context(), k)
				wantError(t, err, firn.ErrUnavailable)
				st.down.Store(false)
				if id, err := call(t.Context(), k); id != 20000102000001 {
					t.Errorf("got %d, %v", id, err)
				}
			})
		})
	}
}

func TestStoreClockOpensThePeriod(t *testing.T) {
	for lead, want := range map[time.Duration]firn.ID{-36 * time.Hour: 19991230000001, 36 * time.Hour: 20000102000001} {
		synctest.Test(t, func(t *testing.T) {
			st := &clockStore{faultyStore: newStore()}
			st.lead.Store(int64(lead))
			_, k := defineOrderKey(t, st, segment.Spec{Period: "day"})
			wantNext(t, k, want)
			time.Sleep(12*time.Hour + time.Second)
			wantNext(t, k, want+1_000_000)
		})
	}
}

func TestDatedKeyWaitsForAClockThatWentBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := &clockStore{faultyStore: newStore()}
		st.lead.Store(int64(25 * time.Hour))
		_, k := defineOrderKey(t, st, segment.Spec{Period: "day", Step: 10})
		wantNext(t, k, 20000102000001)

		st.lead.Store(0)
		k = orderKey(t, newAllocator(t, st))
		_, err := k.NextID(t.Context())
		wantError(t, err, firn.ErrClock)
		time.Sleep(24 * time.Hour)
		wantNext(t, k, 20000102000011)
	})
}

func TestRangeThatArrivesAfterItsPeriodIsNotUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStore()
		_, k := defineOrderKey(t, st, segment.Spec{Period: "day", Ordered: true})
		time.Sleep(24*time.Hour - 2500*time.Millisecond)
		st.latency.Store(int64(1200 * time.Millisecond))
		wantNext(t, k, 20000102000001)
	})
}

func TestFullPeriodNeverSpills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, k := defineOrderKey(t, newStore(), segment.Spec{Period: "day", Digits: 2})
		_, err := k.NextRange(t.Context(), 100)
		wantError(t, err, firn.ErrExhausted)
		wantError(t, a.Advance(t.Context(), "order", 2000010201), firn.ErrInvalid)

		ids, err := drain(t, k)
		wantError(t, err, firn.ErrExhausted)
		if len(ids) != 99 || ids[98] != 2000010199 || k.Stats().Fullness != 1 {
			t.Fatalf("the day had %v, and the key is %v full", ids, k.Stats().Fullness)
		}
		time.Sleep(24 * time.Hour)
		wantNext(t, k, 2000010201)
	})
}

func TestFreshFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(23 * time.Hour)
		_, k := defineOrderKey(t, newStore(), segment.Spec{Period: "day"})
		yesterday := next(t, k)
		if fresh, limited := k.FreshFor(yesterday); !limited || fresh < 59*time.Minute || fresh > time.Hour+time.Second {
			t.Errorf("an hour before midnight an ID is fresh for %v, %v", fresh, limited)
		}
		time.Sleep(2 * time.Hour)
		next(t, k)
		if fresh, limited := k.FreshFor(yesterday); !limited || fresh != 0 {
			t.Errorf("yesterday's ID is fresh for %v, %v", fresh, limited)
		}
		for spec, want := range map[segment.Spec]bool{{Ordered: true}: true, {Max: 9}: false, {}: false} {
			_, k := defineOrderKey(t, newStore(), spec)
			if fresh, limited := k.FreshFor(next(t, k)); fresh != 0 || limited != want {
				t.Errorf("%+v: fresh for %v, %v", spec, fresh, limited)
			}
		}
	})
}
