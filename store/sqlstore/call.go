package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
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
			return s.withCure(backend.Cause(ctx, err))
		}
	}
}

func (s *Store) attempt(ctx context.Context, work func(context.Context, *sql.Conn) error) (err error) {
	asked := time.Now()
	conn, err := s.pool.get(ctx, time.Duration(s.lastWork.Load()))
	if err != nil {
		return err
	}
	began := time.Now()
	// A statement that is cut short costs its connection, which may have been slow to open.
	if deadline, _ := ctx.Deadline(); began.Sub(asked) > queueWait && deadline.Sub(began) < time.Duration(s.lastWork.Load()) {
		s.pool.put(conn, false)
		return context.DeadlineExceeded
	}
	defer func() {
		// After a failure a connection may hold a lock, or lead to a primary that has been demoted.
		// And a driver may close it when the context ends.
		suspect := err != nil || ctx.Err() != nil
		s.pool.put(conn, suspect && (s.dialect == mysql || s.dialect == postgres))
	}()
	err = work(ctx, conn.Conn)
	if s.dialect == postgres && errors.Is(backend.Cause(ctx, err), context.DeadlineExceeded) && s.pool.isShared() {
		return fmt.Errorf("%w; if a pooler such as PgBouncer is in front, the application may have filled its pool: "+
			"give Firn a user of its own", err)
	}
	if err == nil && s.commit != "" {
		// Autocommit may be off. A write would then be pending, and a read would pin its snapshot.
		_, err = conn.ExecContext(ctx, s.commit)
	}
	if err == nil {
		s.lastWork.Store(int64(time.Since(began)))
	}
	return err
}

func (s *Store) scan(ctx context.Context, query string, into any) error {
	return s.call(ctx, func(ctx context.Context, conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, query, s.pool.queryOptions...).Scan(into)
	})
}
