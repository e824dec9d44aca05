package engine

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
)

// crowdedEngine has ticks of 2^20 slots on the real clock.
func crowdedEngine(t *testing.T) *Engine {
	if !clock.HasCycles {
		t.Skip("ticks are crowded only with the cycle counter")
	}
	shape := shapeOf(1, 19, 0)
	shape.EpochMs, shape.Ticks = 0, 1<<43
	return start(t, shape, clock.System{}, 0, 1)
}

// makeCrowded takes slots as many single calls would, but fast enough on any machine, until the open tick is crowded.
func makeCrowded(t *testing.T, e *Engine) {
	for !e.open.Load().crowded || e.open.Load().lasts.Load() == 0 {
		if _, _, err := e.reserve(crowdedPerMs); err != nil {
			t.Error(err)
			return
		}
	}
}

func TestCrowdedTickEndsWhenTheCallersStop(t *testing.T) {
	e := crowdedEngine(t)
	for taken := range callsPerClockRead {
		makeCrowded(t, e)
		for range taken {
			e.TryNext()
		}
		left := e.open.Load()
		for deadline := time.Now().Add(time.Minute); left.lasts.Load() != 0; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the tick never ends")
			}
		}
		before := time.Now().UnixMilli()
		id, err := next(t.Context(), e)
		if tick, _, _ := e.shape.Split(uint64(id)); err != nil || tick < before {
			t.Errorf("an ID of %d at %d: %v", tick, before, err)
		}
	}
}

func TestCrowdedTickEndsWithoutItsTimer(t *testing.T) {
	e := crowdedEngine(t)
	makeCrowded(t, e)
	e.endTimer.Stop()
	time.Sleep(5 * time.Millisecond)
	for range callsPerClockRead - 1 {
		e.TryNext()
	}
	if id := e.TryNext(); id != 0 {
		t.Errorf("the tick still gives %d", id)
	}
}

func TestUniqueInCrowdedTicks(t *testing.T) {
	e := crowdedEngine(t)
	var wg sync.WaitGroup
	got := make([][]firn.ID, 4)
	for caller := range got {
		wg.Go(func() {
			for len(got[caller]) < 20_000 {
				makeCrowded(t, e)
				for id := e.TryNext(); id != 0 && len(got[caller]) < 20_000; id = e.TryNext() {
					got[caller] = append(got[caller], id)
				}
			}
			if !slices.IsSorted(got[caller]) {
				t.Errorf("caller %d saw IDs fall", caller)
			}
		})
	}
	wg.Wait()
	if all := slices.Sorted(slices.Values(slices.Concat(got...))); len(slices.Compact(all)) != 80_000 {
		t.Error("IDs repeat")
	}
}

func TestBatchesDoNotCrowdATick(t *testing.T) {
	e := crowdedEngine(t)
	var ids []firn.ID
	for following := 0; following < 20; {
		last := e.open.Load()
		ids, _ = e.Append(t.Context(), ids[:0], 2*crowdedPerMs, nil)
		if open := e.open.Load(); open.crowded {
			t.Fatal("the tick is crowded")
		} else if open.index == last.index+1 {
			following++
		}
	}
}
