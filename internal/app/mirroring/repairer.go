package mirroring

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/store"
)

const (
	// With no sign of trouble the stores are compared every compareEvery, but for at most a hundredth of the time.
	compareEvery      = time.Minute
	compareRestFactor = 100

	// shortestRest comes after every comparison, however urgent the next.
	shortestRest = 2 * time.Second

	// Signs within this time of each other count as one loss.
	sameLoss = 10 * time.Second
)

// A Repairer keeps the two stores of a server's mirror up to date.
type Repairer struct {
	Pair   // the server must use this mirror, whose calls the Repairer watches
	logger *slog.Logger
	doubt  chan struct{}

	mu     sync.Mutex
	stats  Stats
	lostAt [2]time.Time
}

// Stats are a Repairer's findings since it was made.
type Stats struct {
	Losses   [2]uint64 // by store: times that it was found to lack acknowledged writes
	Repaired uint64    // records
	InSync   bool      // the last comparison left no difference, and nothing has cast doubt on it since
	Err      error     // why the last comparison failed, or nil
}

// NewRepairer returns a Repairer of the mirror of two stores. It does nothing until it is run.
func NewRepairer(first, second records.Store, logger *slog.Logger) *Repairer {
	r := &Repairer{logger: logger, doubt: make(chan struct{}, 1)}
	r.Pair = pairVia(first, second, store.Mirror(
		witnessed(first.Store, r.hurry, func() { r.noteLoss(0) }),
		witnessed(second.Store, r.hurry, func() { r.noteLoss(1) }),
	))
	return r
}

// Stats returns the current findings. It does not call the stores.
func (r *Repairer) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

func (r *Repairer) hurry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stats.InSync = false
	select {
	case r.doubt <- struct{}{}:
	default:
	}
}

func (r *Repairer) noteLoss(side int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lostAt[side]) > sameLoss {
		r.stats.Losses[side]++
		r.logger.Warn("one store of the mirror has lost or missed writes; the other has them, so no ID repeats, and it is being repaired",
			"store", r.Halves[side].Name)
	}
	r.lostAt[side] = time.Now()
}

// Run repairs a namespace until ctx ends: at once, at any sign of loss, and now and then.
func (r *Repairer) Run(ctx context.Context, namespace string, member *space.Member) {
	for {
		rest := time.Duration(0)
		if member.Status().Space.ViaMirror() {
			rest = r.repair(ctx, namespace)
		}
		if wait.For(ctx, shortestRest) != nil {
			return
		}
		select {
		case <-time.After(rest):
		case <-r.doubt:
		case <-ctx.Done():
			return
		}
	}
}

// repair returns how long the next comparison can wait.
func (r *Repairer) repair(ctx context.Context, namespace string) (rest time.Duration) {
	began := time.Now()
	result, err := r.Sync(ctx, namespace, nil)
	if ctx.Err() != nil {
		return 0
	}
	for side, count := range result.Behind {
		if count > 0 && !result.First {
			r.noteLoss(side)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch log := r.logger.With("namespace", namespace); {
	case err != nil && r.stats.Err == nil:
		log.Warn("cannot bring the mirror's stores up to date; trying again", "cause", err)
	case err == nil && (result.Repaired() > 0 || r.stats.Err != nil):
		log.Info("the mirror's stores are up to date", "records", result.Records, "repaired", result.Repaired())
	}
	r.stats.Repaired += uint64(result.Repaired())
	r.stats.InSync, r.stats.Err = err == nil && len(r.doubt) == 0, err
	if err != nil || result.Repaired() > 0 { // only a comparison that finds nothing earns a rest
		return 0
	}
	return max(compareEvery, compareRestFactor*(time.Since(began)-writeTime))
}
