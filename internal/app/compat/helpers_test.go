package compat_test

import (
	"database/sql"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

var discard = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		check(t, err)
	}
}

func onMySQLAndMariaDB(t *testing.T, test func(*testing.T, testserver.Database)) {
	for _, kind := range []testserver.Kind{testserver.MySQL, testserver.MariaDB} {
		t.Run(string(kind), func(t *testing.T) { test(t, testserver.Shared(t, kind).Database(t)) })
	}
}

// lax opens the database as a carelessly set up server would present it:
// autocommit off, and values that do not fit cut with only a warning.
func lax(t *testing.T, database testserver.Database) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN(database.DSN)
	check(t, err)
	config.Params = map[string]string{"autocommit": "0", "sql_mode": "''"}
	config.ClientFoundRows = true
	db, err := sql.Open("mysql", config.FormatDSN())
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// newLease starts a generator with the old servers' layout.
func newLease(t *testing.T, st store.Store, opts ...lease.Option) (*lease.Generator, error) {
	t.Helper()
	layout, err := snowflake.ParseLayout("millis")
	check(t, err)
	gen, err := lease.New(t.Context(), st, append([]lease.Option{lease.WithLayout(layout), lease.WithLogger(discard)}, opts...)...)
	if err == nil {
		t.Cleanup(func() { gen.Close() })
	}
	return gen, err
}

// machineOf returns the machine number in a generator's next ID.
func machineOf(t *testing.T, gen *lease.Generator) int64 {
	t.Helper()
	id, err := gen.NextID(t.Context())
	check(t, err)
	return int64(id) % 1024
}

// waitForMove returns the worker that a generator of width 1 takes in place of old.
func waitForMove(t *testing.T, gen *lease.Generator, old int64) int64 {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if workers := gen.Stats().Workers; len(workers) == 1 && workers[0] != old && gen.Ready() == nil {
			return machineOf(t, gen)
		}
	}
	t.Fatalf("the generator did not move from worker %d", old)
	return 0
}
