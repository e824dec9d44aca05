package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/stored"
)

const (
	// watchEvery is the time between two rounds of checks.
	watchEvery = 2 * time.Second

	// Each round also checks this many keys in turn, for a loss of single records.
	keysInTurn = 4

	// With more new grants than this, a round checks an even spread of them and leaves the rest for later.
	grantsInRound = 1000

	maxChecks = 8 // store reads at once

	lastRoundTimeout = 2 * time.Second
)

// A watch looks, in rounds, whether the store still has the ranges that it granted.
//
// A store that fails over or is restored loses its latest writes first. So a
// round need not check every key: it checks each new grant, and goes on checking
// it until a later one has been checked. Any sign of loss makes it check them all.
//
// A round is started by the first call for an ID after it is due, so an idle
// allocator leaves the store alone, unless it has [WithIdleChecks].
type watch struct {
	alloc    *Allocator
	whenIdle bool

	// order counts the starts and ends of reservations, to tell which came after which.
	order atomic.Uint64

	mu      sync.Mutex
	timer   *time.Timer // runs from the end of a round until the next is due
	waiting bool        // for the timer, or for a round to end
	due     bool
	closed  bool
	used    map[*Key]bool   // keys whose callers will not come to the slow path by themselves
	latest  map[*Key]period // the grants to check in the next round

	// Only a round uses these.
	news    uint64
	changes int64
	nextKey int
}

// A period is when a reservation began and ended, by the watch's order.
type period struct{ began, ended uint64 }

func (w *watch) init(alloc *Allocator, whenIdle bool) {
	w.alloc, w.whenIdle = alloc, whenIdle
	w.used, w.latest = map[*Key]bool{}, map[*Key]period{}
}

// granted notes a reservation that has just been acknowledged.
func (w *watch) granted(k *Key, began uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest[k] = period{began, w.order.Add(1)}
}

// forget is told of a key that is evicted, and so holds no range any more.
func (w *watch) forget(k *Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.latest, k)
}

// keyFound starts the rounds if they need no call for IDs.
func (w *watch) keyFound() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.whenIdle {
		w.proceed()
	}
}

// inUse is told by the slow path of each call for IDs, and returns the present by the order. The caller holds k.mu.
func (w *watch) inUse(k *Key) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.used[k] = true
	w.proceed()
	return w.order.Add(1)
}

// proceed starts a round if one is due, or else the wait for it. The caller holds w.mu.
func (w *watch) proceed() {
	if w.waiting || w.closed {
		return
	}
	w.waiting = true
	if !w.due {
		w.timer = time.AfterFunc(watchEvery, w.becomeDue)
		return
	}
	w.alloc.tasks.Go(func() {
		w.round(w.alloc.life)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.waiting, w.due = false, false
		w.proceed()
	})
}

func (w *watch) becomeDue() {
	w.mu.Lock()
	used := w.used
	w.waiting, w.due, w.used = false, true, map[*Key]bool{}
	if w.whenIdle {
		w.proceed()
	}
	w.mu.Unlock()
	for k := range used {
		k.stopFastPath()
	}
}

// close ends the rounds, and waits for all of the allocator's tasks.
func (w *watch) close() {
	w.mu.Lock()
	lastRound := w.whenIdle && !w.closed && len(w.latest) > 0
	if w.closed = true; w.timer != nil {
		w.timer.Stop()
	}
	w.mu.Unlock()
	w.alloc.tasks.Wait()
	if lastRound { // nobody else can tell that this process's ranges were lost
		ctx, cancel := context.WithTimeout(context.Background(), lastRoundTimeout)
		defer cancel()
		w.round(ctx)
	}
}

// grantsToCheck returns the keys whose grants a round checks, oldest first, and those grants.
func (w *watch) grantsToCheck() ([]*Key, map[*Key]period) {
	w.mu.Lock()
	all := maps.Clone(w.latest)
	w.mu.Unlock()
	byAge := slices.SortedFunc(maps.Keys(all), func(a, b *Key) int { return cmp.Compare(all[a].ended, all[b].ended) })
	keys, grants := make([]*Key, min(len(byAge), grantsInRound)), map[*Key]period{}
	for i := range keys {
		keys[i] = byAge[(i+1)*len(byAge)/len(keys)-1]
		grants[keys[i]] = all[keys[i]]
	}
	return keys, grants
}

func (w *watch) round(ctx context.Context) {
	keys, latest := w.grantsToCheck()
	held := w.alloc.held.all()
	for i := range min(keysInTurn, len(held)) {
		k := held[(w.nextKey+i)%len(held)]
		if _, isLatest := latest[k]; !isLatest {
			keys = append(keys, k)
		}
	}
	w.nextKey = (w.nextKey + keysInTurn) % max(len(held), 1)
	if w.check(ctx, keys, false) {
		w.dismiss(latest)
	}

	member := w.alloc.member
	if member == nil {
		return
	}
	entering, cancel := context.WithTimeout(ctx, watchEvery)
	defer cancel()
	_, _ = member.Enter(entering, watchEvery/2) // its failure is no news
	status := member.Status()
	changes := status.Space.Number(stored.KeyChanges)
	switch changed := w.alloc.held.get(status.Space.Attrs[stored.ChangedKey]); {
	case status.News != w.news || changes != w.changes && changes != w.changes+1:
		keys = w.alloc.held.all()
	case changes != w.changes && changed != nil:
		keys = []*Key{changed}
	default:
		keys = nil
	}
	if w.check(ctx, keys, changes != w.changes) {
		w.news, w.changes = status.News, changes
	}
}

// dismiss forgets each checked grant that ended before another checked one began.
func (w *watch) dismiss(checked map[*Key]period) {
	var lastBegan uint64
	for _, p := range checked {
		lastBegan = max(lastBegan, p.began)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.latest, func(k *Key, p period) bool { return p == checked[k] && p.ended < lastBegan })
}

// check reports whether the store answered for every key. It stops at the first that it did not.
func (w *watch) check(ctx context.Context, keys []*Key, evenUnused bool) bool {
	var (
		failed atomic.Bool
		next   atomic.Int64
		busy   sync.WaitGroup
	)
	for range min(maxChecks, len(keys)) {
		busy.Go(func() {
			for i := int(next.Add(1) - 1); i < len(keys) && !failed.Load(); i = int(next.Add(1) - 1) {
				if !keys[i].check(ctx, evenUnused) {
					failed.Store(true)
				}
			}
		})
	}
	busy.Wait()
	return !failed.Load()
}

// stopFastPath sends the key's next caller through the slow path once.
func (k *Key) stopFastPath() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.buffer.current.Load().lookAheadAt.Store(0)
}

// check looks for the key's last grant in the store, and reports whether the store answered.
// The key drops what it holds if that may have been granted to another process too.
func (k *Key) check(ctx context.Context, evenUnused bool) (answered bool) {
	k.mu.Lock()
	req := k.request()
	k.mu.Unlock()
	if req.Granted == 0 && !evenUnused {
		return true
	}
	ctx, cancel := k.alloc.patience.Limit(ctx)
	defer cancel()
	select {
	case k.alloc.fetchPermits <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	found, err := k.alloc.ledger.Check(ctx, req)
	<-k.alloc.fetchPermits
	halted := errors.Is(err, firn.ErrHalted)
	if err != nil && !halted {
		return false
	}

	k.mu.Lock()
	wasHalted := k.halted
	// A reservation since then has seen a later record, unless it was only its reply that came later.
	current := k.buffer.granted == req.Granted
	if halted || found.Recalled && current {
		k.buffer.drop()
	}
	if found.Retired {
		k.void()
		k.retiredAt = k.alloc.watch.order.Add(1)
	}
	if current {
		k.halted, k.retired = halted, found.Retired
		k.learn(found)
	}
	if halted && current {
		k.lastError = err
	}
	k.mu.Unlock()
	if halted && current && !wasHalted {
		k.logChange(nil, err)
	}
	k.report(ctx, err)
	return true
}

// report passes a loss that this key has just found on to every other key and process.
// So it does with any halt that the space does not show, since whoever wrote it may not have heard back.
func (k *Key) report(ctx context.Context, err error) {
	member := k.alloc.member
	if member == nil || !errors.Is(err, firn.ErrHalted) {
		return
	}
	if errors.Is(err, ledger.ErrLost) || member.Status().Loss.Cause == "" {
		member.Report(ctx, fmt.Sprintf("a range of key %q is missing", k.name))
	}
}
