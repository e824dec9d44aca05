package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var errReadOnly = errors.New("the database is read-only, as a replica is; Firn needs the one that takes writes")

var mysqlReadOnly = regexp.MustCompile(`Error (1792|1836)\b|Error 1290\b.*read.only`)

// withCure adds what to do to the failures that a set-up causes.
func (s *Store) withCure(err error) error {
	const readOnlyTransaction, duplicateStatement, unknownStatement = "25006", "42P05", "26000"
	switch {
	case sqliteBusy(err), s.dialect == sqlite && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w; SQLite has one writer at a time, so keep transactions short and take IDs before they begin, "+
			"or give Firn a file of its own", err)
	case hasSQLState(err, readOnlyTransaction), mysqlReadOnly.MatchString(err.Error()):
		return fmt.Errorf("%w: %w", errReadOnly, err)
	case hasSQLState(err, duplicateStatement), hasSQLState(err, unknownStatement):
		return fmt.Errorf("%w; behind a pooler such as PgBouncer, add default_query_exec_mode=exec to pgx's connection string", err)
	}
	return err
}

// change is call for work that writes. Under rejectReadOnly, MySQL's driver
// reports a read-only server as a bad connection, so the server is asked.
func (s *Store) change(ctx context.Context, work func(context.Context, *sql.Conn) error) error {
	err := s.call(ctx, work)
	if s.dialect == mysql && errors.Is(err, driver.ErrBadConn) && !errors.Is(err, errReadOnly) {
		var readOnly bool
		if s.scan(ctx, "SELECT @@read_only OR @@innodb_read_only", &readOnly) == nil && readOnly {
			return fmt.Errorf("%w: %w", errReadOnly, err)
		}
	}
	return err
}

// sqliteBusy reports that another connection had the file locked, so nothing was done.
func sqliteBusy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

// lostRace reports how PostgreSQL refuses the second of two writers when the
// default isolation is above READ COMMITTED.
func lostRace(err error) bool {
	const serializationFailure = "40001"
	return hasSQLState(err, serializationFailure)
}

func hasSQLState(err error, state string) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && coded.SQLState() == state
}
