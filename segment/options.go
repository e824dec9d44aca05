package segment

import (
	"log/slog"

	"github.com/firn/firn/internal/ledger"
)

// An Option changes a setting of [New].
type Option func(*settings)

type settings = ledger.Settings

// WithNamespace keeps the keys apart from those of other namespaces in the
// same store. Without it the namespace is "default".
func WithNamespace(namespace string) Option {
	return func(s *settings) { s.Namespace = namespace }
}

// WithSpace refuses any store but that of the named ID space, with [firn.ErrMismatch].
// So a mistyped, foreign or emptied store is an error and not a fresh start.
// `firn store init` prints the name.
func WithSpace(name string) Option {
	return func(s *settings) { s.Space = &name }
}

// WithIdleChecks keeps looking for lost writes, every two seconds, even while no
// IDs are taken, and once more in Close. Without it an idle allocator never calls
// the store, and so learns of a loss only when it is next used.
func WithIdleChecks() Option {
	return func(s *settings) { s.IdleChecks = true }
}

// WithLogger replaces [slog.Default], which hears of halts, and of when reservations start and stop failing.
func WithLogger(logger *slog.Logger) Option {
	return func(s *settings) { s.Logger = logger }
}

// WithoutPrefetch reserves exactly the IDs that callers ask for, when they ask.
// It suits a short-lived program, which then leaves no gap behind. Every call
// waits for a write to the store.
func WithoutPrefetch() Option {
	return func(s *settings) { s.NoPrefetch = true }
}
