package runbuffer

import (
	"container/list"
	"context"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

// A waiter is a call that found too few IDs. The buffer's lock guards it until done is closed.
type waiter struct {
	count, lacks int
	counted      bool // it was waiting when the request in flight was sent
	giveUpAt     time.Duration
	place        *list.Element // nil once it is released

	done chan struct{}
	runs []batch.Run
	err  error
}

func (b *Buffer) enqueue(n int, now time.Duration) *waiter {
	w := &waiter{count: n, lacks: n, giveUpAt: now + b.settings.Timeout, done: make(chan struct{})}
	w.place = b.waiters.PushBack(w)
	b.stats.Waits++
	return w
}

// eachWaiter is an iterator, during which the current waiter may be released.
func (b *Buffer) eachWaiter(yield func(*waiter) bool) {
	for place := b.waiters.Front(); place != nil; {
		w := place.Value.(*waiter)
		if place = place.Next(); !yield(w) {
			return
		}
	}
}

func (b *Buffer) release(w *waiter, err error) {
	b.waiters.Remove(w.place)
	w.place, w.err = nil, err
	close(w.done)
}

// demand returns how many IDs the waiters lack, up to what one request may ask for.
func (b *Buffer) demand() (total int) {
	for w := range b.eachWaiter {
		total = min(total+w.lacks, firn.MaxBatch)
	}
	return total
}

// serveWaiters shares out the stock after a reply. One that is not fresh serves only those who were counted.
func (b *Buffer) serveWaiters(now time.Duration, fresh bool) {
	for w := range b.eachWaiter {
		if b.held.count == 0 {
			return
		}
		if !w.counted && !fresh {
			continue
		}
		n := min(w.lacks, b.held.count)
		w.runs, w.lacks, w.giveUpAt = b.held.take(w.runs, n), w.lacks-n, now+b.settings.Timeout
		if w.lacks == 0 {
			b.release(w, nil)
		} else {
			b.waiters.MoveToBack(w.place) // a call for millions must not hold up all others until it ends
		}
	}
}

func (b *Buffer) await(ctx context.Context, w *waiter) ([]batch.Run, error) {
	timer := time.NewTimer(b.settings.Timeout)
	defer timer.Stop()
	for {
		select {
		case <-w.done:
			return w.runs, w.err
		case <-ctx.Done():
		case <-timer.C:
		}
		b.mu.Lock()
		switch left := w.giveUpAt - b.now(); {
		case w.place == nil:
		case ctx.Err() != nil:
			b.release(w, b.gaveUp(ctx.Err()))
		case left > 0:
			timer.Reset(left)
		case w.counted && b.endsBy <= w.giveUpAt: // its request is failing this moment, and can say why
			timer.Reset(retryDelay)
		default:
			b.release(w, b.gaveUp(context.DeadlineExceeded))
		}
		b.mu.Unlock()
	}
}

// gaveUp quotes the last error and does not wrap it, since that was about another call. The caller holds b.mu.
func (b *Buffer) gaveUp(cause error) error {
	if b.lastError != nil {
		cause = fmt.Errorf("%w; the last error: %s", cause, b.lastError.Error())
	}
	return fmt.Errorf("%w: no server gave snowflake IDs in time: %w", firn.ErrUnavailable, cause)
}
