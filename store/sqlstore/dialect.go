package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A dialect is what differs between the databases.
type dialect struct {
	kind        string
	hasTable    string // a query that yields whether firn_marks names a table
	createTable string
	insert      string // takes mark, version, attrs and name; writes no row if the name exists
	unixMicros  string
}

const intoMarks = "INTO firn_marks (mark, version, attrs, name) VALUES (?, ?, ?, ?)"

var sqlite = &dialect{
	kind:     "sqlite",
	hasTable: "SELECT COUNT(*) > 0 FROM sqlite_master WHERE name = 'firn_marks'",
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    TEXT    NOT NULL PRIMARY KEY,
  mark    INTEGER NOT NULL,
  version INTEGER NOT NULL,
  attrs   TEXT    NOT NULL
) WITHOUT ROWID`,
	insert: "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
}

var mysql = &dialect{
	kind:     "mysql",
	hasTable: "SELECT COUNT(*) > 0 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'firn_marks'",
	// Even the _bin collations ignore trailing spaces, so the name is bytes.
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    VARBINARY(512) NOT NULL PRIMARY KEY,
  mark    BIGINT NOT NULL,
  version BIGINT NOT NULL,
  attrs   TEXT   NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4`,
	// ON DUPLICATE KEY would count an existing row as written under clientFoundRows.
	insert:     "INSERT IGNORE " + intoMarks,
	unixMicros: "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
}

var postgres = &dialect{
	kind:     "postgres",
	hasTable: "SELECT to_regclass('firn_marks') IS NOT NULL",
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    text COLLATE "C" PRIMARY KEY,
  mark    bigint NOT NULL,
  version bigint NOT NULL,
  attrs   text   NOT NULL
)`,
	insert:     "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
	unixMicros: "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
}

// bind rewrites a statement's ? placeholders in the dialect's own form.
func (d *dialect) bind(statement string) string {
	for n := 1; d == postgres && strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", "$"+strconv.Itoa(n), 1)
	}
	return statement
}

// findDialect asks the database, since a driver may be wrapped beyond recognition.
func (s *Store) findDialect(ctx context.Context) error {
	var version string
	err := s.scan(ctx, "SELECT version()", &version)
	switch {
	case err != nil && strings.Contains(err.Error(), "no such function"):
		s.dialect = sqlite
	case err != nil:
		return fmt.Errorf("reach the database: %w", err)
	case strings.HasPrefix(version, "PostgreSQL"):
		s.dialect = postgres
	case strings.IndexAny(version, "0123456789") == 0:
		s.dialect = mysql
	default:
		return fmt.Errorf("the database is %.60q; Firn needs SQLite, MySQL, MariaDB or PostgreSQL", version)
	}
	return nil
}

// ensureTable looks before it creates, so that an account needs no DDL rights
// once the table is there.
func (s *Store) ensureTable(ctx context.Context) error {
	look := func() error {
		_, err := s.query(ctx, selectRecords+" WHERE 1 = 0")
		return err
	}
	err := look()
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if s.mustExist {
		var exists bool
		if s.scan(ctx, s.dialect.hasTable, &exists) == nil && !exists {
			return ErrNoTable
		}
		return errUnreadable(err)
	}
	createErr := s.call(ctx, func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, s.dialect.createTable)
		return err
	})
	// On PostgreSQL all but one of several simultaneous creators fail, and the table is there.
	err = look()
	switch {
	case err == nil:
		return nil
	case createErr != nil:
		return fmt.Errorf("table firn_marks cannot be read (%w) or created (%w); if the account lacks the rights, have a DBA run the statements in docs/stores.md", err, createErr)
	default:
		return errUnreadable(err)
	}
}

func errUnreadable(cause error) error {
	return fmt.Errorf("table firn_marks cannot be read: %w; docs/stores.md gives its columns and the rights that Firn needs", cause)
}
