package sqlstore_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// occupy takes n connections of db, as an application would, until free is called or the test ends.
func occupy(t *testing.T, db *sql.DB, n int) (free func()) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var held []*sql.Conn
	for range n {
		conn, err := db.Conn(ctx)
		if err != nil {
			t.Fatalf("the application got only %d of its %d connections: %v", len(held), n, err)
		}
		held = append(held, conn)
	}
	free = func() {
		for _, conn := range held {
			conn.Close()
		}
	}
	t.Cleanup(free)
	return free
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("it never happened that %s", what)
			return
		}
	}
}

func wantWrite(t *testing.T, st store.Store) {
	t.Helper()
	eventually(t, "a write succeeded", func() bool {
		_, err := st.Put(t.Context(), store.Record{Name: rand.Text()})
		return err == nil
	})
}

// queueUp leaves n queries of the application waiting in db's queue. The function waits for them to succeed.
func queueUp(t *testing.T, db *sql.DB, n int) (wait func()) {
	waited := db.Stats().WaitCount
	var queries sync.WaitGroup
	for range n {
		queries.Go(func() {
			if _, err := db.ExecContext(t.Context(), "SELECT 1"); err != nil {
				t.Errorf("a query of the application failed: %v", err)
			}
		})
	}
	eventually(t, "the queries waited", func() bool { return db.Stats().WaitCount >= waited+int64(n) })
	return queries.Wait
}

func TestFullPoolServesFirnAndStaysAsItWas(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, server *testserver.Server) {
		for _, limit := range []int{1, 10} {
			if limit == 1 && server.Kind == testserver.SQLite {
				continue
			}
			db := server.Database(t).DB
			stores := []store.Store{newStore(t, db), newStore(t, db)}
			db.SetMaxOpenConns(limit)
			db.SetConnMaxLifetime(time.Millisecond)
			free := occupy(t, db, limit)
			if limit > 1 {
				stores = append(stores, newStore(t, db))
			}
			var callers sync.WaitGroup
			for i := range 12 {
				callers.Go(func() { wantWrite(t, stores[i%len(stores)]) })
			}
			callers.Wait()
			eventually(t, "the pool was as the application left it", func() bool {
				stats := db.Stats()
				return stats.MaxOpenConnections == limit && stats.OpenConnections == limit
			})

			waitForQueries := queueUp(t, db, 30)
			wantWrite(t, stores[0])
			free()
			waitForQueries()
		}
	})
}

func TestFullPoolOutlastsABrokenNetworkAndLeavesNoSession(t *testing.T) {
	onEach(t, []testserver.Kind{testserver.MariaDB, testserver.Postgres}, func(t *testing.T, server *testserver.Server) {
		database := server.Database(t)
		proxy := testserver.NewProxy(t, server.Addr)
		database.DSN = proxy.Route(database.DSN)
		db := reopen(t, database, "")
		db.SetMaxOpenConns(2)
		st := newStore(t, db)
		free := occupy(t, db, 2)
		for _, breakIt := range []func(){proxy.Cut, proxy.Blackhole} {
			wantWrite(t, st)
			breakIt()
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			if _, err := st.Put(ctx, store.Record{Name: "a"}); err == nil {
				t.Error("a write crossed a broken network")
			}
			cancel()
			proxy.Heal()
		}
		wantWrite(t, st)
		free()
		db.Close()
		eventually(t, "every session ended", func() bool { return proxy.Connections() == 0 })
	})
}

func TestServerThatAllowsNoExtraConnection(t *testing.T) {
	t.Parallel()
	database, role, run := twoRoles(t)
	run("GRANT ALL ON firn_marks TO $role; ALTER ROLE $role CONNECTION LIMIT 2")
	db := reopen(t, database, "user="+role)
	db.SetMaxOpenConns(2)
	st := newStore(t, db)
	free := occupy(t, db, 2)
	waitForQueries := queueUp(t, db, 5)
	eventually(t, "the error named the refusal and the cure", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 800*time.Millisecond)
		defer cancel()
		_, err := st.Get(ctx, "a")
		return errors.Is(err, context.DeadlineExceeded) && strings.Contains(err.Error(), "too many connections") &&
			strings.Contains(err.Error(), "allow one more")
	})
	free()
	waitForQueries()
	wantWrite(t, st)
}

func TestSoleSQLiteConnectionStaysAlone(t *testing.T) {
	t.Parallel()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	st := newStore(t, db)
	if _, err := st.Put(t.Context(), store.Record{Name: "a"}); err != nil {
		t.Fatal(err)
	}
	free := occupy(t, db, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := st.Get(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "a file of its own") {
		t.Errorf("Get = %v, want a timeout that names the cure", err)
	}
	free()
	if _, err := st.Get(t.Context(), "a"); err != nil {
		t.Errorf("the database did not survive: %v", err)
	}
}
