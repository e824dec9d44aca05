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

func openSQLite(ctx context.Context, path string, asStore bool) (*sql.DB, error) {
	path, err := absolutePath(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return nil, invalid("%s is a folder; name a file in it", path)
	}
	// As a URI, the path may hold any character.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	if !asStore {
		if err != nil {
			return nil, err
		}
		return sql.Open("sqlite", uri.String()+"?mode=rw&_txlock=immediate&_pragma=busy_timeout(30000)")
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	// No context can interrupt SQLite's own wait for a lock, so it is short, and the store retries.
	db, err := sql.Open("sqlite", uri.String()+"?_txlock=immediate&_pragma=busy_timeout(250)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err != nil {
		return nil, err
	}
	if err := prepareSQLite(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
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

// prepareSQLite switches to WAL and refuses a damaged table: SQLite reads the
// missing end of a file that was cut short as zeros, and so as no records.
func prepareSQLite(ctx context.Context, db *sql.DB) error {
	const findDamage = `SELECT COALESCE(MIN(quick_check), 'ok')
		FROM (SELECT name FROM sqlite_schema WHERE name = 'firn_marks') t, pragma_quick_check(t.name)`
	verdict := "ok"
	err := retryWhileBusy(ctx, func(ctx context.Context) error {
		if _, err := db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
			return err
		}
		return db.QueryRowContext(ctx, findDamage).Scan(&verdict)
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

// retryWhileBusy is needed because SQLite does not wait for a lock when several
// processes switch a new file to WAL at once.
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
