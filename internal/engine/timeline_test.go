package engine

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/clocktest"
)

const day = 24 * time.Hour

func sinceStart(t *timeline) time.Duration {
	t.advance()
	return t.now - time.Duration(clocktest.Start.UnixNano())
}

func TestOneWildReadingIsIgnored(t *testing.T) {
	for skip := range 5 { // three at the start, then two later ones
		for _, by := range []time.Duration{50 * day, -50 * day} {
			c := clocktest.Manual(clocktest.Start)
			c.DistortOnce(skip, by)
			line := newTimeline(c, false)
			for _, want := range []time.Duration{time.Hour, 2 * time.Hour} {
				c.Advance(time.Hour)
				if got := sinceStart(&line); got != want || line.jumps != 0 {
					t.Errorf("reading %d off by %s: time is %s after %d jumps, want %s", skip, by, got, line.jumps, want)
				}
			}
		}
	}
}

func TestFollowsAJumpAhead(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	line := newTimeline(c, false)
	c.Jump(day)
	if got := sinceStart(&line); got != day || line.jumps != 1 {
		t.Errorf("time is %s after %d jumps", got, line.jumps)
	}
}

func TestSlowsDownAfterAJumpBack(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	line := newTimeline(c, false)
	c.Jump(-2 * time.Second)
	for second, want := range []struct{ nowMs, leadMs int64 }{{0, 2000}, {500, 1500}, {1000, 1000}, {1500, 500}, {2000, 0}, {3000, 0}} {
		if now := sinceStart(&line); now.Milliseconds() != want.nowMs || line.lead().Milliseconds() != want.leadMs {
			t.Errorf("second %d: time %s, lead %s; want %v", second, now, line.lead(), want)
		}
		c.Advance(time.Second)
	}
}

func TestWaitReachesItsTargetExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	c := clocktest.Manual(clocktest.Start)
	line := newTimeline(c, false)
	for range 1000 {
		c.Jump(time.Duration(random.IntN(2000)-1000) * time.Millisecond)
		line.advance()
		target := line.now + time.Duration(1+random.IntN(1000))*time.Millisecond
		c.Advance(line.waitFor(target))
		if line.advance(); line.now != target {
			t.Fatalf("missed the target by %s", line.now-target)
		}
	}
}

func TestLargeJumpsNeedConfirming(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	jumps := 0
	e, err := New(Config{Shape: shapeOf(1, 1, 0), Clock: c, Gated: true, OnJump: func() { jumps++ }})
	if err != nil {
		t.Fatal(err)
	}
	check := func(want time.Duration, disputed bool, wantJumps int) {
		t.Helper()
		s := e.Status()
		if got := time.UnixMilli(s.NowMs).Sub(clocktest.Start); got != want || s.Disputed != disputed || jumps != wantJumps {
			t.Errorf("time %s, disputed %t, %d jumps; want %s, %t, %d", got, s.Disputed, jumps, want, disputed, wantJumps)
		}
	}
	c.Jump(40 * time.Second)
	check(40*time.Second, false, 1)
	c.Jump(40 * time.Second) // small jumps add up
	check(40*time.Second, true, 2)
	c.Advance(time.Second)
	e.ConfirmClock(clocktest.Start.Add(time.Second))
	check(41*time.Second, true, 2)
	e.ConfirmClock(c.Now())
	check(81*time.Second, false, 3)
}

func TestAResetOfTheMonotonicClockIsNoJump(t *testing.T) {
	c := clocktest.Manual(clocktest.Start)
	line := newTimeline(c, true)
	c.Advance(-day)
	c.Jump(day)
	line.advance()
	c.Advance(time.Second)
	if got := sinceStart(&line); got != time.Second || line.jumps != 0 || line.disputed {
		t.Errorf("time is %s after %d jumps; disputed: %t", got, line.jumps, line.disputed)
	}
}
