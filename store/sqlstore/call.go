package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/store/internal/backend"
)

// call runs work on one connection, under the deadline. It returns nil only if
// what work wrote is committed.
func (s *Store) call(ctx context.Context, work func(context.Context, *sql.Conn) error) error {
	ctx, cancel := backend.Deadline(ctx)
	defer cancel()
	for {
		err := s.attempt(ctx, work)
		if err == nil {
			// A driver may cancel a statement when its context ends. If PostgreSQL is
			// waiting for a standby just then, it reports success for a commit that a
			// failover would lose.
			return ctx.Err()
		}
		if !sqliteBusy(err) || wait.For(ctx, time.Millisecond+rand.N(10*time.Millisecond)) != nil {
			return backend.Cause(ctx, err)
		}
	}
}

func (s *Store) attempt(ctx context.Context, work func(context.Context, *sql.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = work(ctx, conn)
	if err == nil && s.dialect == mysql {
		// Autocommit may be off. A write would then be pending, and a read would pin its snapshot.
		_, err = conn.ExecContext(ctx, "COMMIT AND NO CHAIN NO RELEASE")
	}
	if err != nil && (s.dialect == mysql || s.dialect == postgres) {
		// Drop the connection: it may hold a lock, or lead to a primary that has been demoted.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	return err
}

// sqliteBusy reports that another connection had the file locked, so nothing was done.
func sqliteBusy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

func (s *Store) scan(ctx context.Context, query string, into any) error {
	return s.call(ctx, func(ctx context.Context, conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, query).Scan(into)
	})
}
