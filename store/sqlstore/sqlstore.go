// Package sqlstore keeps Firn's records in one table, firn_marks, of a SQLite,
// MySQL, MariaDB or PostgreSQL database. It imports no driver: bring your own.
//
// Every write is a single statement outside any transaction, so a process that
// is paused holds no row lock. Each call takes at most 5 seconds. Nothing is
// prepared on PostgreSQL, so the store works behind PgBouncer.
//
// If the table is dropped under a running process, the store reads as empty,
// and creating a record creates the table again.
package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

// A Store is a [store.Store] and a [store.Clock] on an SQL database.
type Store struct {
	pool      *pool
	log       durability.Log
	mustExist bool

	dialect *dialect
	commit  string // ends each call, on MySQL

	walStuck atomic.Bool  // the last checkpoint was given up
	lastWork atomic.Int64 // how long the last successful call had its connection
}

// ErrNoTable reports that the database has no table firn_marks, which [WithoutCreating] forbade to create.
var ErrNoTable = errors.New("the database has no table firn_marks")

// An Option changes how [New] works.
type Option func(*Store)

// WithLogger sends the store's warnings to logger in place of [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(s *Store) { s.log.Logger = logger }
}

// WithoutCreating makes [New] and [Store.Put] fail with [ErrNoTable] where they
// would create the table.
func WithoutCreating() Option {
	return func(s *Store) { s.mustExist = true }
}

// Mirrored says that the store is one of the two of a mirror, so the warnings
// that it could lose a write are logged at debug level.
func Mirrored() Option {
	return func(s *Store) { s.log.Mirrored = true }
}

// WithinPoolLimit makes calls wait for their turn in a full pool, and never open
// a connection above its limit. It suits a pool that only Firn uses.
func WithinPoolLimit() Option {
	return func(s *Store) { s.pool.strict = true }
}

// New returns a store on db, which stays the caller's to close. It works out
// which database db is, creates the table if it is missing, and logs a warning
// for each setting under which a crash or a failover could lose a commit.
// It waits up to 5 seconds for each statement.
//
// The application may go on using db. The store keeps no connection between
// calls. When db is full, it opens one above the limit of
// [sql.DB.SetMaxOpenConns], unless db is SQLite with a limit of 1.
//
// On PostgreSQL it fails if the only firn_marks is in a schema that the role
// cannot reach, unless the connection itself set a search_path without that schema.
func New(ctx context.Context, db *sql.DB, options ...Option) (*Store, error) {
	s := &Store{pool: newPool(db)}
	for _, option := range options {
		option(s)
	}
	if s.log.Logger == nil {
		s.log.Logger = slog.Default()
	}
	if err := s.identify(ctx); err != nil {
		return nil, err
	}
	if err := s.ensureTable(ctx); err != nil {
		return nil, err
	}
	s.warnOfOtherTables(ctx)
	s.log.Check(ctx, durability.Table{Kind: s.dialect.kind, Name: "firn_marks", ReplicaFix: durability.UseMirror, Scan: s.scan})
	return s, nil
}

const selectRecords = "SELECT name, mark, version, attrs FROM firn_marks"

// Get returns the named record, or [store.ErrNotFound].
// It waits up to 5 seconds for the database.
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	if names.CheckRecord(name) != nil {
		return store.Record{}, store.ErrNotFound
	}
	found, err := s.read(ctx, selectRecords+" WHERE name = ?", name)
	if err != nil {
		return store.Record{}, err
	}
	if len(found) == 0 {
		return store.Record{}, store.ErrNotFound
	}
	return found[0], nil
}

// List returns the records whose names start with prefix, in byte order of
// their names. It waits up to 5 seconds for the database.
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	query, args := selectRecords, []any(nil)
	// A range uses the index and, unlike LIKE, means the same everywhere. Its
	// bounds come from the prefix's ASCII start, so both are valid text.
	ascii := prefix
	if end := strings.IndexFunc(prefix, func(r rune) bool { return r < ' ' || r > '~' }); end >= 0 {
		ascii = prefix[:end]
	}
	if last := len(ascii) - 1; last >= 0 {
		query += " WHERE name >= ? AND name < ?"
		args = []any{ascii, ascii[:last] + string(rune(ascii[last]+1))}
	}
	found, err := s.read(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(rec store.Record) bool { return !strings.HasPrefix(rec.Name, prefix) })
	backend.Sort(found)
	return found, nil
}

// read is query, but takes a table that is gone as an empty one.
func (s *Store) read(ctx context.Context, query string, args ...any) ([]store.Record, error) {
	ctx, cancel := backend.Deadline(ctx)
	defer cancel()
	found, err := s.query(ctx, query, args...)
	if s.dialect.noTable(err) {
		_, err = s.confirmNoTable(ctx)
	}
	return found, err
}

func (s *Store) query(ctx context.Context, query string, args ...any) ([]store.Record, error) {
	query, args = s.bind(query, args)
	var found []store.Record
	err := s.call(ctx, func(ctx context.Context, conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		found = nil
		for rows.Next() {
			var rec store.Record
			var attrs []byte
			if err := rows.Scan(&rec.Name, &rec.Mark, &rec.Version, &attrs); err != nil {
				return err
			}
			if err := json.Unmarshal(attrs, &rec.Attrs); err != nil {
				return backend.Damaged(rec.Name, err)
			}
			found = append(found, rec)
		}
		return rows.Err()
	})
	return found, err
}

// Put writes rec if the stored version is still rec.Version, or else returns
// [store.ErrConflict]. It returns the new version once the database has committed the write,
// and waits up to 5 seconds for that. After an error the write may still happen.
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	if err := names.CheckRecord(rec.Name); err != nil {
		return 0, err
	}
	ctx, cancel := backend.Deadline(ctx)
	defer cancel()
	err := s.write(ctx, rec)
	if s.dialect.noTable(err) {
		if rec.Version != 0 {
			_, err = s.confirmNoTable(ctx)
			return 0, cmp.Or(err, store.ErrConflict)
		}
		if err = s.recreateTable(ctx); err == nil {
			err = s.write(ctx, rec)
		}
	}
	if err != nil {
		return 0, err
	}
	return rec.Version + 1, nil
}

func (s *Store) write(ctx context.Context, rec store.Record) error {
	// The version always changes, so it does not matter whether the driver
	// counts the rows matched or the rows changed.
	statement := s.dialect.insert
	args := []any{rec.Mark, rec.Version + 1, backend.EncodeAttrs(rec.Attrs), rec.Name}
	if rec.Version != 0 {
		statement = "UPDATE firn_marks SET mark = ?, version = ?, attrs = ? WHERE name = ? AND version = ?"
		args = append(args, rec.Version)
	}
	statement, args = s.bind(statement+s.dialect.writeEnd, args)
	var written int64
	err := s.change(ctx, func(ctx context.Context, conn *sql.Conn) error {
		result, err := conn.ExecContext(ctx, statement, args...)
		if err != nil {
			if lostRace(err) {
				return nil
			}
			return err
		}
		if written, err = result.RowsAffected(); written == 1 && s.dialect == sqlite {
			return s.checkpoint(ctx, conn)
		}
		return err
	})
	if err == nil && written != 1 {
		return store.ErrConflict
	}
	return err
}

// Now returns the database's time, and waits up to 5 seconds for it. SQLite
// runs inside this process, so its clock is this host's.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	if s.dialect == sqlite {
		return time.Now().Round(0), ctx.Err()
	}
	var micros int64
	if err := s.scan(ctx, s.dialect.unixMicros, &micros); err != nil {
		return time.Time{}, fmt.Errorf("read the database's clock: %w", err)
	}
	return time.UnixMicro(micros), nil
}

// UsesHostClock reports whether [Store.Now] is just this host's time, as it is on SQLite.
func (s *Store) UsesHostClock() bool { return s.dialect == sqlite }
