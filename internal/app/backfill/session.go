package backfill

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// A dialect is what differs between the databases.
type dialect interface {
	quoteMark() string

	// checkServer fails on a version that cannot be served, and returns what the user should know of one that can.
	checkServer(ctx context.Context) (warnings []string, err error)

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

	updateTriggers(ctx context.Context, table relation) ([]trigger, error)

	// foreignKeys lists all that the account can see.
	foreignKeys(ctx context.Context) ([]foreignKey, error)

	// idColumns lists the columns of a schema's tables whose names end in "id".
	idColumns(ctx context.Context, schema string) ([]place, error)

	// planMove finds the other dependents of the move's columns, and writes its script.
	planMove(ctx context.Context, m *Move) error
}

// A session is the one connection that a job uses.
type session struct{ conn *sql.Conn }

func connect(ctx context.Context, db *sql.DB, kind string) (session, dialect, error) {
	conn, err := db.Conn(ctx)
	s := session{conn}
	switch kind {
	case "postgres":
		return s, postgres{s}, err
	case "mysql":
		return s, &mysql{session: s}, err
	}
	return s, &sqlite{session: s}, err
}

// close keeps the session's settings from going back into the pool.
func (s session) close() { _ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) }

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

// places returns the rows of a query for schema, table and column.
func (s session) places(ctx context.Context, query string, args ...any) (places []place, err error) {
	var p place
	err = s.each(ctx, query, args, []any{&p.schema, &p.name, &p.column}, func() { places = append(places, p) })
	return places, err
}
