package store

import (
	"context"
	"time"

	"github.com/firn/firn/internal/clock"
)

// A clockedMirror tells the time of the first store in use that has a clock of its own.
type clockedMirror struct{ *mirror }

func (m clockedMirror) Now(ctx context.Context) (time.Time, error) {
	return clock.Read(ctx, m.sharedClock())
}

// UsesHostClock reports whether the only store with a clock has been dropped.
func (m clockedMirror) UsesHostClock() bool { return m.sharedClock() == nil }

func (m *mirror) sharedClock() clock.Remote {
	for side, st := range m.stores {
		if shared, ok := clock.Shared(st); ok && !m.pairings.dropped(side) {
			return shared
		}
	}
	return nil
}
