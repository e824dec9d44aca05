// Package wait lets time pass in a way that a context can cut short.
package wait

import (
	"context"
	"time"
)

// For waits for d, or returns the context's error.
func For(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
