package clock

import (
	"context"
	"time"
)

// A Remote is a store's clock, as package store declares it.
type Remote interface {
	Now(ctx context.Context) (time.Time, error)
}

// Shared returns a store's clock if all hosts share it. One that is just this host's, as SQLite's is, can vouch for nothing.
func Shared(store any) (Remote, bool) {
	if local, says := store.(interface{ UsesHostClock() bool }); says && local.UsesHostClock() {
		return nil, false
	}
	remote, ok := store.(Remote)
	return remote, ok
}
