package admission

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// Replies of more than smallBytes leave an eighth of the budget to the others.
	smallBytes = 64 << 10

	// At most maxClaims requests wait for memory, each for at most claimTime.
	maxClaims = 384
	claimTime = 3 * time.Second

	// A client that waited in vain may not wait again for restTime. One that reads backs off
	// anyway. One that does not read runs through its pipeline at once, and is out of the way.
	restTime = time.Second
)

var errNoMemory = fmt.Errorf("%w: its memory for replies is taken by others that are still being sent: retry, or ask for fewer", errOverloaded)

// A claim is a request that waits for memory.
type claim struct {
	account *Account
	bytes   int
	rank    int        // the lowest goes first: its bytes, and all that its client has or awaits already
	granted chan *Hold // gets nil for a refusal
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

// Hold sets memory aside for a reply. It waits for it at most 3 s, and no longer than ctx. A small reply gets a nil Hold.
func (a *Account) Hold(ctx context.Context, bytes int) (*Hold, error) {
	if err := a.Check(bytes); err != nil || bytes <= FreeBytes {
		return nil, err
	}
	b := a.budget
	hold, c := b.lendOrQueue(a, b.capped(bytes))
	if c != nil {
		hold = b.await(ctx, c)
	}
	if hold == nil {
		b.refused.Add(1)
		return nil, errNoMemory
	}
	return hold, nil
}

// capped lets any one reply fit an idle server.
func (b *Budget) capped(bytes int) int { return min(bytes, b.limit/2) }

func (b *Budget) fits(bytes int) bool {
	if bytes > smallBytes {
		bytes += b.limit / 8
	}
	return b.used+bytes <= b.limit
}

// lendOrQueue puts a claim before those of equal rank. Or else a client
// that reads would wait until a whole crowd of stalled ones had had their turns.
func (b *Budget) lendOrQueue(a *Account, bytes int) (*Hold, *claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.closed {
		return nil, nil
	}
	if len(b.claims) == 0 && b.fits(bytes) {
		return a.lend(bytes), nil
	}
	a.claimed += bytes
	c := &claim{a, bytes, a.claimed + a.owes(), make(chan *Hold, 1)}
	i, _ := slices.BinarySearchFunc(b.claims, c.rank, func(other *claim, rank int) int { return other.rank - rank })
	if b.claims = slices.Insert(b.claims, i, c); len(b.claims) > maxClaims {
		b.settle(maxClaims, nil)
	}
	b.grant()
	return nil, c
}

func (b *Budget) await(ctx context.Context, c *claim) *Hold {
	select {
	case hold := <-c.granted:
		return hold
	case <-time.After(claimTime):
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.claims, c); i >= 0 && ctx.Err() != nil {
		b.withdraw(i) // a call that is cancelled says nothing of its connection's other calls
		return nil
	} else if i >= 0 {
		b.settle(i, nil)
	}
	return <-c.granted
}

func (b *Budget) withdraw(i int) *claim {
	c := b.claims[i]
	b.claims = slices.Delete(b.claims, i, i+1)
	c.account.claimed -= c.bytes
	return c
}

// settle ends the claim at place i.
func (b *Budget) settle(i int, hold *Hold) {
	c := b.withdraw(i)
	if hold == nil {
		c.account.refusedAt = time.Now()
		c.account.wasRefused.Store(true)
	}
	c.granted <- hold
}

// grant serves the claims that fit, and has a sweep follow if memory is still short.
func (b *Budget) grant() {
	for len(b.claims) > 0 && b.fits(b.claims[0].bytes) {
		b.settle(0, b.claims[0].account.lend(b.claims[0].bytes))
	}
	if b.isShort() && !b.sweeping {
		b.sweeping = true
		time.AfterFunc(sweepTime, b.sweep)
	}
}
