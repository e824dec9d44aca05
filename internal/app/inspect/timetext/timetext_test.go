package timetext

import (
	"strings"
	"testing"
	"time"
)

func TestADayIsAsLongAsItsZoneMakesIt(t *testing.T) {
	for _, test := range []struct {
		zone, day string
		hours     time.Duration
	}{
		{"Europe/Berlin", "2024-03-31", 23},
		{"Europe/Berlin", "2024-10-27", 25},
		{"America/Santiago", "2024-09-07", 24},
		{"America/Santiago", "2024-09-08", 23}, // it has no midnight
	} {
		zone, err := LoadZone(test.zone)
		if err != nil {
			t.Fatal(err)
		}
		day, err := ParseMoment(test.day, zone)
		if err != nil || day.First.Format(time.DateOnly) != test.day || day.Last.Sub(day.First)+1 != test.hours*time.Hour {
			t.Errorf("%+v: got %+v, %v", test, day, err)
		}
	}
}

func FuzzMoment(f *testing.F) {
	f.Add("2024-01-31")
	f.Add("2024-01-31 09:30:00.123+08")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := ParseMoment(text, time.UTC); err == nil && !strings.Contains(text, m.Last.Format(time.DateOnly)) {
			t.Errorf("%q was read as %v", text, m.Last)
		}
	})
}
