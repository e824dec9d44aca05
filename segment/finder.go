package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/ledger"
)

const (
	maxLookups       = 16     // reads in flight
	maxQueuedLookups = 10_000 // callers waiting for one

	// Look-ups that find nothing are rationed by a token bucket.
	missBurst       = 1000
	missesPerSecond = 200

	// Keys that families create are rationed likewise.
	birthBurst      = 10_000
	birthsPerSecond = 5000

	// After a listing the finder rests for a second, or for ten times as long as the listing took.
	listingRest       = time.Second
	listingRestFactor = 10
)

var errTooManyBirths = fmt.Errorf("%w: families create at most %d keys a second in one process; try again", firn.ErrUnavailable, birthsPerSecond)

// A ration is a token bucket.
type ration struct {
	burst, perSecond, left float64
	at                     time.Time
}

// A finder looks up keys that the allocator does not hold yet.
//
// It remembers no miss, so a key works as soon as anyone has created it. What
// shields the store from a flood of unknown names is a ration of misses. When
// that is spent, an occasional listing of all keys tells the names that deserve
// a read from those that are refused, so real keys still get through.
type finder struct {
	alloc   *Allocator
	permits chan struct{}
	queued  atomic.Int64

	mu             sync.Mutex
	misses, births ration
	families       []string // as last listed
	listed         map[string]bool
	listing        chan struct{} // while a listing runs; closed when it ends
	nextListing    time.Time
	closed         bool
}

func (f *finder) init(alloc *Allocator) {
	f.alloc = alloc
	f.permits = make(chan struct{}, maxLookups)
	f.misses = ration{missBurst, missesPerSecond, missBurst, time.Now()}
	f.births = ration{birthBurst, birthsPerSecond, birthBurst, time.Now()}
	f.listed = make(map[string]bool)
}

func (f *finder) find(ctx context.Context, name string) (*Key, error) {
	defer f.queued.Add(-1)
	if f.queued.Add(1) > maxQueuedLookups {
		return nil, fmt.Errorf("%w: %d look-ups of keys are already waiting for the store; try again", firn.ErrUnavailable, maxQueuedLookups)
	}
	paid := f.take(&f.misses)
	if !paid {
		if err := f.checkListed(ctx, name); err != nil {
			return nil, err
		}
	}
	k, err := f.read(ctx, name)
	// As for a reservation, a failover's broken connections are waited out.
	for failures := 0; err != nil && !isAnswer(err) && !errors.Is(err, errTooManyBirths) && failures < failuresWaitedOut && wait.For(ctx, retryDelay(failures)) == nil; failures++ {
		k, err = f.read(ctx, name)
	}
	if paid && f.alloc.held.get(name) != nil {
		f.refund()
	}
	return k, err
}

func (f *finder) read(ctx context.Context, name string) (*Key, error) {
	select {
	case f.permits <- struct{}{}:
		defer func() { <-f.permits }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if k := f.alloc.held.get(name); k != nil {
		return k, nil
	}
	began := time.Now()
	entry, err := f.alloc.ledger.Get(ctx, name)
	if err != nil {
		f.forget(name)
		return nil, err
	}
	f.alloc.patience.Learn(began)
	if entry.Unborn && !f.take(&f.births) {
		return nil, errTooManyBirths
	}
	defer f.alloc.watch.keyFound()
	return f.alloc.held.hold(name, entry)
}

// take takes one from a ration, if there is one.
func (f *finder) take(r *ration) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	r.left, r.at = min(r.left+now.Sub(r.at).Seconds()*r.perSecond, r.burst), now
	if r.left < 1 {
		return false
	}
	r.left--
	return true
}

func (f *finder) refund() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.misses.left++
}

// checkListed refuses a name that the latest listing lacks.
func (f *finder) checkListed(ctx context.Context, name string) error {
	f.mu.Lock()
	listed := f.isListed(name)
	if !listed && f.listing == nil && !f.closed && !time.Now().Before(f.nextListing) {
		f.listing = make(chan struct{})
		f.alloc.tasks.Go(f.list)
	}
	listing := f.listing
	f.mu.Unlock()

	if !listed && listing != nil {
		select {
		case <-listing:
		case <-ctx.Done():
			return ctx.Err()
		}
		f.mu.Lock()
		listed = f.isListed(name)
		f.mu.Unlock()
	}
	if !listed {
		return fmt.Errorf("%w: too many look-ups of keys have failed to try %q now; if it exists, try again in a second",
			firn.ErrUnavailable, name)
	}
	return nil
}

// isListed needs f.mu.
func (f *finder) isListed(name string) bool {
	return f.listed[name] || slices.ContainsFunc(f.families, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (f *finder) list() {
	began := time.Now()
	keys, err := f.alloc.walk(f.alloc.life, ledger.Query{})

	f.mu.Lock()
	defer f.mu.Unlock()
	rest := listingRest
	if err == nil {
		rest = max(rest, listingRestFactor*time.Since(began))
		f.families = nil
	}
	for _, key := range keys {
		if key.Spec.Family {
			f.families = append(f.families, key.Name)
		} else {
			f.listed[key.Name] = true
		}
	}
	f.nextListing = time.Now().Add(rest)
	close(f.listing)
	f.listing = nil
}

// learn lets a key that this process has just created through a flood.
func (f *finder) learn(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.nextListing.IsZero() {
		f.listed[strings.Clone(name)] = true
	}
}

func (f *finder) learnFamily(prefix string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.families = append(f.families, strings.Clone(prefix))
}

// forget puts a name whose read failed back on the ration, until it is listed again.
func (f *finder) forget(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.listed, name)
}

func (f *finder) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
}
