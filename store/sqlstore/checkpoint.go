package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/firn/firn/internal/clock/wait"
)

// checkpointWait is how long a write waits for the readers that hold up its checkpoint.
const checkpointWait = time.Second

// checkpoint copies SQLite's write-ahead log into the database file, so that
// the file alone holds the last write. Without WAL mode there is nothing to copy.
//
// A long read transaction prevents that. The write is durable all the same, so
// it stands with a warning, and later writes do not wait until one gets through.
func (s *Store) checkpoint(ctx context.Context, conn *sql.Conn) error {
	for giveUp := time.Now().Add(checkpointWait); ; {
		var busy, logged, copied int64
		// The other modes would block the application's writers.
		err := conn.QueryRowContext(ctx, "PRAGMA main.wal_checkpoint(PASSIVE)").Scan(&busy, &logged, &copied)
		switch {
		case err != nil && !sqliteBusy(err):
			return err
		case err == nil && busy == 0 && copied == logged:
			s.walStuck.Store(false)
			return nil
		case s.walStuck.Load() || time.Now().After(giveUp):
			if !s.walStuck.Swap(true) {
				s.log.Warn(ctx, "the SQLite file lacks writes that are only in its -wal file, so IDs can repeat from a copy without that",
					"cause", "a read transaction stays open", "fix", "end it, or give Firn a file of its own")
			}
			return nil
		}
		if err := wait.For(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
}
