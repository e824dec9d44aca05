package compat

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// recheckTimeout keeps a registry that hangs from making a renewal late.
	recheckTimeout = 500 * time.Millisecond

	// After a failure, the workers that can do without the registry leave it alone for this long.
	recheckRest = 5 * time.Second
)

// A registry is where old servers take their machine numbers.
type registry interface {
	Barred(ctx context.Context) (func(worker int64) bool, error)

	// safeFor returns how long no old server can take the worker, or 0 if Firn must leave it.
	safeFor(ctx context.Context, worker int64) (time.Duration, error)
}

// A guard is a leaseopt.Guard that outlasts an outage of the registry for as long as its last answer holds.
type guard struct {
	registry
	logger *slog.Logger

	mu       sync.Mutex
	answers  map[int64]answer
	failedAt time.Time // zero unless the last call failed
}

type answer struct {
	at      time.Time
	safeFor time.Duration
}

func newGuard(r registry, logger *slog.Logger) *guard {
	return &guard{registry: r, logger: logger, answers: map[int64]answer{}}
}

func (g *guard) Admit(ctx context.Context, worker int64) (bool, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	last, asked := g.answers[worker], time.Now()
	stillSafe := asked.Sub(last.at) < last.safeFor
	if stillSafe {
		if asked.Sub(g.failedAt) < recheckRest {
			return true, nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(recheckTimeout, last.safeFor))
		defer cancel()
	}
	safeFor, err := g.safeFor(ctx, worker)
	switch {
	case err == nil:
		g.answers[worker], g.failedAt = answer{asked, safeFor}, time.Time{}
		return safeFor > 0, nil
	case !stillSafe:
		return false, err
	case g.failedAt.IsZero():
		g.logger.Warn("cannot check the old servers' machine numbers; keeping the workers that they cannot have taken", "cause", err)
	}
	g.failedAt = time.Now()
	return true, nil
}
