package storeurl

import (
	"context"
	"database/sql/driver"
	"errors"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

// No context can interrupt SQLite's own wait for a lock, so it is short, and the store retries.
// A transaction waits for readers at its start, so that its commit cannot find the file busy.
const sqliteStoreParams = "?_txlock=exclusive&_pragma=busy_timeout(250)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"

// A sqliteFile opens a store's path anew for every call. A connection that was
// kept would go on with a file that has been deleted or replaced, or with its cached pages.
type sqliteFile struct {
	path, uri string
	mustExist bool
}

func (sqliteFile) Driver() driver.Driver { return new(sqlite.Driver) }

func (f sqliteFile) Connect(ctx context.Context) (driver.Conn, error) {
	params := sqliteStoreParams
	if f.mustExist {
		if isAbsentFile(f.path) {
			return nil, ErrAbsent
		}
		params += "&mode=rw"
	} else if err := os.MkdirAll(filepath.Dir(f.path), 0o750); err != nil {
		return nil, err
	}
	conn, err := f.Driver().Open(f.uri + params)
	if err != nil {
		return nil, err
	}
	c := singleUseConn{conn.(sqliteConn)}
	if err := c.reuseJournal(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
}

type singleUseConn struct{ sqliteConn }

// IsValid keeps database/sql from using the connection again.
func (singleUseConn) IsValid() bool { return false }

// reuseJournal keeps the rollback journal's file, since creating and removing it
// would be much of a write's cost. A file that is in WAL mode stays so.
func (c singleUseConn) reuseJournal(ctx context.Context) error {
	rows, err := c.QueryContext(ctx, "PRAGMA journal_mode", nil)
	if err != nil {
		return err
	}
	mode := make([]driver.Value, 1)
	if err := errors.Join(rows.Next(mode), rows.Close()); err != nil || mode[0] == "wal" {
		return err
	}
	_, err = c.ExecContext(ctx, "PRAGMA journal_mode=PERSIST", nil)
	return err
}
