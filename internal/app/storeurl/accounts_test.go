package storeurl_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

func as(url, credentials string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	return scheme + "://" + credentials + "@" + rest[strings.Index(rest, "@")+1:]
}

// account works as the user firn, who has a password and the least rights.
func account(t *testing.T, server *testserver.Server) {
	var url string
	switch server.Kind {
	case testserver.ZooKeeper:
		url = server.URL(t)
	case testserver.Etcd:
		url = etcdAccount(t, server)
	case testserver.Redis:
		url = server.URL(t)
		redisDo(t, server, "ACL", "SETUSER", "firn", "on", ">"+password, "~firn:marks", "+@all", "-keys", "-scan")
	default:
		url = sqlAccount(t, server)
	}
	st := open(t, as(url, "firn:"+passwordInURL)).Store
	rec, err := st.Get(t.Context(), write(t, st))
	if err != nil {
		t.Fatal(err)
	}
	_, putErr := st.Put(t.Context(), rec)
	_, listErr := st.List(t.Context(), "")
	if clock, ok := st.(store.Clock); ok {
		_, err = clock.Now(t.Context())
	}
	if err := errors.Join(putErr, listErr, err); err != nil {
		t.Error(err)
	}
	wantRefusal(t, as(url, "firn:s3cret%41"), "%25")
	if server.Kind == testserver.Etcd { // its tokens do not survive a restart
		server.Restart(t)
		write(t, st)
	}
}

func sqlAccount(t *testing.T, server *testserver.Server) string {
	database := server.Database(t)
	title := "MySQL and MariaDB"
	if server.Kind == testserver.Postgres {
		title = "PostgreSQL"
		rules := "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
		if err := os.WriteFile(filepath.Join(server.Dir, "data", "pg_hba.conf"), []byte(rules), 0o600); err != nil {
			t.Fatal(err)
		}
		execute(t, database.DB, "SELECT pg_reload_conf()", "REVOKE CREATE ON SCHEMA public FROM PUBLIC", "CREATE USER firn PASSWORD '"+password+"'")
	} else {
		// MariaDB may come with an anonymous account, which would shadow firn@%.
		execute(t, database.DB, "DROP USER IF EXISTS ''@localhost", "CREATE USER firn IDENTIFIED BY '"+password+"'",
			"CREATE TABLE other (id INT)", "GRANT SELECT ON other TO firn")
	}
	wantRefusal(t, as(database.URL, "firn:"+passwordInURL), "docs/stores.md")

	doc, err := os.ReadFile("../../../docs/stores.md")
	if err != nil {
		t.Fatal(err)
	}
	_, script, _ := strings.Cut(string(doc), "-- "+title+"\n")
	script, _, _ = strings.Cut(script, ";\n```")
	execute(t, database.DB, strings.Split(script, ";")...)
	return database.URL
}

func etcdAccount(t *testing.T, server *testserver.Server) string {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Addr}, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	for _, name := range []string{"root", "firn"} {
		must(client.RoleAdd(ctx, name))
		must(client.UserAdd(ctx, name, password))
		must(client.UserGrantRole(ctx, name, name))
	}
	must(client.RoleGrantPermission(ctx, "firn", "/firn/", "/firn0", clientv3.PermissionType(clientv3.PermReadWrite)))
	must(client.AuthEnable(ctx))
	return "etcd://" + server.Addr
}

func redisDo(t *testing.T, server *testserver.Server, command ...any) {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	if err := client.Do(t.Context(), command...).Err(); err != nil {
		t.Fatal(err)
	}
}
