package segment

import (
	"container/list"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

// A waiter is a call that ran dry. Whoever takes it off the queue sets parts or err and closes done.
type waiter struct {
	count       int64
	consecutive bool
	counted     bool // the write under way is for this call too

	done  chan struct{}
	parts []ledger.Range
	err   error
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
		k.failWaiter(k.waiters.Front(), err)
	}
}

func (k *Key) failWaiter(place *list.Element, err error) {
	w := k.waiters.Remove(place).(*waiter)
	w.err = err
	close(w.done)
}

// demand returns how many IDs the waiters want, up to what one range can hold.
func (k *Key) demand() int64 {
	var total int64
	for place := k.waiters.Front(); place != nil; place = place.Next() {
		total += place.Value.(*waiter).count
	}
	return min(total, MaxRange)
}

// size returns how many IDs to reserve for a key that is ordered or limited, which would
// like to hold wanted. It refuses the waiters that do not fit, so that they burn nothing.
func (k *Key) size(kind *keyspec.Kind, room keyspec.Room, wanted int64) int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	var need int64
	held, prefetching := k.buffer.remaining(), k.waiters.Len() == 0
	for place := k.waiters.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		missing := w.count
		if !w.consecutive || w.count == 1 {
			missing = max(w.count-held, 0)
		}
		refused := room.Refusal != nil && missing >= room.TooMany
		inShare := need == 0 || room.Share == 0 || need+missing <= room.Share
		switch w.counted = !refused && inShare && need+missing <= min(room.Left, MaxRange); {
		case w.counted:
			need, held = need+missing, held-(w.count-missing)
		case missing > room.Left:
			k.failWaiter(place, fmt.Errorf("%w: key %q has only %d IDs left, not %d", firn.ErrExhausted, k.name, room.Left+held, w.count))
		case refused:
			k.failWaiter(place, room.Refusal)
		}
		place = next
	}
	if kind.Ordered || k.alloc.noPrefetch || need == 0 && !prefetching {
		return need
	}
	return max(need, min(wanted, room.Most))
}

// serveCounted shares out an ordered key's range among the calls that had begun before its write did.
func (k *Key) serveCounted(r ledger.Range) {
	k.buffer.granted = r.End()
	for place := k.waiters.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		if w.counted && w.count <= r.Count {
			w.parts = []ledger.Range{{First: r.First, Count: w.count}}
			r.First, r.Count = r.First+w.count, r.Count-w.count
			k.buffer.issuedBase += w.count
			k.waiters.Remove(place)
			close(w.done)
		}
		w.counted, place = false, next
	}
}
