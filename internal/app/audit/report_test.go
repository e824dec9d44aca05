package audit

import (
	"slices"
	"testing"
	"time"

	"github.com/firn/firn/snowflake"
)

func TestReport(t *testing.T) {
	layout := snowflake.DefaultLayout()
	at := func(ms time.Duration) time.Time { return layout.Epoch().Add(ms * time.Millisecond) }
	const early, twice, thrice uint64 = 10<<22 | 33<<12, 20<<22 | 2<<12 | 5, 30<<22 | 33<<12 | 6

	report := setOf(t, thrice, twice, thrice, early, twice, thrice).Report(layout)

	if want := (Tally{IDs: 6, Distinct: 3, Repeated: 2, First: at(10), Last: at(30)}); report.Tally != want {
		t.Errorf("tally = %+v, want %+v", report.Tally, want)
	}
	workers := []Worker{
		{2, Tally{IDs: 2, Distinct: 1, Repeated: 1, First: at(20), Last: at(20)}},
		{33, Tally{IDs: 4, Distinct: 2, Repeated: 1, First: at(10), Last: at(30)}},
	}
	if !slices.Equal(report.Workers, workers) {
		t.Errorf("workers = %+v, want %+v", report.Workers, workers)
	}
	repeats := []Repeat{
		{twice, 2, snowflake.Parts{Time: at(20), Worker: 2, Sequence: 5}},
		{thrice, 3, snowflake.Parts{Time: at(30), Worker: 33, Sequence: 6}},
	}
	if got := slices.Collect(report.Repeats()); !slices.Equal(got, repeats) {
		t.Errorf("repeats = %+v, want %+v", got, repeats)
	}
}
