package storeurl_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

func TestRealServers(t *testing.T) {
	tests := map[string]func(*testing.T){
		"redis settings": redisSettings, "redis sentinel": redisSentinel, "redis cluster": redisCluster,
		"zookeeper cluster": memberLoss(testserver.ZooKeeper), "etcd cluster": memberLoss(testserver.Etcd),
	}
	for _, kind := range testserver.Kinds() {
		if kind == testserver.SQLite {
			continue
		}
		tests[string(kind)] = func(t *testing.T) {
			server := testserver.StartTLS(t, kind)
			atOnce(t, map[string]func(*testing.T){
				"TLS":               func(t *testing.T) { overTLS(t, server) },
				"other tools' URLs": func(t *testing.T) { otherToolsURLs(t, server) },
				"hosts":             func(t *testing.T) { severalHosts(t, server.Server) },
				"pool":              func(t *testing.T) { boundedPool(t, server.Server) },
				"blackhole":         func(t *testing.T) { blackhole(t, server.Server) },
			})
			t.Run("restart", func(t *testing.T) { restart(t, server.Server) })
			if kind == testserver.ZooKeeper {
				t.Run("credentials", func(t *testing.T) { zooKeeperCredentials(t, server.Server) })
				t.Run("restore", func(t *testing.T) { zooKeeperRestore(t, server.Server) })
			}
			t.Run("account", func(t *testing.T) { account(t, server.Server) })
			if kind == testserver.MySQL || kind == testserver.MariaDB {
				t.Run("read-only", func(t *testing.T) { readOnlyMySQL(t, server.Server) })
			}
			if kind == testserver.Postgres {
				t.Run("cancelled commit", func(t *testing.T) { cancelledCommit(t, server.Server) })
			}
		}
	}
	atOnce(t, tests)
}

func overTLS(t *testing.T, server testserver.TLSServer) {
	url := strings.Replace(server.URL(t), server.Addr, server.TLSAddr, 1)
	verify, files := "?tls=true", "&tls-ca="+server.CertFile
	if server.Kind == testserver.Postgres {
		verify, files = "?sslmode=verify-full", "&sslrootcert="+server.CertFile
	} else if server.TLSAddr != server.Addr {
		files += "&tls-cert=" + server.CertFile + "&tls-key=" + server.KeyFile
	}
	write(t, open(t, url+verify+files).Store)
	wantRefusal(t, url+verify, "certificate")
	if server.Kind == testserver.MySQL {
		byName := strings.Replace(url, "127.0.0.1", "localhost", 1)
		wantRefusal(t, byName+"?ssl-mode=VERIFY_IDENTITY"+files, "certificate")
		wantRefusal(t, byName+"?ssl-mode=VERIFY_CA", "certificate")
		write(t, open(t, byName+"?ssl-mode=VERIFY_CA"+files).Store)
	}
}

func severalHosts(t *testing.T, server *testserver.Server) {
	if server.Kind == testserver.Postgres || server.Kind == testserver.ZooKeeper || server.Kind == testserver.Etcd {
		write(t, open(t, strings.Replace(server.URL(t), server.Addr, testserver.FreeAddr()+","+server.Addr, 1)).Store)
	}
}

func boundedPool(t *testing.T, server *testserver.Server) {
	proxy := testserver.NewProxy(t, server.Addr)
	st := open(t, proxy.Route(server.URL(t))).Store
	var callers sync.WaitGroup
	for range 100 {
		callers.Go(func() { _, _ = st.Get(t.Context(), "a") })
	}
	callers.Wait()
	if n := proxy.Connections(); n > 8 {
		t.Errorf("100 callers left %d connections open", n)
	}
}

func blackhole(t *testing.T, server *testserver.Server) {
	proxy := testserver.NewProxy(t, server.Addr)
	url := proxy.Route(server.URL(t))
	st := open(t, url).Store
	name := write(t, st)
	proxy.Blackhole()
	// These contexts have no deadline, so only the store's own can end the calls.
	var calls sync.WaitGroup
	calls.Go(func() { wantRefusal(t, url, "") })
	calls.Go(func() {
		if _, err := st.Put(t.Context(), store.Record{Name: "a"}); err == nil {
			t.Error("Put succeeded in a blackhole")
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	calls.Go(cancel)
	if _, err := st.List(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled List = %v", err)
	}
	calls.Wait()
	proxy.Heal()
	wantKept(t, st, name)
}

func restart(t *testing.T, server *testserver.Server) {
	st := open(t, server.URL(t)).Store
	name := write(t, st)
	server.Restart(t)
	write(t, st)
	wantKept(t, st, name)
}

// A client must get back to a server that has gone back in time, or it could not notice.
func zooKeeperRestore(t *testing.T, server *testserver.Server) {
	st := open(t, server.URL(t)).Store
	name := write(t, st)
	server.Kill()
	if err := os.RemoveAll(filepath.Join(server.Dir, "data", "version-2")); err != nil {
		t.Fatal(err)
	}
	server.Restart(t)
	write(t, st)
	if _, err := st.Get(t.Context(), name); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("after the restore, Get = %v", err)
	}
}

func cancelledCommit(t *testing.T, server *testserver.Server) {
	database := server.Database(t)
	st := open(t, database.URL).Store
	execute(t, database.DB, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
	server.Restart(t)
	wantCancelledCommit(t, database.DB, func() error {
		_, err := st.Put(t.Context(), store.Record{Name: rand.Text()})
		return err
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
