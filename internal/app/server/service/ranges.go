package service

import (
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// Ranges grants whole ranges to clients that issue from them in rising order.
//
// Such a client has no use for a range below its last one, and another server
// may well hold higher IDs than this one. Asking again until this server's IDs
// are used up would make every server's step, and so the gaps, grow without
// end. Instead that one range is reserved from the store, whose mark is highest.
type Ranges struct {
	svc    *Service
	direct func() (*segment.Allocator, error) // holds no IDs of its own
}

// NewRanges returns a Ranges, which its caller closes.
func (s *Service) NewRanges() *Ranges {
	return &Ranges{s, sync.OnceValues(func() (*segment.Allocator, error) {
		if s.keys == nil {
			return nil, errSegmentOff
		}
		return s.stores.Allocator(segment.WithoutPrefetch())
	})}
}

// Next takes n consecutive IDs of the key, 1 to [MaxRange], and returns the
// first. That is at or above previousEnd if the key's mark is.
func (r *Ranges) Next(key string, n int, previousEnd firn.ID) (firn.ID, error) {
	first, err := r.svc.NextRange([]byte(key), n)
	if err != nil || first >= previousEnd {
		return first, err
	}
	direct, err := r.direct()
	if err != nil {
		return 0, err
	}
	ctx := r.svc.Deadline()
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
