package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"weak"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

const (
	// checkTimeout keeps a store that is away from holding up ranges that the server has in memory.
	checkTimeout = time.Second

	// maxLastEnds bounds the keys whose last range is remembered. To forget one costs a read of the store.
	maxLastEnds = 10_000
)

// Ranges grants whole ranges to clients that issue from them in rising order.
//
// Such a client has no use for a range below its last one, and another server
// may well hold higher IDs than this one. Asking again until this server's IDs
// are used up would make every server's step, and so the gaps, grow without
// end. Instead that one range is reserved from the store, whose mark is highest.
//
// So such a range may lie above IDs that the server issues later. To drop those
// would burn minutes of IDs at each client's fetch, and leave none for an outage.
//
// A dated or bounded key cannot spare even the one range that shows the server's
// IDs to be too low. Its ranges always come from the store.
type Ranges struct {
	svc    *Service
	direct func() (*segment.Allocator, error) // holds no IDs of its own

	// lastEnd has where a recent range from here ends. The Key that gave it looks for it in the store.
	mu      sync.Mutex
	lastEnd map[weak.Pointer[segment.Key]]firn.ID
}

func newRanges(s *Service) *Ranges {
	return &Ranges{svc: s, direct: sync.OnceValues(func() (*segment.Allocator, error) {
		return s.stores.Allocator(segment.WithoutPrefetch(), segment.WithIdleChecks())
	})}
}

// Ranges returns what grants the service's ranges.
func (s *Service) Ranges() *Ranges { return s.ranges }

// A PreviousRange is what a client says of the last range that it was given.
type PreviousRange struct {
	End     firn.ID // 0 if there was none
	Foreign bool    // it is of another space, and so proves nothing about this store
}

// A RangeRequest asks for MinCount to Count consecutive IDs, at most [MaxRange].
type RangeRequest struct {
	Key             string
	Count, MinCount int
	Previous        PreviousRange
	HeedsFreshness  bool // the client keeps to [Range.FreshFor]
}

// A Range is IDs that a client may hand out.
type Range struct {
	First firn.ID
	Count int
	Spec  segment.Spec

	// FreshFor is that of [segment.Key], if Perishable.
	FreshFor   time.Duration
	Perishable bool
}

// FreshForMs returns FreshFor as replies give it: nil if the IDs keep for ever.
func (r Range) FreshForMs() *int64 {
	if !r.Perishable {
		return nil
	}
	return new(r.FreshFor.Milliseconds())
}

// Next takes a range at or above the end of the previous one, unless that is foreign.
// If the store knows of no such range it has lost writes, and the key is halted.
func (r *Ranges) Next(req RangeRequest) (Range, error) {
	if r.svc.keys == nil {
		return Range{}, errSegmentOff
	}
	if err := checkCounts(req.Count, req.MinCount, MaxRange); err != nil {
		return Range{}, err
	}
	ctx := r.svc.Deadline()
	source, err := r.source(ctx, req)
	// The check comes first, since a reservation could raise the mark and so hide the loss.
	if (err == nil || errors.Is(err, firn.ErrUnknownKey)) && !req.Previous.Foreign && req.Previous.End > r.lastEndOf(source) {
		inMemory := source != nil && source.Stats().Remaining >= int64(req.Count)
		err = cmp.Or(r.checkForLoss(ctx, req.Key, req.Previous.End, inMemory), err)
	}
	if err != nil {
		return Range{}, err
	}
	taken, err := r.take(ctx, source, req)
	if err == nil && taken.First < req.Previous.End {
		taken, err = r.fromStore(ctx, req)
	}
	if err == nil {
		r.noteEnd(source, taken.First+firn.ID(taken.Count))
	}
	return taken, err
}

// source returns the Key to take the range from.
func (r *Ranges) source(ctx context.Context, req RangeRequest) (*segment.Key, error) {
	held, err := r.svc.keys.Key(ctx, req.Key)
	if err != nil {
		return nil, err
	}
	switch spec := held.Spec(); {
	case (spec.Ordered || spec.Period != "") && !req.HeedsFreshness:
		return nil, fmt.Errorf("%w: key %q is dated or ordered, and this client might keep a range of it for too long; "+
			"upgrade the client, or ask for each ID with Segment (in Go, Client.Key)", firn.ErrInvalid, req.Key)
	case isScarce(spec) && !spec.Ordered:
		return r.directKey(ctx, req.Key)
	}
	return held, nil
}

func (r *Ranges) take(ctx context.Context, source *segment.Key, req RangeRequest) (Range, error) {
	count := r.size(ctx, source.Spec(), req)
	first, err := source.NextRange(ctx, count)
	if errors.Is(err, firn.ErrExhausted) && count > req.MinCount {
		count = req.MinCount
		first, err = source.NextRange(ctx, count)
	}
	if err != nil {
		return Range{}, r.explainShortfall(ctx, req, err)
	}
	taken := Range{First: first, Count: count, Spec: source.Spec()}
	taken.FreshFor, taken.Perishable = source.FreshFor(first)
	return taken, nil
}

func (r *Ranges) lastEndOf(key *segment.Key) firn.ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastEnd[weak.Make(key)]
}

func (r *Ranges) noteEnd(key *segment.Key, end firn.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastEnd == nil || len(r.lastEnd) == maxLastEnds {
		r.lastEnd = make(map[weak.Pointer[segment.Key]]firn.ID)
	}
	r.lastEnd[weak.Make(key)] = end
}

// checkForLoss returns only a halt. Whatever else is wrong shows if a range must be reserved.
func (r *Ranges) checkForLoss(ctx context.Context, key string, previousEnd firn.ID, inMemory bool) error {
	if inMemory { // or else a store that is merely slow would skip the check, and grant the lost range again
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkTimeout)
		defer cancel()
	}
	if err := r.svc.stores.CheckRange(ctx, key, int64(previousEnd)); errors.Is(err, firn.ErrHalted) {
		return err
	}
	return nil
}

func (r *Ranges) fromStore(ctx context.Context, req RangeRequest) (Range, error) {
	source, err := r.directKey(ctx, req.Key)
	if err != nil {
		return Range{}, err
	}
	return r.take(ctx, source, req)
}

func (r *Ranges) directKey(ctx context.Context, name string) (*segment.Key, error) {
	direct, err := r.direct()
	if err != nil {
		return nil, err
	}
	return direct.Key(ctx, name)
}

// close ends the reservations in progress.
func (r *Ranges) close() {
	if direct, err := r.direct(); err == nil {
		direct.Close()
	}
}
