package keyspec

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/firn/firn"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestPeriodOpensAndEnds(t *testing.T) {
	for _, c := range []struct {
		period, zone, now string
		first             int64
		lasts             time.Duration
	}{
		{"day", "UTC", "2026-12-25T23:59:59Z", 20261225000001, time.Second},
		{"day", "Asia/Shanghai", "2026-12-25T16:00:00Z", 20261226000001, 24 * time.Hour},
		{"day", "Asia/Kathmandu", "2026-12-25T18:00:00Z", 20261225000001, 15 * time.Minute},
		{"day", "Europe/Berlin", "2027-03-28T00:00:00+01:00", 20270328000001, 23 * time.Hour},
		{"day", "Europe/Berlin", "2027-10-31T00:00:00+02:00", 20271031000001, 25 * time.Hour},
		{"day", "America/Santiago", "2024-09-07T23:00:00-04:00", 20240907000001, time.Hour},        // no midnight follows
		{"day", "America/Havana", "2024-11-02T23:00:00-04:00", 20241102000001, time.Hour},          // two follow
		{"day", "America/Santiago", "2024-04-06T23:30:00-03:00", 20240406000001, 90 * time.Minute}, // the last hour comes twice
		{"day", "Pacific/Apia", "2011-12-29T23:00:00-10:00", 20111229000001, time.Hour},            // the 30th was left out
		{"month", "UTC", "2028-02-01T00:00:00Z", 202802000001, 29 * 24 * time.Hour},
		{"year", "UTC", "2028-01-01T00:00:00Z", 2028000001, 366 * 24 * time.Hour},
	} {
		room, err := newKind(t, Spec{Period: c.period, Zone: c.zone}).Room("order", 1, at(t, c.now))
		if err != nil || room.First != c.first || room.Lasts != c.lasts || room.Left != 999_999 {
			t.Errorf("%+v: got %+v, %v", c, room, err)
		}
	}
}

func TestRoomKeepsToTheCalendar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zones := []string{"UTC", "America/Santiago", "America/Havana", "Asia/Beirut", "Australia/Lord_Howe", "Pacific/Kiritimati"}
	for period, layout := range map[string]string{"day": "20060102", "month": "200601", "year": "2006"} {
		for range 2000 {
			k := newKind(t, Spec{Period: period, Digits: 1 + random.IntN(idDigits-len(layout)), Zone: zones[random.IntN(len(zones))]})
			now := christmas.Add(time.Duration(random.Int64N(int64(20 * 365 * 24 * time.Hour))))
			room, err := k.Room("order", 1, now)
			if err != nil {
				t.Fatal(err)
			}
			date := func(moment time.Time) string { return moment.In(k.zone).Format(layout) }
			first, last := strconv.FormatInt(room.First, 10), strconv.FormatInt(room.First+room.Left-1, 10)
			end := now.Add(room.Lasts)
			if first[:len(layout)] != date(now) || last[:len(layout)] != date(now) || len(last) != len(layout)+k.Digits ||
				date(end.Add(-1)) != date(now) || date(end) == date(now) {
				t.Fatalf("%+v at %v has %+v", k.Spec, now, room)
			}
		}
	}
}

func TestRoomRunsOut(t *testing.T) {
	dated, bounded := Spec{Period: "day", Digits: 2}, Spec{Max: math.MaxInt32}
	for _, c := range []struct {
		spec       Spec
		mark, left int64
		want       error
	}{
		{dated, 2026122599, 1, nil},
		{dated, 2026122600, 0, firn.ErrExhausted},
		{dated, 2026122500, 99, nil}, // yesterday was full
		{dated, 2026122601, 0, firn.ErrClock},
		{Spec{Period: "day", Digits: 2, Max: 2026122510}, 1, 10, nil},
		{bounded, math.MaxInt32, 1, nil},
		{bounded, math.MaxInt32 + 1, 0, firn.ErrExhausted},
		{Spec{}, math.MaxInt64, 0, firn.ErrExhausted},
	} {
		if room, err := newKind(t, c.spec).Room("order", c.mark, christmas); room.Left != c.left || !errors.Is(err, c.want) {
			t.Errorf("%+v: got %+v, %v", c, room, err)
		}
	}
}

func TestRangesStaySmallBesideTheRoom(t *testing.T) {
	k := newKind(t, Spec{Max: 1_000_000})
	for mark, most := range map[int64]int64{1: 10_000, 999_001: 62, 1_000_000: 1} {
		if room, _ := k.Room("order", mark, christmas); room.Most != most {
			t.Errorf("at %d a range may have %d IDs, want %d", mark, room.Most, most)
		}
	}
}

func TestFullness(t *testing.T) {
	dated, block := newKind(t, Spec{Period: "day", Digits: 1}), newKind(t, Spec{Start: 1001, Max: 2000})
	for _, c := range []struct {
		kind *Kind
		mark int64
		want float64
	}{
		{block, 1001, 0}, {block, 1501, 0.5}, {block, 2001, 1}, {block, 9000, 1},
		{dated, 202612251, 0}, {dated, 202612254, 1.0 / 3}, {dated, 202612260, 1}, {dated, 202612250, 0},
		{newKind(t, Spec{}), 1 << 62, 0},
	} {
		if got := c.kind.Fullness(c.mark, christmas); got != c.want {
			t.Errorf("%+v at %d is %v full, want %v", c.kind.Spec, c.mark, got, c.want)
		}
	}
}

func TestAdvanceAndRecoveryStayInThePeriod(t *testing.T) {
	k := newKind(t, Spec{Period: "day"})
	for to, allowed := range map[int64]bool{500: false, 20261225000500: true, 20261226000000: true, 20261226000001: false} {
		if err := k.CheckAdvance("order", 1, to, christmas); (err == nil) != allowed {
			t.Errorf("advancing to %d gave %v", to, err)
		}
	}
	for _, c := range [][3]int64{
		{20261225000100, 50, 20261225000150},
		{20261224000100, 50, 20261225000051},
		{20261225000100, 1_000_000, 20261226000000},
		{20261226000000, math.MaxInt64, 20261226000000},
	} {
		if got := k.Recovered(c[0], c[1], christmas); got != c[2] {
			t.Errorf("recovering %d by %d gave %d, want %d", c[0], c[1], got, c[2])
		}
	}
}
