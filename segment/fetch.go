package segment

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

const (
	// The next range is fetched once a tenth of the current one is used.
	// It is looked for in the store again once only a tenth is left.
	prefetchDivisor = 10

	// fetchTimeout is half of maxWait, so a caller outlasts one dead connection. A slow store gets more.
	fetchTimeout = maxWait / 2

	// The delay after a failure doubles from firstRetryDelay to longestRetryDelay. After
	// failuresWaitedOut in a row, about two seconds, callers stop waiting for retries.
	firstRetryDelay   = 20 * time.Millisecond
	longestRetryDelay = 500 * time.Millisecond
	failuresWaitedOut = 8

	// answerDelay spaces the store reads that the callers of a halted or spent key cause.
	answerDelay = 50 * time.Millisecond
)

// fetchIfDue starts a reservation if one is needed, and sets the offset at which
// callers are to ask again. Use, not a timer, retries a failed prefetch, so an
// idle key costs nothing. The caller holds k.mu.
func (k *Key) fetchIfDue() {
	c := k.buffer.current.Load()
	used, lookAheadAt := c.used(), c.Count
	due := false
	switch {
	case k.closed || k.fetching:
	case k.waiters.Len() > 0:
		due = true
	case k.alloc.noPrefetch || c.Count == 0:
	case len(k.buffer.ahead) > 0:
		lookAheadAt = k.checkAheadIfDue(c)
	case used <= c.Count/prefetchDivisor:
		lookAheadAt = c.Count / prefetchDivisor
	case time.Now().Before(k.retryAt):
		// Often enough for dozens of retries in what is left, seldom enough to cost nothing.
		lookAheadAt = used + min((c.Count-used)/64, 1024)
	default:
		due = true
	}
	if k.shelf != nil && !k.shelf.hot {
		lookAheadAt = 0
	}
	c.lookAheadAt.Store(lookAheadAt)
	k.usedAt = k.alloc.watch.inUse(k)
	if due {
		k.fetching = true
		delay := time.Until(k.retryAt)
		k.alloc.tasks.Go(func() { k.fetch(delay) })
	}
}

// checkAheadIfDue looks for the next range in the store shortly before it is needed,
// so that a lost one is dropped unused. It returns the offset at which to ask again.
func (k *Key) checkAheadIfDue(c *cursor) (lookAheadAt int64) {
	if k.buffer.checked == k.buffer.granted {
		return c.Count
	}
	if dueAt := c.Count - max(c.Count/prefetchDivisor, 1); c.used() <= dueAt {
		return dueAt
	}
	k.buffer.checked = k.buffer.granted
	k.alloc.tasks.Go(func() { k.check(k.alloc.life, false) })
	return c.Count
}

// fetch makes one attempt to reserve a range.
func (k *Key) fetch(delay time.Duration) {
	life := k.alloc.life
	if wait.For(life, delay) != nil {
		return
	}
	select {
	case k.alloc.fetchPermits <- struct{}{}:
	case <-life.Done():
		return
	}
	var (
		grant ledger.Grant
		err   error
	)
	req, next := k.plan()
	began := k.alloc.watch.order.Add(1)
	if req.Count > 0 {
		grant, err = k.reserve(req)
	}
	<-k.alloc.fetchPermits
	if life.Err() != nil {
		return
	}

	k.mu.Lock()
	before := k.lastError
	if req.Count > 0 && !k.closed && !k.unwanted && !errors.Is(err, ledger.ErrNotNeeded) {
		if err == nil {
			k.alloc.watch.granted(k, began)
			err = k.accept(req, grant, next)
		}
		if began < k.retiredAt { // only the reply came after the key was retired
			k.void()
		}
		k.settle(err)
	}
	after := k.lastError
	k.fetching, k.unwanted = false, false
	k.fetchIfDue()
	k.mu.Unlock()
	k.logChange(before, after)
	k.report(life, err)
}

// plan returns the request for the next range, and the pace that holds if it is
// granted. The count is 0 if prefetching is off and no caller waits any longer.
func (k *Key) plan() (ledger.Request, pace) {
	k.mu.Lock()
	defer k.mu.Unlock()
	req := k.request()
	next, ahead := k.pace, int64(0)
	if req.Count = k.demand(); k.kind.Load().Ordered {
		k.turn = cmp.Or(k.turn, new(ledger.Turn))
		req.Turn = k.turn
	} else if !k.alloc.noPrefetch {
		next = k.pace.next(time.Now(), k.buffer.issued(), k.starved, req.Count)
		ahead = max(next.step, next.catchUp)
	}
	req.Count = max(req.Count, ahead)
	req.Size = func(kind *keyspec.Kind, room keyspec.Room) int64 { return k.size(kind, room, ahead) }
	return req, next
}

// request says what the key knows of itself. The caller holds k.mu.
func (k *Key) request() ledger.Request {
	req := ledger.Request{Key: k.name, Granted: k.buffer.granted, Space: k.space, Step: k.pace.keyStep, Halted: k.halted}
	if kind := k.kind.Load(); kind != plain {
		req.Kind = kind
	}
	return req
}

// learn takes the news of a key that comes with a grant or a check. The caller holds k.mu.
func (k *Key) learn(grant ledger.Grant) {
	if grant.Kind != nil {
		k.kind.Store(grant.Kind)
		k.fullness = grant.Fullness
	}
}

func (k *Key) reserve(req ledger.Request) (ledger.Grant, error) {
	ctx, cancel := k.alloc.patience.Limit(k.alloc.life)
	defer cancel()
	defer k.alloc.patience.Learn(time.Now())
	grant, err := k.alloc.ledger.Reserve(ctx, req)
	if err == nil && (grant.First < 1 || grant.Count < 1 || grant.Count > math.MaxInt64-grant.First) {
		err = fmt.Errorf("granted an impossible range, %d IDs from %d", grant.Count, grant.First)
	}
	return grant, err
}

// accept buffers a granted range. The caller holds k.mu.
func (k *Key) accept(req ledger.Request, grant ledger.Grant, next pace) error {
	if k.learn(grant); grant.Recalled {
		k.buffer.drop()
	}
	if grant.End() > k.buffer.granted {
		k.space = grant.Space
	}
	if !grant.Until.IsZero() {
		if ledger.Passed(grant.Until, time.Now()) {
			k.buffer.granted = max(k.buffer.granted, grant.End())
			return errors.New("the period ended while its range was being reserved")
		}
		k.shelve(grant)
	}
	if k.kind.Load().Ordered && grant.First >= k.buffer.granted {
		k.serveCounted(grant.Range)
		return nil
	}
	if k.kind.Load().Ordered {
		return fmt.Errorf("granted IDs from %d, below those already issued up to %d", grant.First, req.Granted)
	}
	if k.buffer.add(grant.Range) {
		k.pace = next.granted(grant.Step)
		return nil
	}
	// A remote server may still be working through a lower range than the one
	// another gave us. Asking for ever more gets past it in a few calls.
	if req.Count == MaxRange || k.alloc.noPrefetch {
		return fmt.Errorf("granted IDs from %d, below those already issued up to %d", grant.First, req.Granted)
	}
	k.pace.catchUp = min(req.Count*growth, MaxRange)
	return nil
}

// settle tells the waiters how a reservation went. The caller holds k.mu.
func (k *Key) settle(err error) {
	k.lastError = err
	if err == nil {
		k.failures, k.halted, k.retryAt = 0, false, time.Time{}
		k.serveWaiters()
		return
	}
	k.fetchErrors++
	if errors.Is(err, firn.ErrHalted) {
		// A store that lost writes may have granted our ranges to someone else.
		k.halted = true
		k.buffer.drop()
	}
	if errors.Is(err, ledger.ErrRetired) {
		k.void()
	}
	if errors.Is(err, firn.ErrExhausted) && k.kind.Load().Limited() {
		k.fullness = 1
	}
	if isAnswer(err) {
		k.failures, k.retryAt = 0, time.Now().Add(answerDelay)
		k.failWaiters(err)
		return
	}
	k.retryAt = time.Now().Add(retryDelay(k.failures))
	if k.failures++; k.failures > failuresWaitedOut {
		k.failWaiters(fmt.Errorf("key %q has run out of reserved IDs: %w", k.name, unavailable(err)))
	}
}

// retryDelay returns how long to wait after a failure that has followed so many others.
func retryDelay(failures int) time.Duration {
	return min(firstRetryDelay<<min(failures, failuresWaitedOut), longestRetryDelay)
}

// logChange logs when trouble starts, turns into a halt or ends, and not each retry.
func (k *Key) logChange(before, after error) {
	logger, key := k.alloc.logger, slog.String("key", k.name)
	switch {
	case errors.Is(after, firn.ErrHalted) && !errors.Is(before, firn.ErrHalted):
		logger.Error("key is halted", key, "error", after)
	case after != nil && before == nil:
		logger.Warn("cannot reserve a range", key, "error", after)
	case after == nil && before != nil:
		logger.Info("reserving ranges again", key)
	}
}
