// Package runbuffer hands out snowflake IDs from runs that it fetches ahead of need. It does no I/O of its own.
//
//  1. Each ID of a reply is handed out at most once, in the order of the replies.
//  2. A call gets an ID only if its request was sent after the call began, or less than the max age before.
//  3. At most one request is in flight, and only a call starts one. No timer does.
package runbuffer

import (
	"container/list"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

var errClosed = fmt.Errorf("the client is %w", firn.ErrClosed)

// Settings are all required.
type Settings struct {
	// Fetch returns 1 to count IDs, or an error for the callers. It ends with its context, and within Timeout.
	Fetch func(ctx context.Context, count int) ([]batch.Run, error)

	MaxAge  time.Duration
	Timeout time.Duration // the longest that a call waits without getting an ID
	Logger  *slog.Logger
}

// Stats counts from the making of a Buffer.
type Stats struct {
	Requests, Fetched int
	Waits             int // calls that had to wait for a reply
}

// A Buffer is a [firn.Source], and is safe for concurrent use.
type Buffer struct {
	window   atomic.Pointer[window]
	made     time.Time // all other times count from this
	settings Settings
	requests sync.WaitGroup

	mu      sync.Mutex
	held    stock
	waiters list.List // of *waiter, in the order of their turns
	pace    pace
	stats   Stats
	closed  bool

	abandon   context.CancelFunc // the request in flight, or nil
	endsBy    time.Duration      // that request
	lastError error
	retryAt   time.Duration
}

var _ firn.Source = (*Buffer)(nil)

// New returns a Buffer that has asked for nothing yet.
func New(settings Settings) *Buffer {
	b := &Buffer{settings: settings, made: time.Now()}
	b.window.Store(shut)
	return b
}

// now reads only the monotonic clock. Every call pays for that, so the age holds after a freeze of the process.
func (b *Buffer) now() time.Duration { return time.Since(b.made) }

// NextID returns an ID from memory, or waits for the next reply if none there is fresh.
func (b *Buffer) NextID(ctx context.Context) (firn.ID, error) {
	if w := b.window.Load(); b.now() < w.until {
		if end := w.taken.Add(1); end <= int64(w.Count) {
			return w.First + firn.ID((end-1)*w.Stride), nil
		}
	}
	var space [1]batch.Run
	runs, err := b.takeOrWait(ctx, space[:0], 1)
	if err != nil {
		return 0, err
	}
	return runs[0].First, nil
}

// AppendIDs appends n IDs, 0 to [firn.MaxBatch], to dst. On error it returns dst unchanged.
func (b *Buffer) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	extended, err := batch.Extend(dst, n)
	if err != nil || n == 0 {
		return dst, err
	}
	var space [4]batch.Run
	runs := space[:1]
	var ok bool
	if runs[0], ok = b.window.Load().take(n, b.now()); !ok {
		if runs, err = b.takeOrWait(ctx, space[:0], n); err != nil {
			return dst, err
		}
	}
	rest := extended[len(dst):]
	for _, run := range runs {
		batch.Fill(rest[:run.Count], run.First, firn.ID(run.Stride))
		rest = rest[run.Count:]
	}
	return extended, nil
}

// takeOrWait returns runs of n IDs in all. It appends them to dst if they are at hand.
func (b *Buffer) takeOrWait(ctx context.Context, dst []batch.Run, n int) ([]batch.Run, error) {
	b.mu.Lock()
	now := b.now()
	if run, ok := b.window.Load().take(n, now); ok { // whoever had the lock before has opened a new window
		b.mu.Unlock()
		return append(dst, run), nil
	}
	b.shutWindow()
	b.held.dropSentBy(now - b.settings.MaxAge)
	var (
		w   *waiter
		err error
	)
	switch {
	case b.closed:
		err = errClosed
	case b.held.count >= n:
		dst = b.held.take(dst, n)
	case ctx.Err() != nil:
		err = b.gaveUp(ctx.Err())
	default:
		w = b.enqueue(n, now)
	}
	if w != nil || err == nil && b.prefetchIsDue(now) {
		b.request(now)
	}
	b.openWindow(now)
	b.mu.Unlock()
	if w != nil {
		return b.await(ctx, w)
	}
	return dst, err
}

// Drop forgets every ID that is held or on its way. Calls that are waiting start again with the next request.
func (b *Buffer) Drop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop()
}

func (b *Buffer) drop() {
	b.shutWindow()
	b.held, b.pace = stock{}, pace{}
	if b.abandon != nil {
		b.abandon()
	}
	for w := range b.eachWaiter {
		w.runs, w.lacks = nil, w.count
	}
}

// Close gives waiting and later calls [firn.ErrClosed].
func (b *Buffer) Close() {
	b.mu.Lock()
	b.closed = true
	b.drop()
	for w := range b.eachWaiter {
		b.release(w, errClosed)
	}
	b.mu.Unlock()
	b.requests.Wait()
}

// Stats returns the counts so far.
func (b *Buffer) Stats() Stats {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stats
}
