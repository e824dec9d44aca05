package wait

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// A write on a new connection can take this many times as long as the read before it.
	patienceFactor = 16

	// No limit grows beyond this many times the usual one.
	mostPatience = 4
)

// A Patience gives calls to a store a time limit that suits its distance: the
// usual one for a store that answers at once, so that a hung call is soon tried
// again, and more for one that is slow. It is safe for concurrent use.
type Patience struct {
	Usual time.Duration
	took  atomic.Int64
}

// Limit returns ctx with the time limit for one call.
func (p *Patience) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(max(p.Usual, patienceFactor*time.Duration(p.took.Load())), mostPatience*p.Usual))
}

// Learn takes a call that has just ended as the measure for the next. One quick call does not undo a slow one.
// A call that timed out counts too, or a store that has turned slow would never get more time.
func (p *Patience) Learn(began time.Time) {
	p.took.Store(max(int64(time.Since(began)), p.took.Load()/2))
}
