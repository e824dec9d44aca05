package main

import (
	"strings"
	"testing"
	"time"
)

func TestRange(t *testing.T) {
	isolate(t)
	const day = "529448671641600000\n529811059507199999\n" // 1,461 and 1,462 days after the epoch
	prints(t, "range 2024-01-01 2024-01-01", day)
	prints(t, "range 2024-01-01T08:00:00+08:00 2024-01-01t23:59:59.999z", day)
	prints(t, "range --json 2024-01-01 2024-01-01", `{"lo":"529448671641600000","hi":"529811059507199999",`+
		`"from":"2024-01-01T00:00:00.000Z","to":"2024-01-01T23:59:59.999Z","layout":"default"}`+"\n")
	says(t, "range 2024-01-01 2024-01-02T00:00:00Z", 0, "Assumed the zone UTC")
	says(t, "range --zone Asia/Shanghai 2024-01-01T09:30 2024-01-01", 0, "2024-01-01T09:30:00.000+08:00", "Assumed the zone Asia/Shanghai")
	if got := run(t, "range 2024-01-01T00:00:00Z 2024-01-02T00:00:00Z", ""); strings.Contains(got.stderr, "Assumed") {
		t.Errorf("got %+v", got)
	}
	says(t, "range 01/02/2024 2024-03-01", 2, "FROM", "2024-01-31")
	says(t, "range 2024-01-01 2024-02-30", 2, "TO")
	says(t, "range 2024-01-02 2024-01-01", 2, "before FROM")
	says(t, "range 2010-01-01 2010-01-02", 2, "2020")
	says(t, "range --zone Mars 2024-01-01 2024-01-01", 2, "--zone")
	says(t, "range 2024-01-01", 2, "FROM and TO")
}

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
		zone, err := loadZone(test.zone)
		if err != nil {
			t.Fatal(err)
		}
		day, err := parseMoment(test.day, zone)
		if err != nil || day.first.Format(time.DateOnly) != test.day || day.last.Sub(day.first)+1 != test.hours*time.Hour {
			t.Errorf("%+v: got %+v, %v", test, day, err)
		}
	}
}

func FuzzMoment(f *testing.F) {
	f.Add("2024-01-31")
	f.Add("2024-01-31 09:30:00.123+08")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := parseMoment(text, time.UTC); err == nil && !strings.Contains(text, m.last.Format(time.DateOnly)) {
			t.Errorf("%q was read as %v", text, m.last)
		}
	})
}
