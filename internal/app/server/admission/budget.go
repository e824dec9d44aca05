package admission

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// BudgetBytes is the memory for the replies of one server.
	BudgetBytes = 24 << 20

	// FreeBytes is the size up to which a reply needs none of it, since its connection's buffer will do.
	FreeBytes = 4 << 10

	// A client has stalled if it is behind, and has not taken progressBytes in stallTime.
	stallTime     = time.Second
	progressBytes = 16 << 10

	// sweepTime is how often the clients that are behind are looked at, while memory is short.
	sweepTime = 20 * time.Millisecond
)

// A Budget bounds the memory of replies that clients have not read yet, in the process and in the
// kernel's socket buffers. It is safe for concurrent use. Its rules:
//
//  1. A large reply is built only once its memory is held.
//  2. While memory is short, stalled clients are dropped.
//  3. Small replies do not ask first, and so can overdraw the budget. At twice its
//     size, those who have been behind for longest are dropped, stalled or not.
type Budget struct {
	limit            int
	refused, dropped atomic.Uint64

	mu       sync.Mutex
	used     int
	behind   map[*Account]struct{}
	claims   []*claim // in the order of their turns
	sweeping bool     // a sweep is due
}

// NewBudget returns a budget of so many bytes.
func NewBudget(limit int) *Budget {
	return &Budget{limit: limit, behind: make(map[*Account]struct{})}
}

// Usage is a budget's figures.
type Usage struct {
	Bytes   int
	Refused uint64 // requests
	Dropped uint64 // connections
}

// Usage returns the present figures.
func (b *Budget) Usage() Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.measure(time.Now())
	return Usage{b.used, b.refused.Load(), b.dropped.Load()}
}

func (b *Budget) isShort() bool { return len(b.claims) > 0 || b.used > b.limit }

// sweep keeps rule 2.
func (b *Budget) sweep() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sweeping = false
	now := time.Now()
	b.measure(now)
	b.grant()
	for a := range b.behind {
		if b.isShort() && now.Sub(a.movedAt) >= stallTime {
			b.drop(a)
			b.grant()
		}
	}
}

// measure asks the kernel how far each client that is behind has come.
func (b *Budget) measure(now time.Time) {
	for a := range b.behind {
		taken, unsent := a.conn.Progress()
		if taken >= a.taken+progressBytes {
			a.taken, a.movedAt = taken, now
		}
		a.change(func() { a.unsent = unsent })
	}
}

// endOverdraft keeps rule 3. It drops a quarter at once, so that it runs seldom.
func (b *Budget) endOverdraft() {
	if b.used <= 2*b.limit {
		return
	}
	b.measure(time.Now())
	worstFirst := func(x, y *Account) int { return cmp.Or(x.movedAt.Compare(y.movedAt), y.owes()-x.owes()) }
	for _, a := range slices.SortedFunc(maps.Keys(b.behind), worstFirst) {
		if b.used <= b.limit*3/2 {
			break
		}
		b.drop(a)
	}
}

func (b *Budget) drop(a *Account) {
	if !a.closed {
		a.change(a.close)
		b.dropped.Add(1)
		go a.conn.Abort() // which calls back
	}
}
