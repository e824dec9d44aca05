package backfill

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// lockSuffix names the empty file, beside the database, that a running backfill keeps locked.
const lockSuffix = "-firn-lock"

type sqlite struct {
	session
	path string
	lock *sql.DB
}

func (*sqlite) quoteMark() string { return `"` }

// checkServer has nothing to check, since SQLite is built in.
func (*sqlite) checkServer(context.Context) ([]string, error) { return nil, nil }

func (s *sqlite) describe(ctx context.Context, schema, name string) (*table, error) {
	found, err := s.texts(ctx, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE AND ? IN ('', 'main')", name, schema)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	name = found[0]
	pathErr := s.scan(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'", &s.path)
	host, hostErr := os.Hostname()
	t := &table{relation: relation{name: name}, name: quote(`"`, name), identity: host + " " + s.path}

	var columnName, typeName string
	var generated bool
	columnsErr := s.each(ctx, "SELECT name, type, hidden <> 0 FROM pragma_table_xinfo(?)", []any{name}, []any{&columnName, &typeName, &generated},
		func() { t.columns = append(t.columns, sqliteColumn(columnName, typeName, generated)) })
	key, keyErr := s.texts(ctx, "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", name)
	if err := errors.Join(pathErr, hostErr, columnsErr, keyErr, t.setKey(key)); err != nil {
		return nil, err
	}

	// SQLite lets a primary key be NULL, and then only the rowid tells rows apart.
	keyless := len(key) == 0
	if !keyless {
		isNull := t.eachKey(" OR ", func(_ int, c *column) string { return c.quoted + " IS NULL" })
		err = s.scan(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.name+" WHERE "+isNull+")", &keyless)
	}
	if keyless {
		t.key = []*column{sqliteColumn("_rowid_", "INTEGER", false)}
	}
	if err != nil || keyless {
		return t, err
	}
	// A primary key with no index of its own is the rowid, which is always an integer.
	return t, s.conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM pragma_index_list(?) WHERE origin = 'pk'", name).Scan(&t.key[0].loose)
}

func sqliteColumn(name, typeName string, generated bool) *column {
	integer := strings.Contains(strings.ToUpper(typeName), "INT")
	c := &column{
		name: name, quoted: quote(`"`, name), typeName: typeName, integer: integer,
		holdsIDs: (integer || typeName == "") && !generated,
		literal:  func(text string) string { return text },
	}
	if generated {
		c.typeName += " generated"
	}
	// The + hides the declared type, from which a driver would guess at a time and its zone.
	c.asKey, c.asTime = "quote(t."+c.quoted+")", "+t."+c.quoted
	return c
}

// tryLock uses a file of its own, because a lock on the database would stop the application too.
func (s *sqlite) tryLock(ctx context.Context, _ *table) (bool, error) {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path+lockSuffix), "/")}
	lock, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return false, err
	}
	if _, err = lock.ExecContext(ctx, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE"); err == nil {
		s.lock = lock
		return true, nil
	}
	lock.Close()
	if s.isContention(err) {
		return false, nil
	}
	return false, fmt.Errorf("lock %s: %w", s.path+lockSuffix, err)
}

func (s *sqlite) unlock() {
	if s.lock != nil {
		s.lock.Close()
	}
}

func (*sqlite) element(ids []int64, index string) (string, any) {
	return "CAST(substr(?1, (" + index + ") * 19 + 1, 19) AS INTEGER)", padded(ids)
}

func (*sqlite) joinUpdate(t *table, b *batch) (string, []any) {
	rows := make([]string, b.size())
	for row, id := range b.ids {
		rows[row] = "(" + id.String() + "," + strings.Join(b.key(row), ",") + ")"
	}
	return fmt.Sprintf("UPDATE %s AS t SET %s = v.column1 FROM (VALUES %s) AS v WHERE %s AND %s",
		t.name, t.target.quoted, strings.Join(rows, ","),
		t.eachKey(" AND ", func(i int, c *column) string { return fmt.Sprintf("t.%s = +v.column%d", c.quoted, i+2) }),
		t.isEmpty()), nil
}

func (*sqlite) isContention(err error) bool {
	const busy = 5
	var failure interface{ Code() int }
	return errors.As(err, &failure) && failure.Code()&0xff == busy
}
