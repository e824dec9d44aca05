package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestDoctorChangesNothing(t *testing.T) {
	t.Parallel()
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			url, snapshot := watchedStore(t, testserver.Shared(t, kind))
			m := newMachine(t)
			requireUnchanged(t, snapshot, func() {
				m.Doctor("--store", url).exits(0).says("rights", "ok").says("space", "warning", "is empty").says("workers", "ok", "1024 can be taken")
				m.Doctor("--mirror", url).exits(0).says("mirror", "ok", "both stores are empty")
				m.Doctor("--segment-store", url).exits(0).says("keys", "ok", "no keys")
				m.Doctor("--store", url, "--space", "abc").exits(1).says("space", "failed", "is empty")
			})
			if entries, err := os.ReadDir(m.Home); err != nil || len(entries) > 0 {
				t.Errorf("the doctor left %v in the home folder: %v", entries, err)
			}

			m = m.With("FIRN_STORE=" + url)
			m = m.With("FIRN_SPACE=" + strings.TrimSpace(m.Must("store", "init")))
			m.Must("keys", "create", "invoice", "--period", "day")
			m.Must("next") // on ZooKeeper there is now a clock, which a server reads by writing to it
			requireUnchanged(t, snapshot, func() {
				d := m.Doctor().exits(0).says("connection", "ok").says("rights", "ok").says("space", "ok").says("replicas", "ok").
					says("layout", "ok").says("workers", "ok").says("keys", "ok", "of 1 key,")
				switch kind {
				case testserver.ZooKeeper, testserver.Etcd:
					d.says("durability", "unchecked").never("durability", "ok").says("clock", "unchecked").never("clock", "ok")
				case testserver.SQLite:
					d.says("clock", "unchecked").never("clock", "ok")
				default:
					d.says("durability", "ok").says("clock", "ok")
				}
			})
		})
	}
}

func TestDoctorBuildsNoIndexInRedis(t *testing.T) {
	t.Parallel()
	url, snapshot := watchedStore(t, testserver.Shared(t, testserver.Redis))
	fields := map[string]any{}
	for i := range 5000 {
		fields[fmt.Sprint("default/key/k", i)] = `{"version":1,"mark":"1"}`
	}
	must(t, redisAdmin(t, url).HSet(t.Context(), "firn:marks", fields).Err())
	m := newMachine(t, "FIRN_STORE="+url)
	requireUnchanged(t, snapshot, func() { m.Doctor().exits(0).says("keys", "ok", "5000 keys") })

	before := snapshot()
	if m.Must("workers"); snapshot() == before {
		t.Fatal("a plain listing built no index either, so this proves nothing")
	}
	requireUnchanged(t, snapshot, func() { m.Doctor().exits(0).says("keys", "ok", "5000 keys") })
}

func TestDoctorLeavesSQLiteFilesAlone(t *testing.T) {
	t.Parallel()
	m, live := newMachine(t), filepath.Join(t.TempDir(), "firn.db")
	m.Must("keys", "create", "order", "--store", "sqlite:"+live)
	db, err := sql.Open("sqlite", live)
	must(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	exec := func(statements string) {
		_, err := db.Exec(statements)
		must(t, err)
	}
	// copyOf has no process on it, as after a crash.
	copyOf := func(suffixes ...string) string {
		path := filepath.Join(t.TempDir(), "firn.db")
		for _, suffix := range suffixes {
			content, err := os.ReadFile(live + suffix)
			must(t, err)
			must(t, os.WriteFile(path+suffix, content, 0o600))
		}
		return path
	}
	examine := func(path string) (d diagnosis) {
		requireUnchanged(t, func() string { return describeFolder(t, filepath.Dir(path)) }, func() { d = m.Doctor("--store", "sqlite:"+path) })
		return d
	}

	exec(`PRAGMA cache_size=1; BEGIN; CREATE TABLE spill AS ` +
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 200) SELECT zeroblob(4000) FROM n`)
	halfWritten := copyOf("", "-journal")
	exec("ROLLBACK")
	examine(halfWritten).exits(0).says("connection", "unchecked", "middle of a write").says("keys", "unchecked")

	exec(`PRAGMA journal_mode=WAL; UPDATE firn_marks SET attrs = '{"halted":"5000"}' WHERE name = 'default/key/order'`)
	for _, path := range []string{copyOf("", "-wal"), copyOf("", "-wal", "-shm"), live} {
		examine(path).exits(1).says("keys", "failed", `"order"`) // which only the log says
	}
	examine(copyOf("")).exits(0).says("keys", "ok", "of 1 key,")
	examine(m.WriteFile("empty.db", "")).exits(0).says("space", "warning", "is empty")
	examine(m.WriteFile("notes.txt", strings.Repeat("no database\n", 100))).exits(1).says("connection", "failed", "damaged")
}

func TestDoctorChecksTheRightsOfSQLAccounts(t *testing.T) {
	t.Parallel()
	for _, kind := range []testserver.Kind{testserver.Postgres, testserver.MySQL, testserver.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			db, m := testsql.New(t, testserver.Shared(t, kind)), newMachine(t)
			name := "doctor_" + db.Name
			user := db.Pick(name, name+"@'127.0.0.1'")
			examine := func(args ...string) (d diagnosis) {
				requireUnchanged(t, func() string { return describeTables(db) }, func() { d = m.Doctor(append(args, "--store", withAccount(db.URL, name))...) })
				return d
			}
			examine().exits(1).says("connection", "failed", "check the URL's user").says("rights", "unchecked")

			db.Exec("CREATE USER "+user+db.Pick(" PASSWORD", " IDENTIFIED BY")+" '"+doctorSecret+"'",
				db.Pick("REVOKE CREATE ON SCHEMA public FROM PUBLIC", "GRANT SELECT, INSERT, UPDATE ON * TO "+user))
			examine().exits(1).says("rights", "failed", "may not create", "docs/stores.md")
			db.Exec(db.Pick("GRANT CREATE ON SCHEMA public TO ", "GRANT CREATE ON * TO ") + user)
			examine().exits(0).says("rights", "ok", "may create")

			m.Must("next", "--store", db.URL)
			db.Exec("CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT, step INT)", "INSERT INTO leaf_alloc VALUES ('order', 1, 10)",
				db.Pick("REVOKE CREATE ON SCHEMA public FROM ", "REVOKE ALL ON * FROM ")+user, "GRANT SELECT ON leaf_alloc TO "+user)
			examine().exits(1).says("connection", "failed", "firn_marks cannot be read")
			for _, right := range []string{"SELECT", "INSERT"} {
				db.Exec("GRANT " + right + " ON firn_marks TO " + user)
				examine().exits(1).says("rights", "failed", "GRANT SELECT, INSERT, UPDATE ON firn_marks").says("workers", "ok")
			}
			db.Exec("GRANT UPDATE ON firn_marks TO " + user)
			examine().exits(0).says("rights", "ok").says("durability", "ok").says("replicas", "ok")

			examine("--segment-table", "leaf_alloc").exits(1).says("rights", "failed", "GRANT SELECT, UPDATE ON leaf_alloc")
			db.Exec("GRANT UPDATE ON leaf_alloc TO " + user)
			examine("--segment-table", "leaf_alloc").exits(0).says("keys", "ok", "of 1 key,").says("keys", "unchecked", "halted")
			m.Doctor("--store", db.URL, "--segment-table", "SEGMENT_ID_TABLE").exits(1).says("rights", "failed", "no such table")
			db.Exec(db.Pick("ALTER TABLE leaf_alloc SET UNLOGGED", "ALTER TABLE leaf_alloc ENGINE=MyISAM"))
			examine("--segment-table", "leaf_alloc").exits(1).says("durability", "failed", "ALTER TABLE leaf_alloc")
		})
	}
}

func TestDoctorChecksTheRightsOnRedis(t *testing.T) {
	t.Parallel()
	url, snapshot := watchedStore(t, testserver.Start(t, testserver.Redis))
	admin, m := redisAdmin(t, url), newMachine(t)
	examine := func(query string, rules ...any) (d diagnosis) {
		must(t, admin.Do(t.Context(), append([]any{"ACL", "SETUSER", "firn", "reset", "on", ">" + doctorSecret, "~firn:marks", "+@all"}, rules...)...).Err())
		requireUnchanged(t, snapshot, func() { d = m.Doctor("--store", withAccount(url, "firn")+query) })
		return d
	}
	examine("").exits(0).says("rights", "ok").says("replicas", "ok")
	examine("", "-hset").exits(1).says("rights", "failed", "ACL SETUSER")
	examine("", "-@scripting").exits(1).says("rights", "failed", "ACL SETUSER")
	examine("", "-time").exits(1).says("clock", "failed", "TIME")
	examine("", "-info").exits(0).says("replicas", "unchecked", "allow INFO").never("replicas", "ok")
	examine("", "-config").exits(1).says("durability", "failed", "CONFIG GET")

	must(t, admin.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	examine("").exits(1).says("durability", "failed", "appendfsync always", "allow-lost-writes").says("workers", "ok")
	examine("?allow-lost-writes=true").exits(0).says("durability", "warning", "appendfsync always")
	m.Doctor("--store", testserver.Shared(t, testserver.Postgres).URL(t), "--mirror", url).exits(0).says("durability", "ok", "mirror makes up")
	m.Doctor("--store", testserver.Start(t, testserver.Redis, "--appendonly", "no").URL(t), "--mirror", url).exits(1).says("durability", "failed", "power cut")

	must(t, admin.ConfigSet(t.Context(), "maxmemory", "1").Err())
	m.Doctor("--store", url+"?allow-lost-writes=true").exits(1).says("rights", "failed", "OOM")
}

func TestDoctorWorksOnARedisCluster(t *testing.T) {
	t.Parallel()
	_, busPort, _ := strings.Cut(testserver.FreeAddr(), ":")
	node := testserver.Start(t, testserver.Redis, "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1")
	admin := redisAdmin(t, "redis://"+node.Addr)
	must(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	eventually(t, "the cluster is up", func() bool { return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	newMachine(t).Doctor("--store", "redis://"+node.Addr+"?cluster=true").exits(0).
		says("rights", "ok").says("durability", "ok").says("replicas", "ok").says("clock", "ok").says("keys", "ok")
	if keys := admin.DBSize(t.Context()).Val(); keys != 0 {
		t.Errorf("the doctor left %d keys", keys)
	}
}

func TestDoctorWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	node := testserver.Shared(t, testserver.Postgres)
	url := node.URL(t)
	m := newMachine(t, "FIRN_STORE="+strings.Replace(url, node.Addr, node.StartPgBouncer(t, 2), 1))
	m.Doctor().exits(0).says("rights", "ok", "may create")
	m.Must("keys", "create", "order")
	m.Doctor().exits(0).says("rights", "ok").says("durability", "ok").says("replicas", "ok").says("clock", "ok").says("keys", "ok", "1 key")
	m.Doctor("--mirror", url).exits(1).says("mirror", "failed", "two names of one store")
}

func TestDoctorChecksTheRightsOnEtcd(t *testing.T) {
	t.Parallel()
	node, m := testserver.Start(t, testserver.Etcd, "--bcrypt-cost", "4"), newMachine(t)
	client, ctx := etcdClient(t, node), t.Context()
	check := func(_ any, err error) { must(t, err) }
	for name, right := range map[string]clientv3.PermissionType{
		"root": clientv3.PermissionType(clientv3.PermReadWrite), "writer": clientv3.PermissionType(clientv3.PermReadWrite), "reader": clientv3.PermissionType(clientv3.PermRead),
	} {
		check(client.RoleAdd(ctx, name))
		check(client.UserAdd(ctx, name, doctorSecret))
		check(client.UserGrantRole(ctx, name, name))
		check(client.RoleGrantPermission(ctx, name, "/firn/", "/firn0", right))
	}
	check(client.AuthEnable(ctx))
	url := "etcd://" + node.Addr
	m.Doctor("--store", withAccount(url, "writer")).exits(0).says("rights", "ok")
	m.Doctor("--store", withAccount(url, "reader")).exits(1).says("rights", "failed", "readwrite /firn/").says("workers", "ok")
	m.Doctor("--store", withAccount(url, "nobody")).exits(1).says("connection", "failed", "password")
}

func TestDoctorChecksTheRightsOnZooKeeper(t *testing.T) {
	t.Parallel()
	node, m := testserver.Shared(t, testserver.ZooKeeper), newMachine(t)
	url, root := newStorePath(t, node)
	admin := zooKeeperClient(t, node)
	must(t, admin.AddAuth("digest", []byte("firn:"+doctorSecret)))
	allow := func(path string, others int32) {
		_, err := admin.SetACL(root+path, append(zk.AuthACL(zk.PermAll), zk.WorldACL(others)...), -1)
		must(t, err)
	}
	examine := func(url string) (d diagnosis) {
		requireUnchanged(t, func() string { return describeZNodes(t, admin, root) }, func() { d = m.Doctor("--store", url) })
		return d
	}
	_, err := admin.Create(root, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	must(t, err)
	allow("", zk.PermRead)
	examine(url).exits(1).says("rights", "failed", "credentials")
	examine(withAccount(url, "firn")).exits(0).says("rights", "ok")

	allow("", zk.PermAll)
	m.Must("next", "--store", url)
	examine(withAccount(url, "firn")).exits(0).says("connection", "warning", "anyone may change")
	for _, path := range []string{"/clock", "/marks", "/marks/default%2Fspace"} {
		allow(path, zk.PermRead)
		examine(url).exits(1).says("rights", "failed")
		allow(path, zk.PermAll)
	}
	examine(url).exits(0)
}

func TestDoctorFindsReplicas(t *testing.T) {
	t.Parallel()
	for _, kind := range []testserver.Kind{testserver.Postgres, testserver.MySQL, testserver.MariaDB, testserver.Redis} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			primary, m := testserver.StartPrimary(t, kind), newMachine(t)
			var db testsql.Database
			var url string
			if kind == testserver.Redis {
				url = primary.URL(t)
			} else {
				db = testsql.New(t, primary)
				url = db.URL
			}
			m.Must("next", "--store", url)
			m.Doctor("--store", url).exits(0).says("replicas", "ok", "no asynchronous replica")

			replica := primary.StartReplica(t, primary.Addr)
			m.Doctor("--store", url).exits(0).says("replicas", "warning", "failover", "--mirror")
			m.Doctor("--store", url, "--mirror", "sqlite:mirror.db").exits(0).says("replicas", "ok", "mirror makes up").never("replicas", "warning")
			m.Doctor("--segment-store", url, "--mirror", "sqlite:mirror.db").exits(0).says("replicas", "warning", "does not cover").says("mirror", "warning", "does not cover")
			onReplica := strings.Replace(url, primary.Addr, replica.Addr, 1)
			m.Doctor("--store", onReplica).exits(1).says("rights", "failed", "replica", "name the primary").says("workers", "ok")
			if kind == testserver.Redis {
				sentinel := testserver.StartSentinel(t, "ids", primary)
				m.Doctor("--store", "redis://"+sentinel.Addr+"?sentinel=ids").exits(0).says("rights", "ok").says("replicas", "warning")
				return
			}

			user := db.Pick("firn", "firn@'127.0.0.1'")
			db.Exec("CREATE USER "+user+db.Pick(" PASSWORD", " IDENTIFIED BY")+" '"+doctorSecret+"'", "GRANT SELECT, INSERT, UPDATE ON firn_marks TO "+user)
			if kind == testserver.MySQL {
				m.Doctor("--store", withAccount(url, "firn")).exits(0).says("replicas", "unchecked", "GRANT PROCESS").never("replicas", "ok")
				db.Exec("GRANT PROCESS ON *.* TO " + user)
			}
			m.Doctor("--store", withAccount(url, "firn")).exits(0).says("replicas", "warning")

			db.Exec(db.Pick("ALTER DATABASE "+db.Name+" SET synchronous_commit = off", "SET GLOBAL innodb_flush_log_at_trx_commit = 2"))
			m.Doctor("--store", url).exits(1).says("durability", "failed", db.Pick("synchronous_commit", "innodb_flush_log_at_trx_commit"))
			db.Exec(db.Pick("ALTER DATABASE "+db.Name+" SET default_transaction_read_only = on", "SET GLOBAL read_only = ON"))
			m.Doctor("--store", url).exits(1).says("rights", "failed", "read-only")
		})
	}
}

func TestDoctorSeesThroughTwoNamesOfOneServer(t *testing.T) {
	t.Parallel()
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			node, m := testserver.Shared(t, kind), newMachine(t)
			url, neighbour := node.URL(t), node.URL(t)
			var alias string
			if path, isFile := strings.CutPrefix(url, "sqlite:"); isFile {
				link := filepath.Join(m.Home, "link")
				must(t, os.Symlink(filepath.Dir(path), link))
				alias = "sqlite:" + filepath.Join(link, filepath.Base(path))
			} else {
				alias = testserver.NewProxy(t, node.Addr).Route(url)
			}
			m.Doctor("--store", url, "--mirror", alias).exits(1).says("mirror", "failed", "two names of one store")
			m.Doctor("--store", alias, "--mirror", neighbour).exits(0).says("mirror", "warning", "one server")
			if kind != testserver.SQLite && kind != testserver.MySQL { // MariaDB stands for MySQL, which is slow to set up
				m.Doctor("--store", url, "--mirror", testserver.Start(t, kind).URL(t)).exits(0).says("mirror", "ok", "different servers")
			}
		})
	}
}

func TestDoctorGoesOnPastADeadStore(t *testing.T) {
	t.Parallel()
	node := testserver.Shared(t, testserver.Postgres)
	m, live := newMachine(t), node.URL(t)
	m.Must("keys", "create", "seat", "--max", "10", "--start", "10", "--store", live)
	m.Must("next", "seat", "--store", live)
	refusing := testserver.NewProxy(t, node.Addr)
	refusing.Cut()
	dead := withAccount(refusing.Route(live), "firn")

	d := m.Doctor("--store", dead).exits(1).says("connection", "failed", "start it").says("listeners", "ok")
	for _, check := range []string{"rights", "durability", "replicas", "space", "clock", "layout", "workers", "keys"} {
		d.says(check, "unchecked").never(check, "ok")
	}
	m.Doctor("--store", dead, "--mirror", live).exits(1).says("keys", "warning", `"seat"`).says("mirror", "unchecked", "unmirror").
		says("workers", "unchecked", "one store of the mirror").never("workers", "ok")
	m.Doctor("--store", dead, "--segment-store", live).exits(1).says("keys", "warning", `"seat"`)
	m.Doctor("--store", dead, "--segment-store", live, "--only", "segment").exits(0).says("connection", "warning").never("workers", "unchecked")

	silent := testserver.NewProxy(t, testserver.Shared(t, testserver.Redis).Addr)
	silent.Blackhole()
	m.Doctor("--store", live, "--segment-store", "redis://:"+doctorSecret+"@"+silent.Addr).exits(1).
		says("connection", "failed", silent.Addr).says("workers", "ok").says("keys", "unchecked")
}
