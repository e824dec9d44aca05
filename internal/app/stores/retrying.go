package stores

import (
	"context"
	"errors"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/lease"
)

const (
	maxRetryTime = 30 * time.Second
	retryDelay   = 100 * time.Millisecond
)

// A RetryingGenerator is for a command, which has no caller to try again for it.
// At its ceiling it waits up to 30 seconds for a late renewal.
type RetryingGenerator struct{ *lease.Generator }

// LeaseRetrying is [Set.Lease] for a command.
func (s *Set) LeaseRetrying(ctx context.Context) (RetryingGenerator, error) {
	generator, err := s.Lease(ctx)
	return RetryingGenerator{generator}, err
}

// AppendIDs is the generator's, repeated while that is unavailable.
func (g RetryingGenerator) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	for end := time.Now().Add(maxRetryTime); ; {
		ids, err := g.Generator.AppendIDs(ctx, dst, n)
		if !errors.Is(err, firn.ErrUnavailable) || time.Now().After(end) {
			return ids, err
		}
		if interrupted := wait.For(ctx, retryDelay); interrupted != nil {
			return ids, errors.Join(err, interrupted)
		}
	}
}
