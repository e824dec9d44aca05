package sqlfunc

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/snowflake"
)

const testWorker = 21

// A site is a database with a script loaded.
type site struct {
	testsql.Database
	layout snowflake.Layout
	script string
}

func eachServer(t *testing.T, test func(*testing.T, *testserver.Server)) {
	t.Parallel()
	for _, kind := range []testserver.Kind{testserver.Postgres, testserver.MySQL, testserver.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, testserver.Shared(t, kind))
		})
	}
}

func newScript(t *testing.T, kind testserver.Kind, spec string, worker int64) (string, snowflake.Layout) {
	t.Helper()
	return newScriptAs(t, Client, kind, spec, worker)
}

func newScriptAs(t *testing.T, format Format, kind testserver.Kind, spec string, worker int64) (string, snowflake.Layout) {
	t.Helper()
	layout, err := snowflake.ParseLayout(spec)
	if err != nil {
		t.Fatal(err)
	}
	dialect := MySQL
	if kind == testserver.Postgres {
		dialect = Postgres
	}
	// Whatever the store is called, it stays inside its comment.
	script, err := Script(dialect, format, Worker{worker, layout, "default", "sqlite:it's\nnot SQL; \\q $$ //"})
	if err != nil {
		t.Fatal(err)
	}
	return script, layout
}

func install(t *testing.T, server *testserver.Server, spec string) site {
	t.Helper()
	s := site{Database: testsql.New(t, server)}
	s.script, s.layout = newScript(t, server.Kind, spec, testWorker)
	s.MustLoad(s.script)
	return s
}

// setClock makes the functions read another time, from which their clock runs on.
func (s site) setClock(to time.Time) {
	s.replaceClock(fmt.Sprintf("%s + %d", s.Pick("(extract(epoch FROM clock_timestamp()) * 1e6)::bigint", "UNIX_TIMESTAMP(SYSDATE(6)) * 1000000"),
		to.UnixMicro()-time.Now().UnixMicro()))
}

func (s site) stopClock(at time.Time) { s.replaceClock(fmt.Sprint(at.UnixMicro())) }

func (s site) replaceClock(expression string) {
	if s.Kind == testserver.Postgres {
		s.Exec("CREATE OR REPLACE FUNCTION firn_clock() RETURNS bigint LANGUAGE sql AS 'SELECT " + expression + "'")
	} else {
		s.Exec("DROP FUNCTION firn_clock", "CREATE FUNCTION firn_clock() RETURNS BIGINT NO SQL RETURN "+expression)
	}
}

type querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

func tryNext(q querier) (id uint64, err error) {
	err = q.QueryRow("SELECT GENERATE_SNOWFLAKE_ID()").Scan(&id)
	return id, err
}

func next(t *testing.T, q querier) uint64 {
	t.Helper()
	id, err := tryNext(q)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

// nextAbove takes an ID, which must be above last.
func nextAbove(t *testing.T, q querier, last uint64, when string) uint64 {
	t.Helper()
	id := next(t, q)
	if id <= last {
		t.Fatalf("%s: got %d after %d", when, id, last)
	}
	return id
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// fill gives n new rows their IDs in one statement.
func (s site) fill(n int) []int64 {
	s.Exec("CREATE TABLE t (id INT PRIMARY KEY, snowflake_id BIGINT)",
		"INSERT INTO t (id) SELECT n FROM "+testsql.Numbers(n),
		"UPDATE t SET snowflake_id = GENERATE_SNOWFLAKE_ID()")
	return s.Ints("SELECT DISTINCT snowflake_id FROM t ORDER BY 1")
}
