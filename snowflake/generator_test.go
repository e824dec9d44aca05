package snowflake_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/snowflake"
)

func onClock(t *testing.T, c snowflake.Clock, opts ...snowflake.Option) *snowflake.Generator {
	t.Helper()
	g, err := snowflake.New(0, 1, append(opts, snowflake.WithClock(c))...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func timeOf(id uint64) time.Time { return snowflake.DefaultLayout().Decode(id).Time }

func TestGeneratorPerRequest(t *testing.T) {
	var last uint64
	for range 100_000 {
		g, err := snowflake.New(0, 1)
		if err != nil {
			t.Fatal(err)
		}
		id := g.Next()
		if id <= last {
			t.Fatalf("%d after %d", id, last)
		}
		last = id
	}
}

func TestLayoutsOfOneShapeShareState(t *testing.T) {
	twitter, err1 := snowflake.New(1, 2, snowflake.WithLayout(mustLayout(t, "twitter")))
	leaf, err2 := snowflake.New(0, 34, snowflake.WithLayout(mustLayout(t, "leaf")))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	for range 10_000 {
		if a, b, c := twitter.Next(), leaf.Next(), twitter.Next(); a >= b || b >= c {
			t.Fatalf("%d, %d, %d do not rise", a, b, c)
		}
	}
}

func TestNewRefuses(t *testing.T) {
	if _, err := snowflake.New(9, 4, snowflake.WithWidth(4)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		region, worker uint32
		option         snowflake.Option
		kind           error
		text           string
	}{
		{32, 0, snowflake.WithWidth(1), firn.ErrInvalid, "region 32 is outside 0..31"},
		{0, 32, snowflake.WithWidth(1), firn.ErrInvalid, "worker 32 is outside 0..31"},
		{1, 0, snowflake.WithLayout(mustLayout(t, "leaf")), firn.ErrInvalid, "region 1 is outside 0..0"},
		{0, 0, snowflake.WithLayout(snowflake.Layout{}), firn.ErrInvalid, "zero Layout"},
		{0, 0, snowflake.WithWidth(0), firn.ErrInvalid, "width 0"},
		{8, 17, snowflake.WithWidth(16), firn.ErrInvalid, "past the last worker, 31"},
		{9, 7, snowflake.WithWidth(1), firn.ErrWorkerTaken, "overlap"},
		{9, 4, snowflake.WithWidth(2), firn.ErrWorkerTaken, "overlap"},
		{9, 0, snowflake.WithWidth(5), firn.ErrWorkerTaken, "overlap"},
		{0, 0, snowflake.WithLayout(mustLayout(t, "time:41,sequence:12,epoch=2199-01-01")), firn.ErrClock, "2199-01-01"},
		{0, 0, snowflake.WithLayout(mustLayout(t, "time:20,sequence:12,epoch=2001-01-01")), firn.ErrExhausted, "2001-01-01"},
	} {
		if _, err := snowflake.New(c.region, c.worker, c.option); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("got %v, want %v with %q", err, c.kind, c.text)
		}
	}
}

func TestFromEnv(t *testing.T) {
	t.Setenv("REGION_ID", "")
	for _, value := range []string{"unset", "", "abc", "-1", "32"} {
		if t.Setenv("WORKER_ID", value); value == "unset" {
			os.Unsetenv("WORKER_ID")
		}
		if _, err := snowflake.FromEnv(); !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), "set WORKER_ID") {
			t.Errorf("WORKER_ID %q gives %v", value, err)
		}
	}
	for env, want := range map[[2]string][2]uint32{{"", "0"}: {0, 0}, {"", " 7 "}: {0, 7}, {"3\r", "07"}: {3, 7}} {
		t.Setenv("REGION_ID", env[0])
		t.Setenv("WORKER_ID", env[1])
		g, err := snowflake.FromEnv()
		if err != nil {
			t.Fatal(err)
		}
		if _, region, worker, _ := snowflake.Parse(g.Next()); [2]uint32{region, worker} != want {
			t.Errorf("%q gives region %d, worker %d", env, region, worker)
		}
	}
}

func TestSkipsTheTickOfItsBirth(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	before := onClock(t, c).Next()
	if after := onClock(t, c).Next(); !timeOf(after).After(timeOf(before)) {
		t.Errorf("a restart issued %d in the tick of %d", after, before)
	}
}

func TestJitter(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	random := rand.New(rand.NewPCG(1, 2))
	c.Distort(func() time.Duration { return -time.Duration(random.IntN(2)) * 100 * time.Millisecond })
	g := onClock(t, c)
	var last uint64
	for range 50_000 {
		id := g.Next()
		if id <= last || timeOf(id).After(clocktest.Start.Add(c.Monotonic())) {
			t.Fatalf("%d after %d, at %s", id, last, c.Monotonic())
		}
		last = id
		c.Advance(time.Duration(random.IntN(500)) * time.Microsecond)
	}
}

func TestNeverStallsAfterAJumpBack(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	g := onClock(t, c)
	first := g.Next()
	c.Jump(-time.Hour)
	ids, err := g.AppendIDs(t.Context(), []firn.ID{firn.ID(first)}, 100_000)
	if err != nil || !slices.IsSorted(ids) || c.Monotonic() > 60*time.Millisecond {
		t.Fatalf("took %s of the clock's time: %v", c.Monotonic(), err)
	}
	if s := g.Stats(); s.ClockSteps != 1 || s.ClockLead.Round(time.Second) != time.Hour || s.Issued != 100_001 || s.TickWaits < 24 {
		t.Errorf("stats are %+v", s)
	}
}

func TestLayoutEnds(t *testing.T) {
	end := snowflake.DefaultLayout().End()
	var log bytes.Buffer
	logger := snowflake.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))
	if onClock(t, clocktest.Manual(clocktest.Start), logger); log.Len() != 0 {
		t.Errorf("decades before the end it logs %s", &log)
	}
	c := clocktest.Manual(end.Add(-30 * 24 * time.Hour))
	g := onClock(t, c, logger)
	if !strings.Contains(log.String(), "WARN") || !strings.Contains(log.String(), "2089-09-06") {
		t.Errorf("30 days before the end it logs %q", &log)
	}

	c.Advance(30*24*time.Hour - time.Millisecond)
	if id := g.Next(); int64(id) < 0 || !timeOf(id).Equal(end.Add(-time.Millisecond)) {
		t.Errorf("the last tick gives %d", id)
	}
	c.Advance(time.Millisecond)
	if _, err := g.NextID(t.Context()); !errors.Is(err, firn.ErrExhausted) {
		t.Errorf("past the end: %v", err)
	}
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, firn.ErrExhausted) {
			t.Errorf("Next past the end panics with %v", err)
		}
	}()
	g.Next()
}

func TestQuietIDsShardEvenly(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	g := onClock(t, c)
	var buckets [16]int
	for range 10_000 {
		buckets[g.Next()%16]++
		c.Advance(10 * time.Millisecond)
	}
	// 20% is five standard deviations.
	if slices.Min(buckets[:]) < 500 || slices.Max(buckets[:]) > 750 {
		t.Errorf("buckets are %v, want 625 within 20%%", buckets)
	}
}

func TestBusyGeneratorUsesEverySlot(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	g := onClock(t, c, snowflake.WithWidth(3))
	perMs := map[int]int{}
	for range 100_000 {
		id := g.Next()
		if timeOf(id).After(c.Now()) {
			t.Fatalf("%d is from the future", id)
		}
		perMs[timeOf(id).Nanosecond()/1e6]++
	}
	for ms := 2; ms <= 8; ms++ {
		if perMs[ms] != 3*4096 {
			t.Errorf("tick %d gave %d IDs", ms, perMs[ms])
		}
	}
}

func TestWaitFunc(t *testing.T) {
	c := clocktest.Manual(clocktest.Start.Add(300 * time.Microsecond))
	g := onClock(t, c)
	var waits []int64
	g.SetWaitFunc(func(until int64) {
		waits = append(waits, until-clocktest.Start.UnixMilli())
		_ = g.Stats() // would deadlock under the generator's lock
		c.Advance(snowflake.ToTime(until).Sub(c.Now()))
	})
	if _, err := g.AppendIDs(t.Context(), nil, 3*4096); err != nil || !slices.Equal(waits, []int64{1, 2, 3}) {
		t.Errorf("waited until %v: %v", waits, err)
	}
	g.SetWaitFunc(nil)
	if g.Next(); len(waits) != 3 {
		t.Errorf("waited until %v", waits)
	}
}

func TestWaitFuncMayTakeIDs(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	g, err := snowflake.New(0, 0, snowflake.WithClock(c))
	if err != nil {
		t.Fatal(err)
	}
	var inner []uint64
	g.SetWaitFunc(func(int64) { inner = append(inner, g.Next()) })
	if outer := g.Next(); len(inner) != 1 || inner[0] >= outer {
		t.Errorf("the function got %v, and its caller %d", inner, outer)
	}
}

func TestWaitHonoursTheContext(t *testing.T) {
	g, err := snowflake.New(0, 0, snowflake.WithLayout(mustLayout(t, "time:30,sequence:1,epoch=2020-01-01,tick=1m")))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	if ids, err := g.AppendIDs(ctx, []firn.ID{7}, 9); !errors.Is(err, context.DeadlineExceeded) || !slices.Equal(ids, []firn.ID{7}) {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestBatchSizes(t *testing.T) {
	g := onClock(t, clocktest.Manual(clocktest.Start))
	for n, want := range map[int]error{0: nil, -1: firn.ErrInvalid, firn.MaxBatch + 1: firn.ErrInvalid} {
		if ids, err := g.AppendIDs(t.Context(), nil, n); !errors.Is(err, want) || len(ids) != 0 {
			t.Errorf("count %d gives %d IDs, %v", n, len(ids), err)
		}
	}
}

func TestIssuingDoesNotAllocate(t *testing.T) {
	g, err := snowflake.New(20, 0, snowflake.WithWidth(16))
	if err != nil {
		t.Fatal(err)
	}
	ids := make([]firn.ID, 0, 100)
	if allocs := testing.AllocsPerRun(2000, func() {
		g.Next()
		_, _ = g.NextID(context.Background())
		_, _ = g.AppendIDs(context.Background(), ids, 100)
	}); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
