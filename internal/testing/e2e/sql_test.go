package e2e

import (
	"strings"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func eachSQLDatabase(t *testing.T, test func(*testing.T, testsql.Database)) {
	t.Parallel()
	for _, kind := range testserver.SQLKinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, testsql.New(t, testserver.Shared(t, kind)))
		})
	}
}

func selectIDs(t *testing.T, db testsql.Database, query string) []firn.ID {
	t.Helper()
	return parseIDs(t, strings.Join(db.Column(query, 0), " "))
}

func TestSQLFunctionsBesideAServer(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		if db.Kind == testserver.SQLite {
			t.Skip("SQLite has no stored functions")
		}
		// The server has the one other number of the range, and its layout is adopted.
		m := newMachine(t, "FIRN_STORE="+db.URL, "FIRN_WORKERS=30-31")
		server := m.Serve("--layout", "js")
		r := m.Run("sql", db.Pick("postgres", "mysql"))
		requireContains(t, r.Stderr, "of layout js aside", db.Name)
		db.MustLoad(r.Stdout)

		var ids []firn.ID
		for range 10 {
			ids = append(ids, selectIDs(t, db, "SELECT GENERATE_SNOWFLAKE_ID() FROM "+testsql.Numbers(100))...)
			ids = append(ids, server.IDs("/v1/snowflake?count=500")...)
		}
		requireDistinct(t, ids)
		if highest := ids[len(ids)-1]; highest >= 1<<53 {
			t.Errorf("%d is no ID of layout js", highest)
		}
		requireContains(t, m.Run("next").Stderr, `set aside for "SQL function`)
		if r := m.Run("sql", "mysql"); r.Code != 1 || r.Stdout != "" {
			t.Errorf("with no number left: %v", r)
		}
	})
}

func TestSQLWarnsOfTheDefaultStore(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	r := m.Run("sql", "postgres")
	requireContains(t, r.Stderr, "Set worker 1023", "sqlite:"+m.Home, "WARNING: no --store")
	requireContains(t, r.Stdout, "ONE DATABASE ONLY", "sqlite:"+m.Home)
	if r := m.Run("sql", "oracle"); r.Code != 2 {
		t.Error(r)
	}
}

func TestSQLFormats(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if r := m.Run("sql", "mysql", "--format", "yaml"); r.Code != 2 || !strings.Contains(r.Stderr, "client, plain or json") {
		t.Error(r)
	}
	r := m.Run("sql", "mysql", "--format", "plain")
	requireContains(t, r.String(), "Set worker 1023", "CREATE FUNCTION")
	if strings.Contains(r.Stdout, "DELIMITER") {
		t.Error(r)
	}
}

func TestSettingAsideLeavesANumberToLease(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testserver.Shared(t, testserver.SQLite))
	createOldRows(db, 5)
	timed := backfillArgs(db, "--time-column", "created_at")
	for name, c := range map[string]struct {
		settings []string
		spare    int
	}{
		"one worker":  {[]string{"FIRN_LAYOUT=mastodon"}, 0},
		"two workers": {[]string{"FIRN_LAYOUT=time:41,worker:1,sequence:12,epoch=2020-01-01"}, 1},
		"a range":     {[]string{"FIRN_WORKERS=4-6"}, 2},
		"a region":    {[]string{"FIRN_LAYOUT=time:41,region:2,worker:1,sequence:12,epoch=2020-01-01", "FIRN_REGION=2"}, 1},
	} {
		m := newMachine(t, c.settings...)
		for range c.spare {
			m.Must("sql", "postgres")
		}
		for _, args := range [][]string{append(timed, "--dry-run"), timed, {"sql", "mysql"}} {
			if r := m.Run(args...); r.Code != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, "none to lease") {
				t.Errorf("%s: %v", name, r)
			}
		}
		m.Must("next")
	}
	requireContains(t, newMachine(t).Run("sql", "mysql", "--workers", "7-7").Stderr, "Set worker 7", "limited to the workers 7..7")
}
