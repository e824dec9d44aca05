package sqlfunc

import (
	"database/sql"
	"encoding/json"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestFormatsForDrivers(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		for _, format := range []Format{Plain, JSON} {
			d := testsql.New(t, server)
			script, layout := newScriptAs(t, format, d.Kind, "default", testWorker)
			statements, dsn := []string{script}, d.DSN+d.Pick("", "?multiStatements=true")
			if format == JSON {
				if dsn = d.DSN; json.Unmarshal([]byte(script), &statements) != nil {
					t.Fatalf("not an array of strings: %s", script)
				}
			}
			db, err := sql.Open(d.Driver, dsn)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			db.SetMaxOpenConns(1)
			for _, statement := range statements {
				if _, err := db.Exec(statement); err != nil {
					t.Fatalf("%s: %v", format, err)
				}
			}
			if worker := layout.Decode(next(t, d.DB)).Worker; worker != testWorker {
				t.Errorf("%s: an ID of worker %d", format, worker)
			}
		}
	})
}

func TestPostgresScriptStaysInsideAMigrationsTransaction(t *testing.T) {
	t.Parallel()
	d := testsql.New(t, testserver.Shared(t, testserver.Postgres))
	script, _ := newScript(t, d.Kind, "default", testWorker)
	tx := d.Begin()
	for _, statement := range []string{"CREATE SCHEMA app; CREATE TABLE app.earlier (); SET LOCAL search_path = public, app", script, "TABLE earlier"} {
		if _, err := tx.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	next(t, tx)
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
	if left := d.Column("SELECT relname FROM pg_class WHERE relname IN ('earlier', 'firn_slots')", 0); len(left) > 0 {
		t.Errorf("the rollback left %v", left)
	}
}

func TestTheCounterSurvivesADump(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		s.setClock(time.Now().Add(time.Hour))
		last := next(t, s.DB)
		restored := testsql.New(t, server)
		restored.MustLoad(s.Dump())
		if s.IsMySQL() {
			_, err := tryNext(restored.DB)
			wantError(t, err, "does not exist")
			s.Exec("DROP DATABASE " + s.Name)
		}
		restored.MustLoad(s.script) // which also sets the clock back an hour
		nextAbove(t, restored.DB, last, "after the restore")
	})
}
