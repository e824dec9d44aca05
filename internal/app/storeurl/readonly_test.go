package storeurl_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

func wantReadOnly(t *testing.T, st store.Store) {
	t.Helper()
	if _, err := st.Put(t.Context(), store.Record{Name: "a"}); err == nil || !strings.Contains(err.Error(), "Firn needs the one that takes writes") {
		t.Errorf("Put = %v, want the cause", err)
	}
}

// readOnlyMySQL needs the account firn, since read_only does not bind an administrator.
func readOnlyMySQL(t *testing.T, server *testserver.Server) {
	database, empty := server.Database(t), server.Database(t)
	execute(t, database.DB, "GRANT SELECT, INSERT, UPDATE, CREATE ON *.* TO firn")
	url := as(database.URL, "firn:"+passwordInURL)
	st := open(t, url).Store
	own, err := storeurl.OpenDB(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	rejecting, err := sql.Open(database.Driver, strings.Replace(database.DSN, "root", "firn:"+password, 1)+"?rejectReadOnly=true")
	if err != nil {
		t.Fatal(err)
	}
	defer rejecting.Close()
	library, err := sqlstore.New(t.Context(), rejecting)
	if err != nil {
		t.Fatal(err)
	}

	execute(t, database.DB, "SET GLOBAL read_only = ON")
	wantReadOnly(t, st)
	wantReadOnly(t, library)
	wantRefusal(t, as(empty.URL, "firn:"+passwordInURL), "create table firn_marks: the database is read-only")
	if _, err := own.DB.Exec("UPDATE firn_marks SET mark = 1"); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("on the user's own database, Exec = %v", err)
	}
	if open := own.DB.Stats().OpenConnections; open != 0 {
		t.Errorf("%d connections to the demoted server stay open", open)
	}
	execute(t, database.DB, "SET GLOBAL read_only = OFF")
	write(t, st)
}

func TestReplicaIsNamedAsReadOnly(t *testing.T) {
	t.Parallel()
	onEach(t, []testserver.Kind{testserver.Postgres, testserver.Redis}, func(t *testing.T, kind testserver.Kind) {
		primary := testserver.StartPrimary(t, kind)
		url := primary.URL(t)
		open(t, url)
		replica := primary.StartReplica(t, primary.Addr)
		wantReadOnly(t, open(t, strings.Replace(url, primary.Addr, replica.Addr, 1)).Store)
		if kind == testserver.Postgres {
			_, standbyPort, _ := strings.Cut(replica.Addr, ":")
			_, primaryPort, _ := strings.Cut(primary.Addr, ":")
			wantSteady(t, open(t, strings.Replace(url, primary.Addr, replica.Addr+","+primary.Addr, 1)).Store)
			wantSteady(t, open(t, strings.Replace(url, primary.Addr, "", 1)+"?host=127.0.0.1,127.0.0.1&port="+standbyPort+","+primaryPort).Store)
		}
	})
}
