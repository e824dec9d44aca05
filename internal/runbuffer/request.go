package runbuffer

import (
	"context"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

const (
	firstCount = 64
	leastCount = 16

	// A request asks for at most growth times the IDs used since the last, so a short burst wastes little.
	growth = 4

	// retryDelay spaces the requests that no caller waits for, while they fail.
	retryDelay = 100 * time.Millisecond
)

// A pace is what was true when the last request that succeeded was sent. It is zero before the first.
type pace struct {
	sent time.Duration
	used int64

	// reserve is half of what was asked for. With no more than that held, the next request is due.
	// So it is due at once after a short reply, which shows that the server can barely keep up.
	reserve int
}

// halfLifeEnds returns when the newest IDs have had half of their time.
func (b *Buffer) halfLifeEnds() time.Duration { return b.pace.sent + b.settings.MaxAge/2 }

func (b *Buffer) prefetchIsDue(now time.Duration) bool {
	return now >= b.retryAt && (b.held.count <= b.pace.reserve || now >= b.halfLifeEnds())
}

// countToHold returns how many IDs the callers would use within the max age, at their present rate.
func (b *Buffer) countToHold(now time.Duration) int {
	switch {
	case b.settings.MaxAge == 0:
		return 0
	case b.pace == pace{}:
		return firstCount
	}
	lives := min(float64(b.settings.MaxAge)/float64(max(now-b.pace.sent, 1)), growth)
	return max(int(min(float64(b.held.used-b.pace.used)*lives, firn.MaxBatch)), leastCount)
}

// request starts one, unless one is in flight. The caller holds b.mu.
func (b *Buffer) request(now time.Duration) {
	if b.abandon != nil {
		return
	}
	count := max(b.countToHold(now), b.demand())
	next := pace{sent: now, used: b.held.used, reserve: count / 2}
	for w := range b.eachWaiter {
		w.counted = true
	}
	b.stats.Requests++
	ctx, cancel := context.WithCancel(context.Background())
	b.abandon, b.endsBy = cancel, now+b.settings.Timeout
	b.requests.Go(func() {
		defer cancel()
		runs, err := b.settings.Fetch(ctx, count)
		if before, after := b.settle(ctx, next, runs, err); before == nil && after != nil {
			b.settings.Logger.Warn("cannot fetch snowflake IDs", "error", after)
		} else if before != nil && after == nil {
			b.settings.Logger.Info("fetching snowflake IDs again")
		}
	})
}

// settle takes the outcome of a request, and returns the last error before and after it.
func (b *Buffer) settle(request context.Context, next pace, runs []batch.Run, err error) (before, after error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	b.shutWindow()
	b.abandon, before = nil, b.lastError
	switch {
	case request.Err() != nil: // it was abandoned
	case err != nil:
		b.lastError, b.retryAt = err, now+retryDelay
		for w := range b.eachWaiter {
			if w.counted {
				b.release(w, err)
			}
		}
	default:
		b.lastError, b.retryAt, b.pace = nil, 0, next
		b.held.dropSentBy(now - b.settings.MaxAge/2) // or else a steady caller would always get the oldest IDs allowed
		b.stats.Fetched += b.held.add(runs, next.sent)
		b.serveWaiters(now, now-next.sent < b.settings.MaxAge)
		b.held.dropSentBy(now - b.settings.MaxAge)
	}
	if b.waiters.Len() > 0 {
		b.request(now)
	}
	b.openWindow(now)
	return before, b.lastError
}
