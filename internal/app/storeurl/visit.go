package storeurl

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/store"
)

// A Visit is a store or a database that is open only to be examined. Nothing done through it changes any data.
type Visit struct {
	*Conn // its Store refuses every write; DB and ZK are for reading
	Examiner

	// Absent reports that there is no such SQLite file or table. An empty Store stands in.
	Absent bool
}

// An Examiner asks one kind of server about itself. Its methods return when their context ends.
type Examiner interface {
	// TryWriting returns a [Denial] if a server could not write the named record,
	// or set the store up. Any other error means that there is no telling.
	TryWriting(ctx context.Context, record string) error

	// Durability finds the ways in which the server can lose a write.
	Durability(ctx context.Context) durability.Report

	// Identity tells the store from others of its kind, however their URLs are written.
	Identity(ctx context.Context) (Identity, error)
}

// An Identity is only for comparing. Two stores are one if both parts are equal.
type Identity struct{ Server, Database string }

// A Denial says why a store takes no writes, and what to do.
type Denial struct{ Cause, Fix string }

func (d Denial) Error() string { return d.Cause + "; " + d.Fix }

func readOnlyReplica(cause string) Denial {
	return Denial{cause, "name the primary, or a proxy or DNS name that follows it"}
}

// A Table is an SQL table, with what Firn needs of it.
type Table struct {
	Name   string
	Rights string   // as GRANT lists them
	Trials []string // statements in MySQL's quoting that need those rights, and match no row

	own bool // Firn creates it if it is missing
}

// ErrNeedsWrite reports a store that cannot be read until something has written to it.
var ErrNeedsWrite = errors.New("a process was killed in the middle of a write, and only a writer can undo that")

// VisitStore is [Open] for a [Visit]. It refuses no store for its durability, and logs nothing of that.
func VisitStore(ctx context.Context, rawURL string, logger *slog.Logger) (*Visit, error) {
	return visit("store", rawURL, func(loc *location) (v *Visit, err error) {
		opts := Options{Logger: logger, MustExist: true, Mirrored: true}
		switch loc.kind {
		case "zk":
			v, err = visitZooKeeper(ctx, loc, opts)
		case "etcd":
			v, err = visitEtcd(ctx, loc)
		case "redis":
			v, err = visitRedis(ctx, loc, opts)
		default:
			v, err = visitSQLStore(ctx, loc, logger)
		}
		if err == nil {
			own, _ := v.Examiner.(clock.Remote)
			v.Store = readOnly{v.Store, own}
		}
		return v, err
	})
}

// VisitTable is [OpenDB] for a [Visit] to another system's table. It has no Store.
func VisitTable(ctx context.Context, rawURL string, table Table, logger *slog.Logger) (*Visit, error) {
	return visit("database", rawURL, func(loc *location) (*Visit, error) { return visitSQL(ctx, loc, table, logger) })
}

func visit(what, rawURL string, connect func(*location) (*Visit, error)) (v *Visit, _ error) {
	_, err := open(what, rawURL, func(loc *location) (_ *Conn, err error) {
		if v, err = connect(loc); err != nil {
			return nil, err
		}
		return v.Conn, nil
	})
	return v, err
}

// A readOnly store takes its time from the Examiner, since ZooKeeper's store writes to read it.
type readOnly struct {
	store.Store
	clock clock.Remote // nil if there is none that can be read
}

func (readOnly) Put(context.Context, store.Record) (int64, error) {
	return 0, errors.New("the store is open only for reading")
}

func (r readOnly) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	return store.Page(ctx, r.Store, q)
}

func (r readOnly) CheckRoom(ctx context.Context) error { return capacity.Check(ctx, r.Store) }

func (r readOnly) MaxRecords() int { return capacity.MaxRecords(r.Store) }

func (r readOnly) Now(ctx context.Context) (time.Time, error) { return clock.Read(ctx, r.clock) }

func (r readOnly) UsesHostClock() bool { return r.clock == nil }
