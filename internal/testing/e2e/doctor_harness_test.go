package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/store"
)

// doctorSecret is every password and token of the doctor's tests. No run may print it.
const doctorSecret = "hunter2secret"

type finding struct{ Check, Status, Subject, Message, Fix string }

// A diagnosis is what one run of the doctor found.
type diagnosis struct {
	t        testing.TB
	result   result
	findings []finding
}

// Doctor runs "firn doctor --json args...", and holds it to the rules of every run.
func (m *machine) Doctor(args ...string) diagnosis {
	m.t.Helper()
	return diagnose(m.t, m.Run(append([]string{"doctor", "--json"}, args...)...))
}

func diagnose(t testing.TB, r result) diagnosis {
	t.Helper()
	d, failed := diagnosis{t: t, result: r}, false
	for line := range strings.Lines(r.Stdout) {
		var f finding
		must(t, json.Unmarshal([]byte(line), &f))
		if f.Check == "" || f.Message == "" || (f.Fix == "") != (f.Status == "ok") {
			t.Errorf("a finding needs a check, a message and, unless it is ok, a fix: %s", line)
		}
		d.findings, failed = append(d.findings, f), failed || f.Status == "failed"
	}
	if strings.Contains(r.Stdout+r.Stderr, doctorSecret) {
		t.Errorf("the doctor printed a secret:\n%s%s", r.Stdout, r.Stderr)
	}
	if len(d.findings) == 0 || failed == (r.Code == 0) {
		t.Fatalf("the exit code does not go with the findings: %v", d)
	}
	return d
}

func (d diagnosis) String() string {
	return fmt.Sprintf("exit %d\n%s%s", d.result.Code, d.result.Stdout, d.result.Stderr)
}

func (d diagnosis) has(check, status string, parts ...string) bool {
	return slices.ContainsFunc(d.findings, func(f finding) bool {
		text := f.Subject + ": " + f.Message + "; " + f.Fix
		return f.Check == check && f.Status == status && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
}

func (d diagnosis) exits(code int) diagnosis {
	d.t.Helper()
	if d.result.Code != code {
		d.t.Errorf("want exit %d, got %v", code, d)
	}
	return d
}

// says requires a finding that has all of the parts.
func (d diagnosis) says(check, status string, parts ...string) diagnosis {
	d.t.Helper()
	if !d.has(check, status, parts...) {
		d.t.Errorf("want %s %s with %q, got %v", check, status, parts, d)
	}
	return d
}

func (d diagnosis) never(check, status string, parts ...string) diagnosis {
	d.t.Helper()
	if d.has(check, status, parts...) {
		d.t.Errorf("want no %s %s with %q, got %v", check, status, parts, d)
	}
	return d
}

func withAccount(url, user string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	return scheme + "://" + user + ":" + doctorSecret + "@" + rest[strings.Index(rest, "@")+1:]
}

// editRecord changes a record, or creates it, as no command would.
func editRecord(t testing.TB, st store.Store, name string, edit func(*store.Record)) {
	t.Helper()
	rec, err := st.Get(t.Context(), name)
	if !errors.Is(err, store.ErrNotFound) {
		must(t, err)
	}
	if rec.Name = name; rec.Attrs == nil {
		rec.Attrs = map[string]string{}
	}
	edit(&rec)
	_, err = st.Put(t.Context(), rec)
	must(t, err)
}

// watchedStore returns the URL of a new store, and a function that describes all that is there, by the server's own client.
func watchedStore(t *testing.T, node *testserver.Server) (url string, snapshot func() string) {
	switch node.Kind {
	case testserver.SQLite:
		folder := t.TempDir()
		return "sqlite:" + filepath.Join(folder, "new", "firn.db"), func() string { return describeFolder(t, folder) }
	case testserver.ZooKeeper:
		url, root := newStorePath(t, node)
		conn := zooKeeperClient(t, node)
		return url, func() string { return describeZNodes(t, conn, root) }
	case testserver.Etcd:
		url, root := newStorePath(t, node)
		client := etcdClient(t, node)
		return url, func() string {
			reply, err := client.Get(t.Context(), root+"/", clientv3.WithPrefix())
			must(t, err)
			return fmt.Sprint(reply.Kvs) // with their revisions
		}
	case testserver.Redis:
		url = node.URL(t)
		client := redisAdmin(t, url)
		return url, func() string {
			keys, err := client.Keys(t.Context(), "*").Result()
			must(t, err)
			slices.Sort(keys)
			fields, err := client.HGetAll(t.Context(), "firn:marks").Result()
			must(t, err)
			return fmt.Sprint(keys, fields)
		}
	}
	db := testsql.New(t, node)
	return db.URL, func() string { return describeTables(db) }
}

func describeTables(db testsql.Database) string {
	tables := db.Column("SELECT table_name FROM information_schema.tables WHERE table_schema = "+db.Pick("current_schema()", "DATABASE()")+" ORDER BY 1", 0)
	if slices.Contains(tables, "firn_marks") {
		tables = append(tables, db.Column("SELECT CONCAT_WS(' ', name, mark, version, attrs"+db.Pick(", xmin, xmax", "")+") FROM firn_marks ORDER BY name", 0)...)
	}
	return strings.Join(tables, "\n")
}

// describeFolder has the time of each folder too, which shows a file that was created and removed again.
func describeFolder(t testing.TB, folder string) string {
	var text strings.Builder
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path)
			fmt.Fprintf(&text, "%s %v %x\n", path, info.ModTime(), sha256.Sum256(content))
		}
		return err
	}))
	return text.String()
}

func describeZNodes(t testing.TB, conn *zk.Conn, path string) string {
	data, stat, err := conn.Get(path)
	if errors.Is(err, zk.ErrNoNode) {
		return ""
	}
	must(t, err)
	children, _, err := conn.Children(path)
	must(t, err)
	slices.Sort(children)
	text := fmt.Sprintf("%s %s %+v\n", path, data, *stat)
	for _, child := range children {
		text += describeZNodes(t, conn, path+"/"+child)
	}
	return text
}

func zooKeeperClient(t testing.TB, node *testserver.Server) *zk.Conn {
	conn, _, err := zk.Connect([]string{node.Addr}, patience, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func etcdClient(t testing.TB, node *testserver.Server) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{node.Addr}, Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func redisAdmin(t testing.TB, url string) *redis.Client {
	options, err := redis.ParseURL(url)
	must(t, err)
	options.ReadTimeout = patience
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

// requireUnchanged runs work between two snapshots.
func requireUnchanged(t testing.TB, snapshot func() string, work func()) {
	t.Helper()
	before := snapshot()
	work()
	if after := snapshot(); after != before {
		t.Errorf("the store was changed from:\n%s\nto:\n%s", abridge(before, 3000), abridge(after, 3000))
	}
}
