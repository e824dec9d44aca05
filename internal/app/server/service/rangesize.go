package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/segment"
)

// isScarce reports whether a key can run out in practice.
func isScarce(spec segment.Spec) bool { return spec.Period != "" || spec.Max != 0 }

// size returns how many IDs to give: no more than the client would reserve if it had the store itself.
func (r *Ranges) size(ctx context.Context, spec segment.Spec, req RangeRequest) int {
	if spec.Ordered || req.Count == req.MinCount {
		return req.MinCount
	}
	most := int64(req.Count)
	if req.Previous.End == 0 { // the client does not know the step yet
		most = min(most, spec.Step)
	}
	if isScarce(spec) {
		most = min(most, r.room(ctx, req.Key).Most)
	}
	return max(int(most), req.MinCount)
}

// room reads what a key has left. It is empty if that is nothing or unknown; taking IDs then tells why.
func (r *Ranges) room(ctx context.Context, name string) keyspec.Room {
	key, err := r.svc.keys.Describe(ctx, name)
	if err != nil || key.Next == 0 {
		return keyspec.Room{}
	}
	next, bounds := int64(key.Next), keyspec.Spec{Start: key.Spec.Start, Step: key.Spec.Step, Max: key.Spec.Max}
	// The store's clock has chosen the period of Next. Within it the key is a bounded one, and this host's clock has no say.
	if key.Spec.Period != "" {
		unit := int64(math.Pow10(key.Spec.Digits))
		bounds.Start = next - next%unit + 1
		bounds.Max = min(bounds.Start+unit-2, cmp.Or(bounds.Max, math.MaxInt64))
	}
	room, _ := (&keyspec.Kind{Spec: bounds}).Room(name, next, time.Time{})
	return room
}

// A ShortfallError refuses a range of a key that still has a few IDs. A client that
// asked for several callers at once can then serve those who fit.
type ShortfallError struct {
	Left  int64
	cause error
}

func (e *ShortfallError) Error() string { return e.cause.Error() }
func (e *ShortfallError) Unwrap() error { return e.cause }

func (r *Ranges) explainShortfall(ctx context.Context, req RangeRequest, err error) error {
	if errors.Is(err, firn.ErrExhausted) && req.MinCount > 1 {
		if left := r.room(ctx, req.Key).Left; left > 0 && left < int64(req.MinCount) {
			return &ShortfallError{left, err}
		}
	}
	return err
}
