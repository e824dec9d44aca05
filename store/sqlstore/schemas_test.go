package sqlstore_test

import (
	"bytes"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

func logTo(log *bytes.Buffer) sqlstore.Option {
	return sqlstore.WithLogger(slog.New(slog.NewTextHandler(log, nil)))
}

// twoRoles returns a database with public.firn_marks, and a role that owns a schema of its own name.
func twoRoles(t *testing.T) (database testserver.Database, role string, run func(statements string)) {
	t.Helper()
	database = testserver.Shared(t, testserver.Postgres).Database(t)
	newStore(t, database.DB)
	role = "role_" + database.Name
	run = func(statements string) { execute(t, database.DB, strings.ReplaceAll(statements, "$role", role)) }
	run("CREATE USER $role; CREATE SCHEMA AUTHORIZATION $role")
	return database, role, run
}

func wantTables(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	if err := db.QueryRow("SELECT COUNT(*) FROM pg_tables WHERE tablename = 'firn_marks'").Scan(&got); err != nil || got != want {
		t.Errorf("there are %d tables, %v, want %d", got, err, want)
	}
}

func wantDenied(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "permission denied") || errors.Is(err, sqlstore.ErrNoTable) {
		t.Errorf("got %v, want permission denied", err)
	}
}

func TestNoSecondTableUnasked(t *testing.T) {
	t.Parallel()
	const noUsage = "REVOKE USAGE ON SCHEMA public FROM PUBLIC"
	for name, c := range map[string]struct{ setUp, params string }{
		"no grant":                          {setUp: "SELECT 1"},
		"no usage":                          {setUp: noUsage},
		"the role's search_path":            {setUp: "ALTER ROLE $role SET search_path = $role"},
		"no usage of a schema that it asks": {setUp: noUsage, params: "&search_path=%22$user%22,%20PUBLIC"},
	} {
		t.Run(name, func(t *testing.T) {
			database, role, run := twoRoles(t)
			run(c.setUp)
			db := reopen(t, database, "user="+role+c.params)
			_, err := sqlstore.New(t.Context(), db)
			wantDenied(t, err)
			_, err = sqlstore.New(t.Context(), db, sqlstore.WithoutCreating())
			wantDenied(t, err)
			wantTables(t, database.DB, 1)
		})
	}
}

func TestSecondTableThatIsAskedForIsAWarning(t *testing.T) {
	t.Parallel()
	database, role, _ := twoRoles(t)
	asking := reopen(t, database, "user="+role+"&search_path="+role)
	if _, err := sqlstore.New(t.Context(), asking, sqlstore.WithoutCreating()); !errors.Is(err, sqlstore.ErrNoTable) {
		t.Errorf("WithoutCreating = %v, want ErrNoTable", err)
	}
	// The first creates the table. The others find two.
	for i, db := range []*sql.DB{asking, reopen(t, database, "user="+role), database.DB} {
		using, other := role, "public"
		if db == database.DB {
			using, other = other, using
		}
		var log bytes.Buffer
		newStore(t, db, logTo(&log))
		if !strings.Contains(log.String(), "using="+using+".firn_marks others="+other+".firn_marks") {
			t.Errorf("store %d logs %q", i, &log)
		}
	}
	wantTables(t, database.DB, 2)
}

func TestTableThatGoesOutOfReachIsNotEmpty(t *testing.T) {
	t.Parallel()
	database, role, run := twoRoles(t)
	run("GRANT SELECT, INSERT, UPDATE ON firn_marks TO $role")
	st := newStore(t, reopen(t, database, "user="+role))
	run("REVOKE USAGE ON SCHEMA public FROM PUBLIC")
	_, err := st.Get(t.Context(), "a")
	wantDenied(t, err)
	for version := range int64(2) {
		_, err = st.Put(t.Context(), store.Record{Name: "a", Version: version})
		wantDenied(t, err)
	}
	wantTables(t, database.DB, 1)
}

func TestMySQLTableWithoutAGrantIsNotAbsent(t *testing.T) {
	onEach(t, []testserver.Kind{testserver.MySQL, testserver.MariaDB}, func(t *testing.T, server *testserver.Server) {
		database := server.Database(t)
		newStore(t, database.DB)
		user := "user_" + database.Name
		execute(t, database.DB, "DROP USER IF EXISTS ''@localhost", "CREATE USER "+user, "CREATE TABLE other (id INT)", "GRANT SELECT ON other TO "+user)
		database.DSN = strings.Replace(database.DSN, "root", user, 1)
		_, err := sqlstore.New(t.Context(), reopen(t, database, "autocommit=1"), sqlstore.WithoutCreating())
		if err == nil || errors.Is(err, sqlstore.ErrNoTable) || !strings.Contains(err.Error(), "denied") {
			t.Errorf("New = %v, want a denial", err)
		}
	})
}
