// Package storeurl opens the store that a URL names. It links every driver, so
// only the firn command imports it.
package storeurl

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/firn/firn"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

const (
	// connectTimeout bounds each attempt to reach a server.
	connectTimeout = 5 * time.Second

	// loginTimeout is longer, since TLS and a password take an SQL server up to seven round trips.
	loginTimeout = 10 * time.Second

	// poolSize is the most connections that one process holds to an SQL or Redis server.
	poolSize = 8
)

// ErrAbsent reports that a store has not been set up: there is no such SQLite file, or no table in the database.
var ErrAbsent = errors.New("the store does not exist")

// A Conn is an open store.
type Conn struct {
	Store store.Store // nil from OpenDB
	Kind  string      // "sqlite", "mysql", "postgres", "zk", "etcd" or "redis"
	DB    *sql.DB     // nil unless the store is an SQL database
	ZK    *zk.Conn    // nil unless it is ZooKeeper

	// Volatile reports a Redis that does not show the settings under which a crash loses nothing.
	Volatile bool

	etcd  *clientv3.Client
	redis redis.UniversalClient
	name  string
	close func() error
}

// String names the store as [Name] does.
func (c *Conn) String() string { return c.name }

// Close closes the store's connections.
func (c *Conn) Close() error { return c.close() }

// Open connects to a store and prepares it for use. Warnings and the drivers'
// messages go to logger, or to [slog.Default] if it is nil. An error names the
// store, never holds its password, and matches [firn.ErrInvalid] if the URL is at fault.
func Open(ctx context.Context, rawURL string, logger *slog.Logger) (*Conn, error) {
	return OpenWith(ctx, rawURL, Options{Logger: logger})
}

// Options change how [OpenWith] opens a store.
type Options struct {
	Logger *slog.Logger // nil for [slog.Default]

	// MustExist creates nothing. An SQL store that is not set up is then
	// [ErrAbsent]; ZooKeeper, etcd and Redis are merely empty.
	MustExist bool

	// Mirrored opens one of the two stores of a mirror. A Redis need not be
	// durable then, and warnings of lost writes are logged at debug level.
	Mirrored bool
}

// OpenWith is [Open] with options.
func OpenWith(ctx context.Context, rawURL string, opts Options) (*Conn, error) {
	return open("store", rawURL, func(loc *location) (*Conn, error) {
		opts.Logger = cmp.Or(opts.Logger, slog.Default()).With("store", loc.String())
		switch loc.kind {
		case "zk":
			return openZooKeeper(ctx, loc, opts)
		case "etcd":
			return openEtcd(ctx, loc)
		case "redis":
			return openRedis(ctx, loc, opts)
		}
		return openSQLStore(ctx, loc, opts)
	})
}

func openSQLStore(ctx context.Context, loc *location, opts Options) (*Conn, error) {
	options := []sqlstore.Option{sqlstore.WithLogger(opts.Logger), sqlstore.WithinPoolLimit()}
	if opts.Mirrored {
		options = append(options, sqlstore.Mirrored())
	}
	if opts.MustExist {
		options = append(options, sqlstore.WithoutCreating())
	}
	var conn *Conn
	var err error
	if loc.kind == "sqlite" {
		conn, err = openSQLiteStore(ctx, loc.path, opts.MustExist)
	} else {
		conn, err = openSQL(ctx, loc, opts.Logger)
	}
	if err != nil {
		return nil, err
	}
	if conn.Store, err = sqlstore.New(ctx, conn.DB, options...); err != nil {
		conn.Close()
		if errors.Is(err, sqlstore.ErrNoTable) {
			err = fmt.Errorf("%w: %w", ErrAbsent, err)
		}
		return nil, err
	}
	return conn, nil
}

// OpenDB connects to a user's own SQL database and changes nothing in it. A
// SQLite file must exist already. Errors are as for [Open].
func OpenDB(ctx context.Context, rawURL string) (*Conn, error) {
	return open("database", rawURL, func(loc *location) (*Conn, error) {
		return openSQL(ctx, loc, slog.Default())
	})
}

func open(what, rawURL string, connect func(*location) (*Conn, error)) (*Conn, error) {
	loc, err := parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", what, Redact(rawURL), err)
	}
	conn, err := connect(loc)
	if err != nil {
		if loc.escapedPassword && refusesLogin(err) {
			err = fmt.Errorf("%w (in a URL, %% starts an escape: if the password itself has a %%, write it as %%25)", err)
		}
		return nil, fmt.Errorf("%s %s: %w", what, loc, err)
	}
	conn.Kind, conn.name = loc.kind, Name(rawURL)
	return conn, nil
}

func refusesLogin(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "auth") || strings.Contains(text, "denied") || strings.Contains(text, "wrongpass")
}

func openSQL(ctx context.Context, loc *location, logger *slog.Logger) (*Conn, error) {
	var db *sql.DB
	var err error
	switch loc.kind {
	case "sqlite":
		db, err = openSQLite(loc.path)
	case "mysql":
		db, err = openMySQL(loc, logger)
	case "postgres":
		db, err = openPostgres(loc, logger)
	default:
		err = invalid("this is not an SQL database; use sqlite:, mysql:// or postgres://")
	}
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(time.Minute)
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if err := db.PingContext(ctx); err != nil {
		db.Close()
		return nil, unreachable(err)
	}
	return &Conn{DB: db, close: db.Close}, nil
}

func unreachable(err error) error { return fmt.Errorf("cannot connect: %w", err) }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", firn.ErrInvalid, fmt.Errorf(format, args...))
}

// driverLog passes a driver's messages on at debug level: a failure that
// matters also comes back as an error.
type driverLog struct{ logger *slog.Logger }

func (l driverLog) Print(args ...any) { l.logger.Debug(fmt.Sprint(args...)) }

func (l driverLog) Printf(format string, args ...any) { l.logger.Debug(fmt.Sprintf(format, args...)) }
