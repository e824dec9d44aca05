// Package durability finds and words the ways in which a database can lose a
// write that it acknowledged. Its checks only ever warn.
package durability

import (
	"context"
	"log/slog"
)

// UseMirror is the cure for a replica of one of Firn's own stores.
const UseMirror = "add a mirror: --mirror URL, or store.Mirror in Go"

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
