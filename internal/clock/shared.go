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

// Read returns the time of a store's shared clock, or this host's if it has none.
func Read(ctx context.Context, store any) (time.Time, error) {
	if remote, ok := Shared(store); ok {
		return remote.Now(ctx)
	}
	return time.Now().Round(0), nil
}

// IsHosts reports whether [Read] gives this host's time.
func IsHosts(store any) bool {
	_, shared := Shared(store)
	return !shared
}
