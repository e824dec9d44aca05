package storeurl

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/firn/firn/internal/durability"
)

func visitSQLite(ctx context.Context, path string, table Table) (*Visit, error) {
	path, uri, err := sqliteURI(path)
	if err != nil {
		return nil, err
	}
	file := sqliteReader{path: followLinks(path), uri: uri, table: table}
	file.db = sql.OpenDB(&file)
	file.db.SetMaxOpenConns(1)
	v := &Visit{Conn: &Conn{DB: file.db, close: file.db.Close}, Examiner: &file}

	switch info, statErr := os.Stat(path); {
	case table.own && (errors.Is(statErr, fs.ErrNotExist) || statErr == nil && info.Size() == 0):
		v.Absent = true
	case statErr != nil:
		err = statErr
	default:
		err = prepareSQLite(ctx, file.db, func(context.Context, *sql.DB) error { return nil })
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlitelib.SQLITE_READONLY_ROLLBACK {
		err = ErrNeedsWrite
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// followLinks resolves the part of a path that exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(followLinks(folder), filepath.Base(path))
	}
	return path
}

// An sqliteReader is the Examiner of a SQLite file, and opens it anew for every call.
type sqliteReader struct {
	path, uri string
	table     Table
	db        *sql.DB
}

func (*sqliteReader) Driver() driver.Driver { return new(sqlite.Driver) }

// Connect chooses among SQLite's ways to read. In WAL mode, even the plain read-only one creates a -wal and a -shm file.
func (r *sqliteReader) Connect(context.Context) (driver.Conn, error) {
	params := "?mode=ro&_pragma=busy_timeout(250)"
	inWALMode, err := hasWALHeader(r.path)
	switch hasLog := !isAbsentFile(r.path + "-wal"); {
	case err != nil:
		return nil, err
	case hasLog && !isAbsentFile(r.path+"-shm"):
		params += "&readonly_shm=1"
	case hasLog: // no process has it open, and this keeps the log's index in memory
		params += "&_pragma=locking_mode(EXCLUSIVE)&vfs=" + locklessVFS()
	case inWALMode: // no process has it open, and the file has every write
		params += "&immutable=1"
	}
	conn, err := r.Driver().Open(r.uri + params)
	if err != nil {
		return nil, err
	}
	return singleUseConn{conn.(sqliteConn)}, nil
}

func locklessVFS() string {
	if runtime.GOOS == "windows" {
		return "win32-none"
	}
	return "unix-none"
}

func hasWALHeader(path string) (bool, error) {
	const readVersionAt, walVersion = 19, 2
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var version [1]byte
	_, _ = file.ReadAt(version[:], readVersionAt) // SQLite itself says what is wrong with a short file
	return version[0] == walVersion, nil
}

// nearestFolder returns the folder of the file, or the one in which that would be created.
func (r *sqliteReader) nearestFolder() string {
	folder := filepath.Dir(r.path)
	for isAbsentFile(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	return folder
}

func (r *sqliteReader) TryWriting(ctx context.Context, _ string) error {
	if !r.table.own {
		var found bool
		if err := r.db.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM pragma_table_info(?)", r.table.Name).Scan(&found); err != nil {
			return err
		} else if !found {
			return ErrNoSuchTable
		}
	}
	paths := []string{r.path, r.path + "-journal", r.path + "-wal", r.path + "-shm"}
	if !r.table.own || isAbsentFile(paths[0]) || isAbsentFile(paths[1]) { // a store keeps its journal, and then creates nothing more
		paths = append(paths, r.nearestFolder())
	}
	for _, path := range paths {
		switch err := checkWritable(path); {
		case errors.Is(err, errors.ErrUnsupported):
			return fmt.Errorf("on this system only a write shows whether %s is writable", path)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return Denial{fmt.Sprintf("this user cannot write to %s: %v", path, err), "let the server's user write to the file and its folder, and run this check as that user"}
		}
	}
	return nil
}

// Durability looks at the disk alone, since Firn chooses how its own connections sync.
func (r *sqliteReader) Durability(context.Context) (report durability.Report) {
	disk, err := unsafeDisk(r.nearestFolder())
	if report.SettingsHidden = err; disk != "" {
		report.Risks = []durability.Risk{{Cause: "the file is " + disk, Fix: "keep it on a local disk, or use a database server", Tolerable: true}}
	}
	return report
}

func (r *sqliteReader) Identity(context.Context) (Identity, error) {
	return Identity{Server: "this host", Database: r.path}, nil
}
