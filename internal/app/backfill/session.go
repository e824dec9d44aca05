package backfill

import (
	"context"
	"database/sql"
)

// A dialect is what differs between the databases.
type dialect interface {
	// describe prepares the session and reads a table's definition. It returns
	// nil if there is no such table. An empty schema is the session's own.
	describe(ctx context.Context, schema, name string) (*table, error)

	tryLock(ctx context.Context, t *table) (bool, error)
	unlock()

	// element returns an expression for ids[index], and the value of its one parameter.
	element(ids []int64, index string) (expression string, arg any)

	// joinUpdate returns a statement that gives the batch's rows their IDs, whatever their keys.
	joinUpdate(t *table, b *batch) (statement string, args []any)

	// isContention reports whether a transaction failed only because of another's locks.
	isContention(err error) bool
}

// A session is the one connection that a job uses.
type session struct{ conn *sql.Conn }

func (s session) exec(ctx context.Context, statement string) error {
	_, err := s.conn.ExecContext(ctx, statement)
	return err
}

func (s session) scan(ctx context.Context, query string, cells ...any) error {
	return s.conn.QueryRowContext(ctx, query).Scan(cells...)
}

// each scans every row into cells and calls visit.
func (s session) each(ctx context.Context, query string, args, cells []any, visit func()) error {
	rows, err := s.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// texts returns the values of a one-column query.
func (s session) texts(ctx context.Context, query string, args ...any) (values []string, err error) {
	var value string
	err = s.each(ctx, query, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}
