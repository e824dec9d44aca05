package service

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

func openWithLayout(t *testing.T, spec string, width int) *Service {
	t.Helper()
	layout, err := snowflake.ParseLayout(spec)
	if err != nil {
		t.Fatal(err)
	}
	cfg := &config.Config{Namespace: "test", Only: config.Snowflake, Layout: &layout, Width: width}
	s, err := Open(t.Context(), Options{Stores: &stores.Set{Config: cfg, Logger: slog.New(slog.DiscardHandler), Main: stores.Home{Store: new(store.Memory)}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestSnowflakeRuns(t *testing.T) {
	// Fake time starts in 2000. Ticks of 4 ms are slept through on it, and not in the kernel.
	const (
		usual  = "time:41,worker:10,sequence:12,epoch=1999-01-01,tick=4ms"
		coarse = "time:31,worker:10,sequence:12,epoch=1999-01-01,tick=1s"
		turns  = "time:31,sequence:22,machine:10,epoch=1999-01-01,tick=1s"
	)
	for name, c := range map[string]struct {
		layout                 string
		width, count, minCount int
		least, most, mostRuns  int
		longest                time.Duration
		refusal                string
	}{
		"exactly the most":             {usual, 16, MaxRunIDs, MaxRunIDs, MaxRunIDs, MaxRunIDs, 16 * 154, time.Second, ""},
		"spare IDs for 20 ms":          {usual, 1, MaxRunIDs, 1, 5 * 4096, 6 * 4096, 6, spareTime, ""},
		"no wait for a far tick":       {coarse, 1, MaxRunIDs, 1, 4096, 4096, 1, spareTime, ""},
		"the minimum is waited for":    {coarse, 1, MaxRunIDs, 5000, 8192, 8192, 2, time.Second, ""},
		"one worker above its machine": {turns, 1, 1_000_000, 1_000_000, 1_000_000, 1_000_000, 1, 0, ""},
		"workers in turn":              {turns, 3, 1_000_000, 1, MaxRuns, 3 * MaxRuns, MaxRuns, spareTime, ""},
		"too many runs":                {turns, 3, 1_000_000, 1_000_000, 0, 0, 0, 0, "more than 10000 runs"},
		"more than the layout gives":   {coarse, 2, 50_000, 50_000, 0, 0, 0, 0, "at most 40960 IDs"},
		"count too high":               {usual, 1, MaxRunIDs + 1, 1, 0, 0, 0, 0, "1 to 10000000"},
		"minimum above count":          {usual, 1, 5, 6, 0, 0, 0, 0, "min_count"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openWithLayout(t, c.layout, c.width)
				time.Sleep(2 * time.Second) // past the floor, and at the start of a tick
				start := time.Now()
				runs, err := s.SnowflakeRuns(c.count, c.minCount)
				if c.refusal != "" && (!errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), c.refusal)) || c.refusal == "" && err != nil {
					t.Fatalf("got the error %v, want %q", err, c.refusal)
				}
				if n, took := CountIDs(runs), time.Since(start); n < c.least || n > c.most || len(runs) > c.mostRuns || took > c.longest {
					t.Errorf("got %d IDs in %d runs after %v", n, len(runs), took)
				}
				if next, _ := s.NextSnowflake(); len(runs) > 0 {
					last := runs[len(runs)-1]
					if end := last.First + firn.ID(int64(last.Count-1)*last.Stride); next <= end {
						t.Errorf("the next ID, %d, is not above the runs' last, %d", next, end)
					}
				}
			})
		})
	}
}
