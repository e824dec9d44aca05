package segment

import (
	"container/list"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/ledger"
)

// A Key issues the IDs of one business key, in strictly rising order. It is a
// [firn.Source] and is safe for concurrent use.
//
// A call that finds too few IDs in memory waits for the store. It gives up with
// [firn.ErrUnavailable], having used no ID, when its context ends, when the
// store keeps failing, or after ten seconds.
type Key struct {
	buffer buffer
	name   string
	alloc  *Allocator

	spellings int // guarded by alloc.mu

	mu      sync.Mutex
	waiters list.List // of *waiter, oldest first
	pace    pace
	meter   meter
	closed  bool
	halted  bool

	fetching  bool
	failures  int // reservations that failed in a row
	lastError error
	retryAt   time.Time

	starved     uint64
	fetchErrors uint64
}

var _ firn.Source = (*Key)(nil)

// A waiter is a call that ran dry. Whoever takes it off the queue sets parts or err and closes done.
type waiter struct {
	count       int64
	consecutive bool

	done  chan struct{}
	parts []ledger.Range
	err   error
}

func newKey(alloc *Allocator, entry ledger.Entry) *Key {
	k := &Key{name: entry.Name, alloc: alloc, pace: newPace(entry.Step), meter: newMeter(time.Now())}
	k.buffer.current.Store(new(cursor))
	return k
}

// NextID returns the key's next ID, as a rule from memory and at once. It waits
// for the store only at the key's first use, or if the reserved IDs have run out.
// Beside [firn.ErrUnavailable] it returns [firn.ErrHalted] after the store has
// lost writes, [firn.ErrExhausted] at 2^63, and [firn.ErrClosed] after Close.
func (k *Key) NextID(ctx context.Context) (firn.ID, error) {
	c := k.buffer.current.Load()
	end := c.taken.Add(1)
	if end <= c.lookAheadAt.Load() {
		return firn.ID(c.First + end - 1), nil
	}
	if end <= c.Count {
		k.lookAhead()
		return firn.ID(c.First + end - 1), nil
	}
	return k.NextRange(ctx, 1)
}

// NextRange takes n consecutive IDs, 1 to [MaxRange], and returns the first.
// If the IDs in memory do not run on for that long, they become a gap.
// It waits and fails as [Key.NextID] does.
func (k *Key) NextRange(ctx context.Context, n int) (firn.ID, error) {
	if err := checkNumber("count", int64(n), 1, MaxRange); err != nil {
		return 0, err
	}
	if r, ok := k.takeCurrent(int64(n)); ok {
		return firn.ID(r.First), nil
	}
	parts, err := k.takeOrWait(ctx, int64(n), true)
	if err != nil {
		return 0, err
	}
	return firn.ID(parts[0].First), nil
}

// AppendIDs appends n rising IDs, 0 to [firn.MaxBatch], to dst. They need not
// be consecutive. It waits and fails as [Key.NextID] does.
// On error it returns dst unchanged.
func (k *Key) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	if err := checkNumber("count", int64(n), 0, firn.MaxBatch); err != nil || n == 0 {
		return dst, err
	}
	if r, ok := k.takeCurrent(int64(n)); ok {
		return appendRange(dst, r), nil
	}
	parts, err := k.takeOrWait(ctx, int64(n), false)
	if err != nil {
		return dst, err
	}
	dst = slices.Grow(dst, n)
	for _, r := range parts {
		dst = appendRange(dst, r)
	}
	return dst, nil
}

func appendRange(dst []firn.ID, r ledger.Range) []firn.ID {
	start, n := len(dst), int(r.Count)
	dst = slices.Grow(dst, n)[:start+n]
	batch.Fill(dst[start:], firn.ID(r.First), 1)
	return dst
}

func (k *Key) takeCurrent(n int64) (ledger.Range, bool) {
	c := k.buffer.current.Load()
	end, ok := c.take(n)
	if ok && end > c.lookAheadAt.Load() {
		k.lookAhead()
	}
	return ledger.Range{First: c.First + end - n, Count: n}, ok
}

func (k *Key) lookAhead() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.fetchIfDue()
}

func (k *Key) takeOrWait(ctx context.Context, n int64, consecutive bool) ([]ledger.Range, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errClosed
	}
	if parts := k.buffer.take(n, consecutive); parts != nil {
		k.fetchIfDue()
		return parts, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, k.gaveUp(err)
	}
	// Waiting for the first range, or by choice, is not a sign that the step is too small.
	if k.buffer.granted > 0 && !k.halted && !k.alloc.noPrefetch {
		k.starved++
	}
	w := &waiter{count: n, consecutive: consecutive, done: make(chan struct{})}
	place := k.waiters.PushBack(w)
	k.fetchIfDue()

	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	select {
	case <-w.done:
	case <-ctx.Done():
	}
	k.mu.Lock()

	if w.parts == nil && w.err == nil {
		k.waiters.Remove(place)
		return nil, k.gaveUp(ctx.Err())
	}
	return w.parts, w.err
}

func (k *Key) gaveUp(cause error) error {
	if k.lastError != nil && !isAnswer(k.lastError) {
		cause = fmt.Errorf("%w; its last error: %w", cause, k.lastError)
	}
	return fmt.Errorf("%w: key %q is waiting for the store to grant more IDs: %w", firn.ErrUnavailable, k.name, cause)
}

// serveWaiters hands out IDs oldest caller first, before the lock is released,
// so that a stream of small calls cannot keep a large one waiting for ever.
func (k *Key) serveWaiters() {
	for place := k.waiters.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		if w.parts = k.buffer.take(w.count, w.consecutive); w.parts != nil {
			k.waiters.Remove(place)
			close(w.done)
		}
		place = next
	}
}

func (k *Key) failWaiters(err error) {
	for k.waiters.Len() > 0 {
		w := k.waiters.Remove(k.waiters.Front()).(*waiter)
		w.err = err
		close(w.done)
	}
}

// demand returns how many IDs the waiters want, up to what one range can hold.
func (k *Key) demand() int64 {
	var total int64
	for place := k.waiters.Front(); place != nil; place = place.Next() {
		total += place.Value.(*waiter).count
	}
	return min(total, MaxRange)
}

// haltedAt returns the highest mark that a halted key was granted, or else 0.
func (k *Key) haltedAt() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.halted {
		return 0
	}
	return k.buffer.granted
}

func (k *Key) resume() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.halted = false
}

func (k *Key) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed = true
	k.buffer.drop()
	k.failWaiters(errClosed)
}
