package storeurl_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

// openLogged also returns what opening logged above debug level.
func openLogged(t *testing.T, url string, opts storeurl.Options) (*storeurl.Conn, string) {
	t.Helper()
	var log bytes.Buffer
	opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	conn, err := storeurl.OpenWith(t.Context(), url, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn, log.String()
}

func onEach(t *testing.T, kinds []testserver.Kind, test func(*testing.T, testserver.Kind)) {
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func TestMustExistCreatesNoTable(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, kind testserver.Kind) {
		database := testserver.Shared(t, kind).Database(t)
		if _, err := storeurl.OpenWith(t.Context(), database.URL, storeurl.Options{MustExist: true}); !errors.Is(err, storeurl.ErrAbsent) {
			t.Errorf("OpenWith = %v, want ErrAbsent", err)
		}
		if _, err := os.Stat(database.Name); kind == testserver.SQLite && err == nil {
			t.Error("the file was created")
		}
		if _, err := database.DB.Exec("SELECT 1 FROM firn_marks"); err == nil {
			t.Error("the table was created")
		}
		name := write(t, open(t, database.URL).Store)
		conn, _ := openLogged(t, database.URL, storeurl.Options{MustExist: true})
		wantKept(t, conn.Store, name)
	})
}

func TestMustExistTakesNoRecordsAsEmpty(t *testing.T) {
	onEach(t, []testserver.Kind{testserver.ZooKeeper, testserver.Etcd, testserver.Redis}, func(t *testing.T, kind testserver.Kind) {
		url := testserver.Shared(t, kind).URL(t)
		conn, _ := openLogged(t, url, storeurl.Options{MustExist: true})
		if _, err := lease.List(t.Context(), conn.Store); err != nil {
			t.Fatal(err)
		}
		if found, err := conn.Store.List(t.Context(), ""); err != nil || len(found) > 0 {
			t.Errorf("List = %v, %v", found, err)
		}
		if kind != testserver.ZooKeeper {
			return
		}
		if exists, _, err := conn.ZK.Exists(url[strings.LastIndex(url, "/"):]); exists || err != nil {
			t.Errorf("the root exists: %t, %v", exists, err)
		}
		if _, err := lease.List(t.Context(), open(t, url).Store); err != nil {
			t.Fatal(err)
		}
		conn, _ = openLogged(t, url, storeurl.Options{MustExist: true})
		if _, ok := conn.Store.(store.Clock); !ok {
			t.Error("a store that has its clock node has no clock")
		}
	})
}

func TestMirroredAcceptsWeakStoresQuietly(t *testing.T) {
	volatile := testserver.Start(t, testserver.Redis, "--appendonly", "no").URL(t)
	for url, want := range map[string]bool{
		volatile: true,
		testserver.Shared(t, testserver.Redis).URL(t):                                false,
		testserver.Shared(t, testserver.Postgres).URL(t) + "?synchronous_commit=off": false,
	} {
		conn, log := openLogged(t, url, storeurl.Options{Mirrored: true})
		if conn.Volatile != want || log != "" {
			t.Errorf("%s: Volatile is %t, and the log has %q", url, conn.Volatile, log)
		}
		write(t, conn.Store)
	}
	if conn, log := openLogged(t, volatile+"?allow-lost-writes=true", storeurl.Options{}); !conn.Volatile || strings.Count(log, "level=WARN") != 1 {
		t.Errorf("without a mirror, Volatile is %t, and the log has %q", conn.Volatile, log)
	}
}

func TestSQLiteIsNamedByItsAbsolutePath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if got, want := open(t, "sqlite:ids.db").String(), "sqlite:"+filepath.Join(dir, "ids.db"); got != want {
		t.Errorf("String() = %s, want %s", got, want)
	}
}
