package e2e

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

// A rawStore is a store seen through its server's own client. None of Firn's
// code is involved, so a change to the stored form cannot hide on both sides.
type rawStore struct {
	url  string
	file string // what a fixture calls its dump
	dump func() string
	load func(dump string)
}

func newRawStore(t *testing.T, node *testserver.Server) rawStore {
	switch node.Kind {
	case testserver.SQLite:
		return rawSQLite(t, node)
	case testserver.MySQL, testserver.MariaDB:
		return rawMySQL(t, node)
	case testserver.Postgres:
		return rawPostgres(t, node)
	case testserver.ZooKeeper:
		return rawZooKeeper(t, node)
	case testserver.Etcd:
		return rawEtcd(t, node)
	case testserver.Redis:
		return rawRedis(t, node)
	}
	t.Fatalf("newRawStore does not know %s", node.Kind)
	return rawStore{}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rawSQLite(t *testing.T, node *testserver.Server) rawStore {
	db := testsql.New(t, node)
	return rawStore{db.URL, "sqlite.db", func() string {
		db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
		content, err := os.ReadFile(db.Name)
		must(t, err)
		return string(content)
	}, func(dump string) {
		must(t, os.WriteFile(db.Name, []byte(dump), 0o600))
	}}
}

func rawMySQL(t *testing.T, node *testserver.Server) rawStore {
	db := testsql.New(t, node)
	return rawStore{db.URL, string(node.Kind) + ".sql", func() string {
		statements := slices.Concat([]string{"SET NAMES utf8mb4"}, db.Column("SHOW CREATE TABLE firn_marks", 1), db.Column(
			`SELECT CONCAT('INSERT INTO firn_marks VALUES (', QUOTE(CONVERT(name USING utf8mb4)), ', ', mark, ', ', version, ', ', QUOTE(attrs), ')')
			FROM firn_marks ORDER BY name`, 0))
		return strings.Join(statements, ";\n") + ";\n"
	}, db.MustLoad}
}

func rawPostgres(t *testing.T, node *testserver.Server) rawStore {
	db := testsql.New(t, node)
	return rawStore{db.URL, "postgres.sql", func() string {
		out, err := exec.Command(testserver.Program(t, "pg_dump"), "--inserts", "--no-owner", "--encoding=UTF8", db.URL).Output()
		must(t, err)
		// The rest is comments, and settings that not every version of the server and of psql knows.
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(out))), func(line string) bool {
			return line == "\n" || strings.HasPrefix(line, "--") || strings.HasPrefix(line, `\`) ||
				strings.HasPrefix(line, "SET ") && !strings.Contains(line, "client_encoding")
		})
		return strings.Join(lines, "")
	}, db.MustLoad}
}

// rawPairs makes a rawStore of a key-value server. Its dump has a line for each key, with a tab before the value.
func rawPairs(storeURL string, kind testserver.Kind, read func(into map[string]string), write func(key, value string)) rawStore {
	return rawStore{storeURL, string(kind) + ".tsv", func() string {
		pairs := map[string]string{}
		read(pairs)
		var dump strings.Builder
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			fmt.Fprintf(&dump, "%s\t%s\n", key, pairs[key])
		}
		return dump.String()
	}, func(dump string) {
		for line := range strings.Lines(dump) {
			key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			write(key, value)
		}
	}}
}

func newStorePath(t *testing.T, node *testserver.Server) (storeURL, root string) {
	storeURL = node.URL(t)
	parsed, err := url.Parse(storeURL)
	must(t, err)
	return storeURL, parsed.Path
}

func rawZooKeeper(t *testing.T, node *testserver.Server) rawStore {
	storeURL, root := newStorePath(t, node)
	conn, _, err := zk.Connect([]string{node.Addr}, patience, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	t.Cleanup(conn.Close)
	var walk func(path string, into map[string]string)
	walk = func(path string, into map[string]string) {
		data, _, err := conn.Get(root + path)
		must(t, err)
		into[path] = string(data)
		children, _, err := conn.Children(root + path)
		must(t, err)
		for _, child := range children {
			walk(path+"/"+child, into)
		}
	}
	return rawPairs(storeURL, node.Kind, func(into map[string]string) { walk("", into) }, func(path, value string) {
		_, err := conn.Create(root+path, []byte(value), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		must(t, err)
	})
}

func rawEtcd(t *testing.T, node *testserver.Server) rawStore {
	storeURL, root := newStorePath(t, node)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{node.Addr}, Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return rawPairs(storeURL, node.Kind, func(into map[string]string) {
		reply, err := client.Get(t.Context(), root+"/", clientv3.WithPrefix())
		must(t, err)
		for _, pair := range reply.Kvs {
			into[string(pair.Key[len(root):])] = string(pair.Value)
		}
	}, func(key, value string) {
		_, err := client.Put(t.Context(), root+key, value)
		must(t, err)
	})
}

func rawRedis(t *testing.T, node *testserver.Server) rawStore {
	const hash = "firn:marks"
	storeURL := node.URL(t)
	options, err := redis.ParseURL(storeURL)
	must(t, err)
	options.ReadTimeout = patience
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return rawPairs(storeURL, node.Kind, func(into map[string]string) {
		fields, err := client.HGetAll(t.Context(), hash).Result()
		must(t, err)
		maps.Copy(into, fields)
	}, func(field, value string) {
		must(t, client.HSet(t.Context(), hash, field, value).Err())
	})
}
