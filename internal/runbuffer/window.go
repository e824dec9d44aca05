package runbuffer

import (
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

// A window is the start of the first held run, which callers take without the lock. It ends
// at the ID and at the time where something else is to do. It is shut before the stock changes.
type window struct {
	batch.Run
	until time.Duration

	// taken changes with every ID, so it has to itself the pair of cache lines that CPUs fetch together.
	_     [96]byte
	taken atomic.Int64 // may pass Count
	_     [120]byte
}

// shut is a window whose time is always over.
var shut = new(window)

// take claims n IDs, or none.
func (w *window) take(n int, now time.Duration) (batch.Run, bool) {
	for now < w.until {
		taken := w.taken.Load()
		if taken > int64(w.Count-n) {
			break
		}
		if w.taken.CompareAndSwap(taken, taken+int64(n)) {
			return batch.Run{First: w.First + firn.ID(taken*w.Stride), Count: n, Stride: w.Stride}, true
		}
	}
	return batch.Run{}, false
}

// shutWindow takes the IDs that were claimed out of the stock, and lets nobody claim more. The caller holds b.mu.
func (b *Buffer) shutWindow() {
	if w := b.window.Swap(shut); w != shut {
		b.held.use(int(min(w.taken.Swap(int64(w.Count)), int64(w.Count))))
	}
}

// openWindow follows shutWindow, under the same hold of b.mu.
func (b *Buffer) openWindow(now time.Duration) {
	if b.held.count == 0 {
		return
	}
	run, until := b.held.runs[0].Run, b.held.runs[0].sent+b.settings.MaxAge
	switch {
	case b.abandon != nil:
	case now < b.retryAt:
		until = min(until, b.retryAt)
	default:
		run.Count, until = min(run.Count, b.held.count-b.pace.reserve-1), min(until, b.halfLifeEnds())
	}
	if run.Count > 1 { // a window for each ID would be an allocation for each
		b.window.Store(&window{Run: run, until: until})
	}
}
