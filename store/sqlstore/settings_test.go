package sqlstore_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

// reopen connects to the database with further driver parameters.
func reopen(t *testing.T, database testserver.Database, params string) *sql.DB {
	t.Helper()
	separator := "?"
	if strings.Contains(database.DSN, "?") {
		separator = "&"
	}
	db, err := sql.Open(database.Driver, database.DSN+separator+params)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestTwentyCreateTheTableAtOnce(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, server *testserver.Server) {
		db := server.Database(t).DB
		var starting sync.WaitGroup
		for range 20 {
			starting.Go(func() {
				if _, err := sqlstore.New(t.Context(), db); err != nil {
					t.Error(err)
				}
			})
		}
		starting.Wait()
	})
}

func TestMySQLWithAutocommitOff(t *testing.T) {
	onEach(t, []testserver.Kind{testserver.MySQL, testserver.MariaDB}, func(t *testing.T, server *testserver.Server) {
		database := server.Database(t)
		st := newStore(t, reopen(t, database, "autocommit=0&completion_type=1&clientFoundRows=true"))
		other := newStore(t, database.DB)
		// Each sees what the other wrote: nothing stays uncommitted, and no snapshot stays open.
		rec := store.Record{Name: "a"}
		for _, pair := range [][2]store.Store{{st, other}, {other, st}, {other, st}, {st, other}} {
			version, err := pair[0].Put(t.Context(), rec)
			if err != nil {
				t.Fatal(err)
			}
			if rec, err = pair[1].Get(t.Context(), "a"); err != nil || rec.Version != version {
				t.Fatalf("after version %d was written, Get = %+v, %v", version, rec, err)
			}
		}
		if _, err := st.Put(t.Context(), store.Record{Name: "a"}); !errors.Is(err, store.ErrConflict) {
			t.Errorf("creating what exists = %v, want ErrConflict", err)
		}
	})
}

func TestWeakDurabilityIsAWarning(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, server *testserver.Server) {
		logged := func(db *sql.DB) string {
			var log bytes.Buffer
			newStore(t, db, sqlstore.WithLogger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
			return log.String()
		}
		database := server.Database(t)
		if log := logged(database.DB); log != "" {
			t.Errorf("the defaults log %s", log)
		}
		db, causes := database.DB, []string{"innodb_flush_log_at_trx_commit", "not an InnoDB table"}
		switch server.Kind {
		case testserver.SQLite:
			db, causes = reopen(t, database, "_pragma=synchronous(1)&_pragma=journal_mode(off)"), []string{"synchronous", "journal_mode"}
		case testserver.Postgres:
			execute(t, db, "ALTER TABLE firn_marks SET UNLOGGED")
			db, causes = reopen(t, database, "synchronous_commit=off"), []string{"synchronous_commit", "unlogged"}
		default:
			execute(t, db, "ALTER TABLE firn_marks ENGINE=MyISAM", "SET GLOBAL innodb_flush_log_at_trx_commit=2")
			defer execute(t, db, "SET GLOBAL innodb_flush_log_at_trx_commit=1")
		}
		log := logged(db)
		for _, cause := range causes {
			if !strings.Contains(log, cause) || strings.Count(log, "level=WARN") != len(causes) {
				t.Errorf("no warning of %s in:\n%s", cause, log)
			}
		}
	})
}

// A driver that cancels the statement when its context ends gets a success from PostgreSQL.
func TestCommitCancelledByTheDriverIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t, testserver.Postgres, "--synchronous_standby_names=absent", "--synchronous_commit=local")
	database := server.Database(t)
	newStore(t, database.DB)
	config, err := pgx.ParseConfig(database.DSN + "&synchronous_commit=on")
	if err != nil {
		t.Fatal(err)
	}
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Minute}
	}
	db := stdlib.OpenDB(*config)
	defer db.Close()
	st := newStore(t, db)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for waiting := 0; waiting == 0; time.Sleep(10 * time.Millisecond) {
			if database.DB.QueryRowContext(ctx, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'").Scan(&waiting) != nil {
				return
			}
		}
	}()
	if _, err := st.Put(ctx, store.Record{Name: "a"}); err == nil {
		t.Error("a commit that no standby confirmed was acknowledged")
	}
	if _, err := st.Get(t.Context(), "a"); err != nil {
		t.Errorf("the cancelled commit should be visible, or this test shows nothing: %v", err)
	}
}
