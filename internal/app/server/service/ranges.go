package service

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// checkTimeout keeps a store that is away from holding up ranges that the server has in memory.
const checkTimeout = time.Second

// Ranges grants whole ranges to clients that issue from them in rising order.
//
// Such a client has no use for a range below its last one, and another server
// may well hold higher IDs than this one. Asking again until this server's IDs
// are used up would make every server's step, and so the gaps, grow without
// end. Instead that one range is reserved from the store, whose mark is highest.
//
// So such a range may lie above IDs that the server issues later. To drop those
// would burn minutes of IDs at each client's fetch, and leave none for an outage.
type Ranges struct {
	svc    *Service
	direct func() (*segment.Allocator, error) // holds no IDs of its own

	lastEnd sync.Map // *segment.Key to firn.ID: where a recent range from here ends
}

// NewRanges returns a Ranges, which its caller closes.
func (s *Service) NewRanges() *Ranges {
	return &Ranges{svc: s, direct: sync.OnceValues(func() (*segment.Allocator, error) {
		if s.keys == nil {
			return nil, errSegmentOff
		}
		return s.stores.Allocator(segment.WithoutPrefetch(), segment.WithIdleChecks())
	})}
}

// A PreviousRange is what a client says of the last range that it was given.
type PreviousRange struct {
	End     firn.ID // 0 if there was none
	Foreign bool    // it is of another space, and so proves nothing about this store
}

// Next takes n consecutive IDs of the key, 1 to [MaxRange], and returns the first.
// That is at or above the end of the previous range, unless that is foreign. If the
// store knows of no such range it has lost writes, and the key is halted.
func (r *Ranges) Next(key string, n int, previous PreviousRange) (firn.ID, error) {
	if r.svc.keys == nil {
		return 0, errSegmentOff
	}
	if err := checkCount(n, MaxRange); err != nil {
		return 0, err
	}
	ctx := r.svc.Deadline()
	held, err := r.svc.keys.Key(ctx, key)
	// The check comes first, since a reservation could raise the mark and so hide the loss.
	if (err == nil || errors.Is(err, firn.ErrUnknownKey)) && !previous.Foreign && previous.End > r.lastEndOf(held) {
		inMemory := held != nil && held.Stats().Remaining >= int64(n)
		err = cmp.Or(r.checkForLoss(ctx, key, previous.End, inMemory), err)
	}
	if err != nil {
		return 0, err
	}
	first, err := held.NextRange(ctx, n)
	if err == nil && first < previous.End {
		first, err = r.fromStore(ctx, key, n)
	}
	if err == nil {
		r.lastEnd.Store(held, first+firn.ID(n))
	}
	return first, err
}

func (r *Ranges) lastEndOf(key *segment.Key) firn.ID {
	found, _ := r.lastEnd.Load(key)
	end, _ := found.(firn.ID)
	return end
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

func (r *Ranges) fromStore(ctx context.Context, key string, n int) (firn.ID, error) {
	direct, err := r.direct()
	if err != nil {
		return 0, err
	}
	source, err := direct.Key(ctx, key)
	if err != nil {
		return 0, err
	}
	return source.NextRange(ctx, n)
}

// Close ends the reservations in progress.
func (r *Ranges) Close() {
	if direct, err := r.direct(); err == nil {
		direct.Close()
	}
}
