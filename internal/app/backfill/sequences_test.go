package backfill

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/snowflake"
)

func shapeOf(t *testing.T, spec string) engine.Shape {
	layout, err := snowflake.ParseLayout(spec)
	if err != nil {
		t.Fatal(err)
	}
	return engine.ShapeOf(layout.Epoch(), layout.Tick(), layout.Fields())
}

func TestSequencerNeverRepeats(t *testing.T) {
	for _, spec := range []string{"default", "js", "seconds", "time:41,sequence:1,worker:4,epoch=2020-01-01"} {
		shape, random := shapeOf(t, spec), rand.New(rand.NewPCG(1, 2))
		seen, lastOf := map[firn.ID]bool{0: true}, map[int64]firn.ID{}
		for range 3 { // runs, each of which knows only the IDs before it
			s := newSequencer(shape, 0, nil)
			for id := range seen {
				s.markTaken(int64(id))
			}
			for range 30_000 {
				// A few heavy ticks side by side, among many quiet ones.
				tick, quiet := random.Int64N(4), random.IntN(2) == 0
				if quiet {
					tick = 1e6 + random.Int64N(1e9)
				}
				id, late, err := s.take(tick)
				at, _, _ := shape.Split(uint64(id))
				if err != nil || seen[id] || id <= lastOf[tick] || at != tick+late || late < 0 || quiet && late > 0 {
					t.Fatalf("%s: tick %d got ID %d (seen: %v), %d ticks late, %v", spec, tick, id, seen[id], late, err)
				}
				seen[id], lastOf[tick] = true, id
			}
		}
	}
}

func TestQuietTicksShardEvenly(t *testing.T) {
	s := newSequencer(shapeOf(t, "default"), 1023, nil)
	var buckets [16]int
	for second := range int64(16_000) {
		id, _, _ := s.take(second * 1000)
		buckets[id%16]++
	}
	for _, count := range buckets {
		if count < 800 || count > 1200 {
			t.Fatalf("id %% 16 falls as %v", buckets)
		}
	}
}

func TestSequencerEndsWithTheLayout(t *testing.T) {
	shape := shapeOf(t, "js")
	last := shape.Ticks - 1
	s := newSequencer(shape, 1, map[int64]int64{last: 0})
	for range shape.PerTick() {
		if _, late, err := s.take(last); late != 0 || err != nil {
			t.Fatal(late, err)
		}
	}
	if _, _, err := s.take(last); !errors.Is(err, firn.ErrExhausted) {
		t.Fatal(err)
	}
}
