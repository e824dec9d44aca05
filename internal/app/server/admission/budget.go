package admission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// BudgetBytes is the memory for the replies of one server.
	BudgetBytes = 32 << 20

	// FreeBytes is the size up to which a reply needs none of it, since its connection's buffer will do.
	FreeBytes = 4 << 10

	// Replies of more than smallBytes leave an eighth of the budget to the others.
	smallBytes = 64 << 10

	// At most maxClaims requests wait for memory, each for at most claimTime.
	maxClaims = 512
	claimTime = 3 * time.Second

	// A client that waited in vain may not wait again for restTime. One that reads backs off
	// anyway. One that does not read runs through its pipeline at once, and is out of the way.
	restTime = time.Second

	// A client has stalled if it is behind, and has not taken progressBytes in StallTime.
	StallTime     = time.Second
	progressBytes = 16 << 10

	// sweepTime is how often the clients that are behind are looked at, while memory is short.
	sweepTime = 20 * time.Millisecond
)

var errNoMemory = fmt.Errorf("%w: its memory for replies is taken by others that are still being sent: retry, or ask for fewer", errOverloaded)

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
	claims   []*claim // in the order of their coming
	sweeping bool     // a sweep is due
}

// A claim is a request that waits for memory.
type claim struct {
	account *Account
	bytes   int
	granted chan *Hold // gets nil for a refusal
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

// Check refuses a reply that [Account.Hold] would refuse without a wait.
func (a *Account) Check(bytes int) error {
	if bytes <= FreeBytes || !a.wasRefused.Load() {
		return nil
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(a.refusedAt) >= restTime {
		a.wasRefused.Store(false)
	} else if !b.fits(b.capped(bytes)) {
		b.refused.Add(1)
		return errNoMemory
	}
	return nil
}

// capped lets any one reply fit an idle server.
func (b *Budget) capped(bytes int) int { return min(bytes, b.limit/2) }

// Hold sets memory aside for a reply. It waits for it at most 3 s, and no longer than ctx. A small reply gets a nil Hold.
func (a *Account) Hold(ctx context.Context, bytes int) (*Hold, error) {
	if bytes <= FreeBytes {
		return nil, nil
	}
	if err := a.Check(bytes); err != nil {
		return nil, err
	}
	b := a.budget
	bytes = b.capped(bytes)
	b.mu.Lock()
	if len(b.claims) == 0 && b.fits(bytes) {
		defer b.mu.Unlock()
		return a.lend(bytes), nil
	}
	c := &claim{a, bytes, make(chan *Hold, 1)}
	if b.claims = append(b.claims, c); len(b.claims) > maxClaims {
		b.settle(slices.MaxFunc(b.claims, byTurn), nil)
	}
	b.grant()
	b.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, claimTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.settle(c, nil)
	})()
	if hold := <-c.granted; hold != nil {
		return hold, nil
	}
	b.refused.Add(1)
	return nil, errNoMemory
}

// byTurn puts small replies first, and those of clients that have little unread.
func byTurn(x, y *claim) int { return cmp.Compare(x.bytes+x.account.owes(), y.bytes+y.account.owes()) }

func (b *Budget) fits(bytes int) bool {
	if bytes > smallBytes {
		bytes += b.limit / 8
	}
	return b.used+bytes <= b.limit
}

// settle ends a claim, unless that has been done.
func (b *Budget) settle(c *claim, hold *Hold) {
	if i := slices.Index(b.claims, c); i >= 0 {
		b.claims = slices.Delete(b.claims, i, i+1)
		if hold == nil {
			c.account.refusedAt = time.Now()
			c.account.wasRefused.Store(true)
		}
		c.granted <- hold
	}
}

// grant serves the claims that fit. Of equal ones the newest goes first, or a
// client that reads would wait until a whole crowd of stalled ones had had their turns.
func (b *Budget) grant() {
	for len(b.claims) > 0 {
		next := b.claims[0]
		for _, c := range b.claims {
			if byTurn(c, next) <= 0 {
				next = c
			}
		}
		if !b.fits(next.bytes) {
			break
		}
		b.settle(next, next.account.lend(next.bytes))
	}
	if b.isShort() && !b.sweeping {
		b.sweeping = true
		time.AfterFunc(sweepTime, b.sweep)
	}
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
		if b.isShort() && now.Sub(a.movedAt) >= StallTime {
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
		a.change(func() { a.closed = true })
		b.dropped.Add(1)
		go a.conn.Abort() // which calls back
	}
}
