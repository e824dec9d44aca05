package clock

import (
	"testing"
	"time"
)

func TestRateErrsLow(t *testing.T) {
	const perMs = 2_000_000
	var r Rate
	var cycles uint64
	var at time.Duration
	observe := func(jump int64, preempted uint64) uint64 {
		cycles += uint64(perMs + jump)
		at += time.Millisecond
		r.Observe(cycles-preempted, at, cycles+preempted)
		return r.Cycles(time.Millisecond)
	}
	for i, reading := range []struct {
		jump      int64
		preempted uint64
		want      uint64
	}{
		{0, 0, 0}, {0, 0, 0}, {0, 0, perMs}, // it takes two measurements
		{3 * perMs, 0, perMs}, {0, 0, perMs}, // a small jump ahead
		{1 << 40, 0, 0}, {0, 0, 0}, {0, 0, perMs}, // a huge one
		{-1 << 41, 0, 0}, {0, 0, 0}, {0, 0, perMs}, // back
		{0, perMs / 2, perMs / 2},
	} {
		if got := observe(reading.jump, reading.preempted); got != reading.want {
			t.Errorf("reading %d: %d cycles per ms, want %d", i, got, reading.want)
		}
	}
}

func TestNapIsNeverShort(t *testing.T) {
	start := time.Now()
	Nap(300 * time.Microsecond)
	if slept := time.Since(start); slept < 300*time.Microsecond {
		t.Errorf("slept %s", slept)
	}
}
