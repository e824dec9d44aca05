package compat

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/firn/firn/internal/durability"
)

// ReplicaFix is what to do about a replica of a [SegmentTable] that can lag.
const ReplicaFix = "a mirror does not cover this table: once no old server uses it, keep the keys in Firn's own store, with --mirror URL"

// WarnOfLostWrites logs each way in which the database of a [SegmentTable] can lose a commit.
func WarnOfLostWrites(ctx context.Context, db *sql.DB, kind, name string, logger *slog.Logger) {
	s, err := findSchema(name)
	if err != nil {
		return // SegmentTable reports it
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	durability.Log{Logger: logger.With("table", s.name)}.Check(ctx, durability.Table{
		Kind:       kind,
		Name:       s.name,
		ReplicaFix: ReplicaFix,
		Scan: func(ctx context.Context, query string, into any) error {
			return db.QueryRowContext(ctx, query).Scan(into)
		},
	})
}
