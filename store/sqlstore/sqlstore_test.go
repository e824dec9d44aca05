package sqlstore_test

import (
	"database/sql"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
	"github.com/firn/firn/store/storetest"
)

// onEach runs test on a new database of each kind.
func onEach(t *testing.T, kinds []testserver.Kind, test func(*testing.T, *testserver.Server)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, testserver.Shared(t, kind))
		})
	}
}

func newStore(t *testing.T, db *sql.DB, options ...sqlstore.Option) *sqlstore.Store {
	t.Helper()
	st, err := sqlstore.New(t.Context(), db, options...)
	if err != nil {
		t.Fatal(err)
	}
	return st
}

func TestContract(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, server *testserver.Server) {
		storetest.Run(t, func(t *testing.T) store.Store {
			db := server.Database(t).DB
			if server.Kind == testserver.SQLite {
				db.SetMaxOpenConns(1) // its locks are not fair to 32 writers
				execute(t, db, "PRAGMA journal_mode=WAL")
			}
			return newStore(t, db)
		})
	})
}

func execute(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}
