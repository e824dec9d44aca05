package snowflake

import (
	"log/slog"
	"time"
)

// An Option changes what [New] and [FromEnv] make.
type Option func(*settings)

type settings struct {
	layout Layout
	width  int
	clock  Clock // nil: the machine's
	logger *slog.Logger
}

// A Clock replaces the machine's clock, for tests.
type Clock interface {
	// Now returns the wall time, which may jump either way.
	Now() time.Time

	// Monotonic returns the time since some fixed moment. It never goes back.
	Monotonic() time.Duration

	// After returns a channel that receives once d has passed on the monotonic clock.
	After(d time.Duration) <-chan time.Time
}

// WithLayout replaces the default layout.
func WithLayout(layout Layout) Option { return func(s *settings) { s.layout = layout } }

// WithWidth makes the generator use the n workers from the given one upward,
// for n times the IDs per tick. No other process may use any of them.
func WithWidth(n int) Option { return func(s *settings) { s.width = n } }

// WithClock replaces the machine's clock. Such a generator shares no state with
// any other, so two of them with one worker can repeat each other's IDs.
func WithClock(c Clock) Option { return func(s *settings) { s.clock = c } }

// WithLogger replaces [slog.Default] for warnings: that the layout ends within a
// year, or that a lease of this process holds the same worker.
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.logger = logger } }
