package service

import (
	"context"
	"errors"
	"time"

	"github.com/firn/firn"
)

const (
	maxPersistence = 30 * time.Second
	retryPause     = 100 * time.Millisecond
)

// Persist repeats try while it is unavailable, for up to 30 seconds. A crowd of
// processes that start at once can keep a store busy past one call's deadline.
func Persist[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for end := time.Now().Add(maxPersistence); ; {
		result, err := try()
		if !errors.Is(err, firn.ErrUnavailable) || time.Now().After(end) {
			return result, err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return result, errors.Join(err, ctx.Err())
		}
	}
}
