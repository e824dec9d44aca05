package storeurl_test

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

func wantReplicaWarning(t *testing.T, url string, want bool) {
	t.Helper()
	_, log := openLogged(t, url, storeurl.Options{})
	if got := strings.Contains(log, "level=WARN") && strings.Contains(log, "--mirror"); got != want || !want && log != "" {
		t.Errorf("a warning of a replica is wanted: %t; the log has %q", want, log)
	}
}

// leastRights returns the URL of a new store, for an account that has only the documented rights.
func leastRights(t *testing.T, server *testserver.Server) (string, testserver.Database) {
	if server.Kind == testserver.Redis {
		return server.URL(t), testserver.Database{}
	}
	database := server.Database(t)
	open(t, database.URL)
	if server.Kind != testserver.Postgres {
		execute(t, database.DB, "DROP USER IF EXISTS ''@localhost")
	}
	execute(t, database.DB, "CREATE USER firn", "GRANT SELECT, INSERT, UPDATE ON firn_marks TO firn")
	return as(database.URL, "firn"), database
}

func TestReplicaIsAWarning(t *testing.T) {
	kinds := []testserver.Kind{testserver.Postgres, testserver.MySQL, testserver.MariaDB, testserver.Redis}
	onEach(t, kinds, func(t *testing.T, kind testserver.Kind) {
		primary := testserver.StartPrimary(t, kind)
		url, database := leastRights(t, primary)
		wantReplicaWarning(t, url, false)

		link := testserver.NewProxy(t, primary.Addr)
		replica := primary.StartReplica(t, link.Addr)
		if kind == testserver.MySQL {
			execute(t, database.DB, "GRANT PROCESS ON *.* TO firn")
		}
		wantReplicaWarning(t, url, true)
		conn, log := openLogged(t, url, storeurl.Options{Mirrored: true})
		if log != "" {
			t.Errorf("half of a mirror logs %q", log)
		}

		// What the warning says is true.
		kept := write(t, conn.Store)
		primary.AwaitReplica(t, replica)
		link.Cut()
		lost := write(t, conn.Store)
		replica.Promote(t)
		promoted := open(t, strings.Replace(url, primary.Addr, replica.Addr, 1)).Store
		write(t, promoted)
		wantKept(t, promoted, kept)
		if _, err := promoted.Get(t.Context(), lost); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("on the promoted replica, Get of the last write = %v", err)
		}
	})
}

func TestSynchronousStandbyIsNoWarning(t *testing.T) {
	t.Parallel()
	primary := testserver.StartPrimary(t, testserver.Postgres)
	url, database := leastRights(t, primary)
	primary.StartReplica(t, primary.Addr, "--cluster_name=near")
	execute(t, database.DB, `ALTER SYSTEM SET synchronous_standby_names = 'FIRST 1 ("near", gone)'`, "SELECT pg_reload_conf()")
	eventually(t, func() error {
		return database.DB.QueryRow("SELECT pid FROM pg_stat_replication WHERE sync_state = 'sync'").Scan(new(int))
	})
	for _, url := range []string{url, database.URL} {
		wantReplicaWarning(t, url, false)
		wantReplicaWarning(t, url+"?synchronous_commit=local", true)
	}
	primary.StartReplica(t, primary.Addr, "--cluster_name=far")
	wantReplicaWarning(t, url, true)
	wantReplicaWarning(t, database.URL, true)
}

// whileInterrupting runs work, and interrupt again and again until work returns.
func whileInterrupting(work func() error, interrupt func()) error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	for {
		select {
		case err := <-result:
			return err
		case <-time.After(20 * time.Millisecond):
			interrupt()
		}
	}
}

// wantCancelledCommit cancels a commit that waits for a standby, and wants it to fail for that.
func wantCancelledCommit(t *testing.T, admin *sql.DB, commit func() error) {
	t.Helper()
	eventually(t, func() error {
		err := whileInterrupting(commit, func() {
			execute(t, admin, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
		})
		if err == nil {
			t.Fatal("a commit that no standby confirmed was acknowledged")
		}
		if strings.Contains(err.Error(), "before a standby had confirmed") {
			return nil
		}
		return err
	})
}

func TestCancelledCommitFailsThoughTheRoleHidesWarnings(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t, testserver.Postgres, "--synchronous_standby_names=absent", "--synchronous_commit=local")
	url, database := leastRights(t, server)
	execute(t, database.DB, "ALTER ROLE firn SET client_min_messages = error", "ALTER ROLE firn SET synchronous_commit = on",
		"INSERT INTO firn_marks VALUES ('a', 1, 1, '{}')")
	conn := open(t, url)
	for name, commit := range map[string]func() error{
		"create": func() error {
			_, err := conn.Store.Put(t.Context(), store.Record{Name: rand.Text()})
			return err
		},
		"update": func() error {
			rec, err := conn.Store.Get(t.Context(), "a")
			if err == nil {
				_, err = conn.Store.Put(t.Context(), rec)
			}
			return err
		},
		"transaction": func() error {
			tx, err := conn.DB.Begin()
			if err != nil {
				return err
			}
			_, err = tx.Exec("UPDATE firn_marks SET mark = mark + 1")
			return errors.Join(err, tx.Commit())
		},
	} {
		t.Run(name, func(t *testing.T) { wantCancelledCommit(t, database.DB, commit) })
	}
}

// The docs say that semi-synchronous replication is not safe. No replica is attached here.
func TestSemiSyncAcknowledgesWithoutAReplica(t *testing.T) {
	onEach(t, []testserver.Kind{testserver.MariaDB, testserver.MySQL}, func(t *testing.T, kind testserver.Kind) {
		database := testserver.StartPrimary(t, kind).Database(t)
		st := open(t, database.URL).Store
		set := "SET GLOBAL rpl_semi_sync_master_"
		if kind == testserver.MySQL {
			set = "SET GLOBAL rpl_semi_sync_source_"
			execute(t, database.DB, "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
		}
		execute(t, database.DB, set+"timeout = 1", set+"enabled = 1")
		write(t, st) // once the timeout has passed

		execute(t, database.DB, set+"enabled = 0", set+"timeout = 1000000000", set+"enabled = 1")
		eventually(t, func() error {
			killed := false
			err := whileInterrupting(func() error {
				_, err := st.Put(t.Context(), store.Record{Name: rand.Text()})
				return err
			}, func() {
				var id int
				if database.DB.QueryRow("SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for semi-sync%'").Scan(&id) == nil {
					_, err := database.DB.Exec(fmt.Sprint("KILL QUERY ", id))
					killed = killed || err == nil
				}
			})
			switch {
			case err == nil && (!killed || kind == testserver.MySQL):
				t.Fatalf("Put succeeded; its wait was killed: %t", killed)
			case killed && kind == testserver.MySQL:
				return nil // it went on waiting
			}
			return err
		})
	})
}
