package sqlstore_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
	"github.com/firn/firn/store/storetest"
)

// A wrapper stands for a tracing driver, or for a proxy that rewrites or refuses statements.
type wrapper struct {
	database     testserver.Database
	rewrite      func(statement string) string
	hidesOptions bool // it lets database/sql convert the arguments
}

func (w wrapper) open(t *testing.T) *sql.DB {
	db := sql.OpenDB(w)
	t.Cleanup(func() { db.Close() })
	return db
}

func (w wrapper) Driver() driver.Driver { return w.database.DB.Driver() }

func (w wrapper) Connect(context.Context) (driver.Conn, error) {
	conn, err := w.Driver().Open(w.database.DSN)
	if w.rewrite == nil {
		w.rewrite = func(statement string) string { return statement }
	}
	return &wrappedConn{conn, w}, err
}

type wrappedConn struct {
	driver.Conn
	wrapper wrapper
}

func (c *wrappedConn) CheckNamedValue(value *driver.NamedValue) error {
	if c.wrapper.hidesOptions {
		return driver.ErrSkip
	}
	return c.Conn.(driver.NamedValueChecker).CheckNamedValue(value)
}

func (c *wrappedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.Conn.(driver.ExecerContext).ExecContext(ctx, c.wrapper.rewrite(query), args)
}

func (c *wrappedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.Conn.(driver.QueryerContext).QueryContext(ctx, c.wrapper.rewrite(query), args)
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.Postgres)
	bouncer := server.StartPgBouncer(t, 2)
	pooled := func(t *testing.T) testserver.Database {
		database := server.Database(t)
		database.DSN = strings.Replace(database.DSN, server.Addr, bouncer, 1)
		return database
	}
	t.Run("pgx's defaults", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Store { return newStore(t, reopen(t, pooled(t), "")) })
	})
	t.Run("its own pool is full", func(t *testing.T) {
		db := reopen(t, pooled(t), "")
		st := newStore(t, db)
		for range 2 {
			if _, err := db.BeginTx(t.Context(), nil); err != nil {
				t.Fatal(err)
			}
		}
		eventually(t, "the error named the cure", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			_, err := st.Get(ctx, "a")
			return errors.Is(err, context.DeadlineExceeded) && strings.Contains(err.Error(), "a user of its own")
		})
	})
	t.Run("a wrapped pgx", func(t *testing.T) {
		database := pooled(t)
		for range 3 {
			wantWrite(t, newStore(t, wrapper{database: database}.open(t)))
		}
	})
	t.Run("a wrapper that hides pgx's options", func(t *testing.T) {
		database := pooled(t)
		var err error
		for tries := 0; err == nil && tries < 3; tries++ {
			_, err = sqlstore.New(t.Context(), wrapper{database: database, hidesOptions: true}.open(t))
		}
		const cure = "default_query_exec_mode=exec"
		if err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("New = %v, want the cure", err)
		}
		database.DSN += "&" + cure
		wantWrite(t, newStore(t, wrapper{database: database, hidesOptions: true}.open(t)))
	})
}

func TestPostgresValuesSurviveInTheStatementsText(t *testing.T) {
	t.Parallel()
	database := testserver.Shared(t, testserver.Postgres).Database(t)
	for _, params := range []string{"", "standard_conforming_strings=off", "default_query_exec_mode=simple_protocol"} {
		st := newStore(t, reopen(t, database, params))
		for _, text := range []string{`'`, `\`, `\'; --`, `''?$1$$`, `\047`, "é\n%d/*"} {
			rec := store.Record{Name: params + text, Mark: -1 << 63, Attrs: map[string]string{"a": text}}
			if _, err := st.Put(t.Context(), rec); err != nil {
				t.Fatal(err)
			}
			var mark int64
			if err := database.DB.QueryRow("SELECT mark FROM firn_marks WHERE name = $1 AND attrs::json->>'a' = $2", rec.Name, text).Scan(&mark); err != nil || mark != rec.Mark {
				t.Errorf("%q is stored with mark %d, %v", rec.Name, mark, err)
			}
			if _, err := st.Get(t.Context(), rec.Name); err != nil {
				t.Errorf("Get(%q) = %v", rec.Name, err)
			}
		}
	}
}

func TestMySQLProxyThatParsesOnlyPlainCommit(t *testing.T) {
	t.Parallel()
	database := testserver.Shared(t, testserver.MariaDB).Database(t)
	database.DSN += "?autocommit=0"
	st := newStore(t, wrapper{database: database, rewrite: strings.NewReplacer("COMMIT ", "syntax error ").Replace}.open(t))
	if _, err := st.Put(t.Context(), store.Record{Name: "a"}); err != nil {
		t.Fatal(err)
	}
	if _, err := newStore(t, database.DB).Get(t.Context(), "a"); err != nil {
		t.Errorf("the write was not committed: %v", err)
	}
}

func TestMySQLSessionIsLeftOutsideATransaction(t *testing.T) {
	t.Parallel()
	db := testserver.Shared(t, testserver.MariaDB).Database(t).DB
	db.SetMaxOpenConns(1)
	st := newStore(t, db)
	for _, completion := range []string{"CHAIN", "RELEASE"} {
		execute(t, db, "SET completion_type = '"+completion+"'")
		wantWrite(t, st)
		var untouched bool
		if err := db.QueryRow("SELECT @@completion_type = ? AND NOT @@in_transaction", completion).Scan(&untouched); err != nil || !untouched {
			t.Errorf("under %s the session was closed or left in a transaction: %v", completion, err)
		}
	}
}

func TestOldServerIsNamed(t *testing.T) {
	t.Parallel()
	reporting := func(kind testserver.Kind, function, version string) (log string, err error) {
		var logged bytes.Buffer
		old := wrapper{database: testserver.Shared(t, kind).Database(t), rewrite: strings.NewReplacer(function, "'"+version+"'").Replace, hidesOptions: true}
		_, err = sqlstore.New(t.Context(), old.open(t), logTo(&logged))
		return logged.String(), err
	}
	if _, err := reporting(testserver.Postgres, "version()", "PostgreSQL 9.4.26 on x86_64"); err == nil || !strings.Contains(err.Error(), "9.4 is too old; Firn needs 9.5") {
		t.Errorf("PostgreSQL: %v", err)
	}
	if _, err := reporting(testserver.SQLite, "sqlite_version()", "3.7.17"); err == nil || !strings.Contains(err.Error(), "3.7 is too old; Firn needs 3.24") {
		t.Errorf("SQLite: %v", err)
	}
	if log, err := reporting(testserver.MariaDB, "version()", "5.5.30"); err != nil || !strings.Contains(log, "5.5 is too old; Firn needs 5.6") {
		t.Errorf("MySQL: %v, and the log has %q", err, log)
	}
}

func TestReadOnlySessionIsNamed(t *testing.T) {
	t.Parallel()
	database := testserver.Shared(t, testserver.Postgres).Database(t)
	readOnly := reopen(t, database, "default_transaction_read_only=on")
	_, createErr := sqlstore.New(t.Context(), readOnly)
	newStore(t, database.DB)
	_, putErr := newStore(t, readOnly).Put(t.Context(), store.Record{Name: "a"})
	for _, err := range []error{createErr, putErr} {
		if err == nil || errors.Is(err, store.ErrConflict) || !strings.Contains(err.Error(), "the one that takes writes") || strings.Contains(err.Error(), "rights") {
			t.Errorf("got %v, want the cause", err)
		}
	}
}
