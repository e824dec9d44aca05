package sqlstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// A dialect is what differs between the databases.
type dialect struct {
	kind        string
	createTable string
	insert      string // takes mark, version, attrs and name; writes no row if the name exists
	writeEnd    string // ends each statement that writes a row
	unixMicros  string
}

const intoMarks = "INTO firn_marks (mark, version, attrs, name) VALUES (?, ?, ?, ?)"

var sqlite = &dialect{
	kind: "sqlite",
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    TEXT    NOT NULL PRIMARY KEY,
  mark    INTEGER NOT NULL,
  version INTEGER NOT NULL,
  attrs   TEXT    NOT NULL
) WITHOUT ROWID`,
	insert: "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
}

var mysql = &dialect{
	kind: "mysql",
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
	kind: "postgres",
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    text COLLATE "C" PRIMARY KEY,
  mark    bigint NOT NULL,
  version bigint NOT NULL,
  attrs   text   NOT NULL
)`,
	insert: "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
	// A cancelled wait for a standby shows only as a warning, which a role's settings may hide.
	// This setting lasts until the commit is over, so it also holds behind PgBouncer.
	writeEnd:   " RETURNING set_config('client_min_messages', 'warning', true)",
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
