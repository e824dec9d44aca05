// Package durability finds and words the ways in which a database can lose a
// write that it acknowledged. Its checks only ever warn.
package durability

import (
	"context"
	"log/slog"
)

// UseMirror is the cure for a replica of one of Firn's own stores.
const UseMirror = "add a mirror: --mirror URL, or store.Mirror in Go"

// A Report is what a server shows of the ways in which it can lose a write.
type Report struct {
	Risks          []Risk
	LaggingReplica bool // one is attached that a write does not wait for

	// Each says why the report may be incomplete, or is nil.
	SettingsHidden, ReplicasHidden error
}

// A Risk is a setting under which a crash loses writes.
type Risk struct {
	Cause, Fix string
	Otherwise  string // follows Fix where there is no mirror

	// Tolerable marks one that the user has accepted, or that may do no harm.
	Tolerable bool
}

// A Cure is the part of an error that says which settings to change.
type Cure string

func (c Cure) Error() string { return string(c) }

// A Log reports risks.
type Log struct {
	Logger *slog.Logger

	// Mirrored says that a second store covers the risks, which are then logged at debug level.
	Mirrored bool
}

// Warn logs a risk.
func (l Log) Warn(ctx context.Context, message string, args ...any) {
	level := slog.LevelWarn
	if l.Mirrored {
		level = slog.LevelDebug
	}
	l.Logger.Log(ctx, level, message, args...)
}

// Replica logs that a replica is attached which may lack acknowledged writes.
func (l Log) Replica(ctx context.Context, fix string) {
	l.Warn(ctx, "a failover can lose writes, and then IDs can repeat", "cause", "a replica is attached that can lag behind", "fix", fix)
}
