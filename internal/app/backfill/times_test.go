package backfill

import (
	"math"
	"testing"
	"time"
)

func TestReadTime(t *testing.T) {
	zone := time.FixedZone("", 3600)
	for _, value := range []any{
		"2024-03-01 13:00:00", " 2024-03-01t13:00 ", "2024-03-01T12:00:00.000Z", "2024-03-01 14:00:00+02", "2024-03-01 14:00:00+0200",
		"2024-03-01 12:00:00 UTC", "2024-03-01 07:00:00 -0500 EST m=+0.01", "2024-03-01 14:00:00 +02:00", []byte("1709294400.000"),
		"1709294400000", int64(1709294400e6), int64(1709294400e9), 1709294400e3, 2460371.0, base.Add(time.Hour),
	} {
		if got, problem := readTime(value, false, zone); problem != noFlaw || !got.Equal(base) {
			t.Errorf("%v gave %v, flaw %d", value, got, problem)
		}
	}
	for value, want := range map[any]flaw{
		nil: missing, "": missing, int64(0): missing, "0000-00-00": missing, "infinity": inFuture, "-infinity": beforeEpoch,
		"03/01/2024": unreadable, "2024-02-30": unreadable, "2024-03-00": unreadable, "NaN": unreadable, math.Inf(1): unreadable, true: unreadable,
	} {
		if _, got := readTime(value, false, zone); got != want {
			t.Errorf("%v has flaw %d, want %d", value, got, want)
		}
	}
}

func FuzzReadText(f *testing.F) {
	f.Add("2024-03-01T12:00:00.5+01:00")
	f.Add("1709294400.25")
	f.Fuzz(func(t *testing.T, text string) {
		moment, problem := readText(text, time.UTC)
		if moment = moment.UTC(); problem != noFlaw || moment.Year() < 0 || moment.Year() > 9999 {
			return
		}
		if again, problem := readText(moment.Format(time.RFC3339Nano), time.UTC); problem != noFlaw || !again.Equal(moment) {
			t.Errorf("%q is %v, which reads back as %v", text, moment, again)
		}
	})
}
