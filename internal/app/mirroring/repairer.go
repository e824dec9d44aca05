package mirroring

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/store"
)

const (
	// With no sign of trouble the stores are compared every compareEvery, but for at most a hundredth of the time.
	compareEvery      = time.Minute
	compareRestFactor = 100

	// sampleSize is how many records such a comparison covers. It goes on where the last one ended.
	sampleSize = 10_000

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

	// Only Run uses these.
	whole      bool   // the next comparison must cover every record
	sampleFrom string // where the next sample begins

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

// Glance looks for a loss from while this process was away. It must come before the process's
// first write, which would repair the records that show it: the space's and the workers'.
func (r *Repairer) Glance(ctx context.Context, namespace string) {
	var looking errgroup.Group
	for _, prefix := range []string{names.Space(namespace), names.Workers(namespace)} {
		looking.Go(func() error {
			_, err := r.compare(ctx, store.Query{Prefix: prefix}, sampleSize, func(_ string, both copies) error {
				if both.differ() {
					r.hurry()
				}
				return nil
			})
			return err
		})
	}
	if looking.Wait() != nil {
		r.hurry()
	}
}

// Run repairs a namespace until ctx ends. It compares a sample of the records at once
// and now and then, and all of them if the pair is not synced, or at any sign of loss.
func (r *Repairer) Run(ctx context.Context, namespace string, member *space.Member) {
	for {
		rest := time.Duration(0)
		if s := member.Status().Space; s.ViaMirror() {
			select {
			case <-r.doubt:
				r.whole = true
			default:
				r.whole = r.whole || !s.Synced()
			}
			rest = r.repair(ctx, namespace)
		}
		if wait.For(ctx, shortestRest) != nil {
			return
		}
		select {
		case <-time.After(rest):
		case <-r.doubt:
			r.whole = true
		case <-ctx.Done():
			return
		}
	}
}

// repair returns how long the next comparison can wait.
func (r *Repairer) repair(ctx context.Context, namespace string) (rest time.Duration) {
	began := time.Now()
	result, err := r.syncOrSample(ctx, namespace)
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

// syncOrSample compares every record only if there is cause to, such as a difference in the sample.
func (r *Repairer) syncOrSample(ctx context.Context, namespace string) (Result, error) {
	var sample Result
	if !r.whole {
		var err error
		if sample, err = r.repairAll(ctx, nil, store.Query{Prefix: names.All(namespace), Cursor: r.sampleFrom}, sampleSize); err == nil {
			r.sampleFrom = sample.next
		}
		if r.whole = sample.Repaired() > 0; err != nil || !r.whole {
			return sample, err
		}
	}
	if err := r.CheckFits(ctx, namespace); err != nil {
		return sample, err
	}
	result, err := r.Sync(ctx, namespace, nil)
	r.whole = err != nil || result.Repaired() > 0
	for side, count := range sample.Behind {
		result.Behind[side] += count
	}
	return result, err
}
