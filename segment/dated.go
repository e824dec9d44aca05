package segment

import (
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
)

// Each call for a dated ID reads the clock, so that not even the first after a freeze
// or an idle night gets an old date. That costs several times what the ID does. So a key
// that has had hotCalls within hotWindow skips it, until a timer ends that after hotFor.
const (
	hotCalls  = 256
	hotWindow = time.Millisecond
	hotFor    = 100 * time.Millisecond
)

// A shelfLife says for how long a dated key's IDs may be issued. The key's lock guards it.
type shelfLife struct {
	until time.Time // zero if the key holds no dated IDs
	first int64     // of the last range

	windowBegan time.Time
	calls       int
	hot         bool
}

// dropIfOutdated drops the IDs of a period that is over. The caller holds k.mu.
func (k *Key) dropIfOutdated() {
	shelf := k.shelf
	if shelf == nil || shelf.until.IsZero() {
		return
	}
	now := time.Now()
	if ledger.Passed(shelf.until, now) {
		shelf.until = time.Time{}
		k.void()
		return
	}
	if now.Sub(shelf.windowBegan) > hotWindow {
		shelf.windowBegan, shelf.calls = now, 0
	}
	if shelf.calls++; shelf.calls >= hotCalls && !shelf.hot {
		shelf.hot = true
		time.AfterFunc(hotFor, func() {
			k.mu.Lock()
			defer k.mu.Unlock()
			shelf.hot, shelf.calls = false, 0
			k.buffer.current.Load().lookAheadAt.Store(0)
		})
	}
}

// shelve notes the date of a range that is about to be used, and drops those of another. The caller holds k.mu.
func (k *Key) shelve(grant ledger.Grant) {
	if k.shelf == nil {
		k.shelf = new(shelfLife)
	}
	if !k.kind.Load().SamePeriod(k.shelf.first, grant.First) {
		k.void()
	}
	k.shelf.until, k.shelf.first = grant.Until, grant.First
}

// FreshFor is for a caller who keeps IDs to hand them out later. It returns for how long one that the
// key has just issued keeps the key's promises: until its date is over, or not at all if the key is
// ordered. For any other key it reports that there is no limit.
func (k *Key) FreshFor(id firn.ID) (d time.Duration, limited bool) {
	kind := k.kind.Load()
	if kind.Ordered || kind.Period == "" {
		return 0, kind.Ordered
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.shelf == nil || k.shelf.until.IsZero() || !kind.SamePeriod(k.shelf.first, int64(id)) {
		return 0, true
	}
	return max(time.Until(k.shelf.until), 0), true
}
