package segment

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

// lastMoment is how long an ordered call outlasts its context if its write is under way, since its IDs would be a gap.
const lastMoment = 100 * time.Millisecond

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

	kind   atomic.Pointer[keyspec.Kind]
	family string // the prefix of the one that created the key

	// The roster's lock guards these.
	spellings  []string
	hasCleanup bool

	mu      sync.Mutex
	waiters list.List // of *waiter, oldest first
	pace    pace
	meter   meter
	closed  bool
	halted  bool
	evicted bool

	usedAt, retiredAt uint64 // by the watch's order

	// No ID below voidBelow may be issued any more, even by a call that has already drawn it.
	voidBelow int64
	shelf     *shelfLife   // of a dated key
	turn      *ledger.Turn // of an ordered key
	fullness  float64
	space     string // of the highest range, if the ledger names it

	fetching  bool
	unwanted  bool // the range being fetched is not to be used
	failures  int  // reservations that failed in a row
	lastError error
	retryAt   time.Time

	starved     uint64
	fetchErrors uint64
}

var _ firn.Source = (*Key)(nil)

func (k *Key) isMember() bool { return k.family != "" }

func newKey(alloc *Allocator, entry ledger.Entry) *Key {
	k := &Key{name: entry.Name, alloc: alloc, pace: newPace(entry.Step), meter: newMeter(time.Now()), family: entry.Family}
	k.kind.Store(cmp.Or(entry.Kind, plain))
	k.buffer.current.Store(new(cursor))
	return k
}

// NextID returns the key's next ID, as a rule from memory and at once. It waits
// for the store only at the key's first use, if the reserved IDs have run out or are of a
// past period, or if the key is ordered. Beside [firn.ErrUnavailable] it returns
// [firn.ErrHalted] after the store has lost writes, [firn.ErrExhausted] at the key's
// end, [firn.ErrUnknownKey] once it is retired, and [firn.ErrClosed] after Close.
func (k *Key) NextID(ctx context.Context) (firn.ID, error) {
	c := k.buffer.current.Load()
	end := c.taken.Add(1)
	if end <= c.lookAheadAt.Load() {
		return firn.ID(c.First + end - 1), nil
	}
	if end <= c.Count && k.lookAhead(c) {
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
		ok = k.lookAhead(c)
	}
	return ledger.Range{First: c.First + end - n, Count: n}, ok
}

// lookAhead is the slow path of a call that has drawn IDs from c. It reports whether they may be issued.
func (k *Key) lookAhead(c *cursor) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.dropIfOutdated()
	k.fetchIfDue()
	return c.First >= k.voidBelow
}

// void drops the key's IDs for a reason that says nothing of its step. The caller holds k.mu.
func (k *Key) void() {
	k.buffer.drop()
	k.voidBelow = k.buffer.granted
}

func (k *Key) takeOrWait(ctx context.Context, n int64, consecutive bool) ([]ledger.Range, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.evicted {
		k.mu.Unlock()
		err := k.alloc.held.readmit(k)
		if k.mu.Lock(); err != nil {
			return nil, err
		}
	}
	if k.closed {
		return nil, errClosed
	}
	k.dropIfOutdated()
	if parts := k.buffer.take(n, consecutive); parts != nil {
		k.fetchIfDue()
		return parts, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, k.gaveUp(err)
	}
	// Waiting for the first range, or by choice, is not a sign that the step is too small.
	if k.buffer.granted > k.voidBelow && !k.halted && !k.alloc.noPrefetch && !k.kind.Load().Ordered {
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
	if w.parts == nil && w.err == nil && w.counted && k.kind.Load().Ordered {
		k.mu.Unlock()
		select {
		case <-w.done:
		case <-time.After(lastMoment):
		}
		k.mu.Lock()
	}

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
