package storeurl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/firn/firn/internal/clock/wait"
)

var sqliteOptionsPattern = regexp.MustCompile(`^file:|\?\w+=`)

func checkSQLitePath(path string) error {
	switch {
	case path == "":
		return invalid("sqlite: needs the path of a file, as in sqlite:/var/lib/firn/firn.db")
	case strings.Contains(path, ":memory:") || strings.Contains(path, "mode=memory"):
		return invalid("an in-memory SQLite database forgets what was issued, so IDs would repeat; name a file, as in sqlite:firn.db")
	case sqliteOptionsPattern.MatchString(path):
		// Taken as part of the name, they would silently select another, empty store.
		return invalid("sqlite: takes a plain path, without file: or ?options")
	}
	return nil
}

// sqliteURI checks a path, and returns it in a form that may hold any character.
func sqliteURI(path string) (absolute, uri string, err error) {
	if path, err = absolutePath(path); err != nil {
		return "", "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", "", invalid("%s is a folder; name a file in it", path)
	}
	return path, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), nil
}

// openSQLite opens a user's own database.
func openSQLite(path string) (*sql.DB, error) {
	path, uri, err := sqliteURI(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite", uri+"?mode=rw&_txlock=immediate&_pragma=busy_timeout(30000)")
}

func openSQLiteStore(ctx context.Context, path string, mustExist bool) (*Conn, error) {
	if mustExist && isAbsentFile(path) {
		return nil, ErrAbsent
	}
	path, uri, err := sqliteURI(path)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(sqliteFile{path: path, uri: uri, mustExist: mustExist})
	db.SetMaxOpenConns(1) // callers queue here, which is cheaper than polling for SQLite's lock
	if err := prepareSQLite(ctx, db, leaveWAL); err != nil {
		db.Close()
		return nil, err
	}
	return &Conn{DB: db, close: db.Close}, nil
}

func isAbsentFile(path string) bool {
	path, err := absolutePath(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	return errors.Is(err, fs.ErrNotExist)
}

// absolutePath also expands ~, which no shell does after "sqlite:".
func absolutePath(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// prepareSQLite refuses a damaged table, and then calls finish. SQLite reads the
// missing end of a file that was cut short as zeros, and so as no records.
// quick_check would pass more of the files that were copied in mid-write.
func prepareSQLite(ctx context.Context, db *sql.DB, finish func(context.Context, *sql.DB) error) error {
	const findDamage = `SELECT COALESCE(MIN(integrity_check), 'ok')
		FROM (SELECT name FROM sqlite_schema WHERE name = 'firn_marks') t, pragma_integrity_check(t.name)`
	verdict := "ok"
	err := retryWhileBusy(ctx, func(ctx context.Context) error {
		if err := db.QueryRowContext(ctx, findDamage).Scan(&verdict); err != nil || verdict != "ok" {
			return err
		}
		return finish(ctx, db)
	})
	switch code := sqliteCode(err); {
	case verdict != "ok", code == sqlitelib.SQLITE_CORRUPT, code == sqlitelib.SQLITE_NOTADB:
		return errors.New(`the file is damaged, or is not a SQLite database: check the path, or restore the file as docs/stores.md ` +
			`says under "After restoring a backup"; starting again on an empty one can repeat IDs`)
	case err != nil:
		return fmt.Errorf("cannot open the file for writing: %w", err)
	}
	return nil
}

// leaveWAL moves a file to the rollback journal, under which a commit goes to the
// file itself. A file stays in WAL mode while another process has it open, or if
// it has another program's tables. Package sqlstore then checkpoints each write.
func leaveWAL(ctx context.Context, db *sql.DB) error {
	var shared bool
	err := db.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM sqlite_schema WHERE tbl_name <> 'firn_marks' AND name NOT GLOB 'sqlite_*'").Scan(&shared)
	if err != nil || shared {
		return err
	}
	if _, err = db.ExecContext(ctx, "PRAGMA journal_mode=PERSIST"); sqliteCode(err) == sqlitelib.SQLITE_BUSY {
		return nil
	}
	return err
}

func retryWhileBusy(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for {
		err := work(ctx)
		if sqliteCode(err) != sqlitelib.SQLITE_BUSY || wait.For(ctx, time.Millisecond+rand.N(20*time.Millisecond)) != nil {
			return err
		}
	}
}

// sqliteCode returns the primary result code in err, or 0.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
