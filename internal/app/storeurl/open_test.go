package storeurl_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// password needs no escape but for its %.
const password, passwordInURL = "s3cret@#%x", "s3cret@#%25x"

// secretGuard fails the test if a log line holds the password.
type secretGuard struct{ t *testing.T }

func (g secretGuard) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "s3cret") {
		g.t.Errorf("the log shows the password: %s", line)
	}
	return len(line), nil
}

func tryOpen(t *testing.T, url string) (*storeurl.Conn, error) {
	logger := slog.New(slog.NewTextHandler(secretGuard{t}, &slog.HandlerOptions{Level: slog.LevelDebug}))
	conn, err := storeurl.Open(t.Context(), url, logger)
	if err == nil {
		t.Cleanup(func() { conn.Close() })
	} else if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error shows the password: %v", err)
	}
	return conn, err
}

// open tries again after a timeout, which a busy machine can cause.
func open(t *testing.T, url string) *storeurl.Conn {
	t.Helper()
	conn, err := tryOpen(t, url)
	for tries := 0; errors.Is(err, context.DeadlineExceeded) && tries < 5; tries++ {
		conn, err = tryOpen(t, url)
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func wantRefusal(t *testing.T, url, cause string) {
	t.Helper()
	_, err := tryOpen(t, url)
	for tries := 0; errors.Is(err, context.DeadlineExceeded) && !strings.Contains(err.Error(), cause) && tries < 5; tries++ {
		_, err = tryOpen(t, url) // as in open
	}
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), storeurl.Redact(url)) {
		t.Errorf("Open(%s) = %v, want an error that names the store and %q", url, err, cause)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// write waits until the store takes a new record, and returns its name.
func write(t *testing.T, st store.Store) (name string) {
	t.Helper()
	eventually(t, func() error {
		name = rand.Text()
		_, err := st.Put(t.Context(), store.Record{Name: name, Mark: 7})
		return err
	})
	return name
}

func wantKept(t *testing.T, st store.Store, name string) {
	t.Helper()
	eventually(t, func() error {
		_, err := st.Get(t.Context(), name)
		return err
	})
}

// atOnce runs subtests together however few cores there are, since they mostly wait.
func atOnce(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func TestUnreachableStoreIsNamed(t *testing.T) {
	addr := testserver.FreeAddr()
	for _, scheme := range []string{"mysql", "postgres", "zk", "etcd", "redis"} {
		wantRefusal(t, scheme+"://u:"+passwordInURL+"@"+addr+"/0", "connection refused")
	}
}

func TestSQLiteFirstStartOfTwenty(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "a#%41?é&.db")
	var starting sync.WaitGroup
	for range 20 {
		starting.Go(func() { t.Run("", func(t *testing.T) { write(t, open(t, "sqlite:"+path).Store) }) })
	}
	starting.Wait()
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
	if found, err := open(t, "sqlite://"+path).Store.List(t.Context(), ""); err != nil || len(found) < 20 {
		t.Errorf("the file has %d records, %v", len(found), err)
	}
}

func TestOpenDBCreatesNothing(t *testing.T) {
	database := testserver.Shared(t, testserver.SQLite).Database(t)
	if _, err := storeurl.OpenDB(t.Context(), database.URL); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("OpenDB of a missing file = %v", err)
	}
	execute(t, database.DB, "CREATE TABLE mine (id INTEGER)")
	conn, err := storeurl.OpenDB(t.Context(), database.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var tables string
	if err := conn.DB.QueryRow("SELECT group_concat(name) FROM sqlite_master").Scan(&tables); err != nil || tables != "mine" {
		t.Errorf("the tables are %q, %v", tables, err)
	}
}
