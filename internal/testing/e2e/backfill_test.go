package e2e

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/snowflake"
)

func createOldRows(db testsql.Database, count int) {
	db.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, created_at "+db.Pick("TIMESTAMP", "DATETIME")+", sid BIGINT)",
		"INSERT INTO t (id, created_at) SELECT n, '2024-03-01 12:00:00' FROM "+testsql.Numbers(count))
}

func backfillArgs(db testsql.Database, more ...string) []string {
	return append([]string{"backfill", "--db", db.URL, "--table", "t", "--column", "sid"}, more...)
}

// The store is the table's own database.
func TestBackfillOldRowsBesideWritersAndAKill(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		const oldRows = 10_000
		m := newMachine(t, "FIRN_STORE="+db.URL)
		createOldRows(db, oldRows)
		live := parseIDs(t, m.Must("next", "-n", "300"))
		var writers sync.WaitGroup
		defer writers.Wait()
		writers.Go(func() {
			for i, id := range live {
				value := []string{id.String(), "NULL"}[i%2]
				if _, err := db.DB.Exec("INSERT INTO t SELECT MAX(id) + 1, '2025-01-01 00:00:00', " + value + " FROM t"); err != nil {
					t.Error(err)
				}
				time.Sleep(2 * time.Millisecond) // to last as long as the backfill
			}
		})

		args := backfillArgs(db, "--time-column", "created_at")
		const filledOldRows = "SELECT sid FROM t WHERE id <= 10000 AND sid IS NOT NULL ORDER BY id"
		var kept []int64
		for range 2 {
			cmd := m.Command(append(args, "--batch", "7")...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "more rows are filled", func() bool { return len(db.Ints(filledOldRows)) > len(kept)+50 })
			_ = cmd.Process.Kill()
			if err := cmd.Wait(); err == nil {
				t.Fatal("the backfill ended before the kill")
			}
			kept = db.Ints(filledOldRows)
		}
		m.Must(args...)
		writers.Wait()
		requireContains(t, m.Must(args...), "of 10300 rows", "is full and unique", "New writes", "Foreign keys", "key swap")

		old := db.Ints(filledOldRows)
		if len(old) != oldRows || !slices.IsSorted(old) || !slices.Equal(old[:len(kept)], kept) {
			t.Errorf("%d old rows are filled; in key order: %v; or the first %d changed", len(old), slices.IsSorted(old), len(kept))
		}
		createdAt := time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
		for i, late := range map[int]time.Duration{0: 0, oldRows - 1: 2 * time.Millisecond} {
			if at := snowflake.DefaultLayout().Decode(uint64(old[i])).Time; at.Sub(createdAt) != late {
				t.Errorf("row %d shows %v", i+1, at)
			}
		}
		for i, id := range selectIDs(t, db, "SELECT sid FROM t WHERE id > 10000 AND id % 2 = 1 ORDER BY id") {
			if id != live[2*i] {
				t.Fatalf("a writer's ID %d became %d", live[2*i], id)
			}
		}
		requireDistinct(t, selectIDs(t, db, "SELECT sid FROM t"))
		if workers := m.Must("workers"); strings.Count(workers, "set-aside") != 1 {
			t.Errorf("want one worker set aside:\n%s", workers)
		}
	})
}

func TestBackfillDryRunWritesNothing(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		m := newMachine(t)
		createOldRows(db, 20)
		args := backfillArgs(db, "--time-column", "created_at", "--dry-run")
		for _, store := range [][]string{nil, {"--store", "sqlite:new.db"}, {"--store", db.URL}} {
			requireContains(t, m.Must(append(args, store...)...), "would fill 20 of 20 rows")
		}
		files, _ := os.ReadDir(m.Home)
		if _, err := db.DB.Exec("SELECT 1 FROM firn_marks"); err == nil || len(files) > 0 || db.Int("SELECT COUNT(sid) FROM t") > 0 {
			t.Errorf("a store was created or a row filled; files: %v", files)
		}

		m.Must("next", "--layout", "js")
		before := m.Must("workers")
		requireContains(t, m.Must(args...), "layout js")
		if after := m.Must("workers"); strings.Count(after, "\n") != strings.Count(before, "\n") {
			t.Errorf("a worker was taken:\n%s", after)
		}
	})
}

func TestBackfillMessages(t *testing.T) {
	t.Parallel()
	m, db := newMachine(t), testsql.New(t, testserver.Shared(t, testserver.SQLite))
	createOldRows(db, 20)
	db.Exec("UPDATE t SET created_at = NULL WHERE id = 7")
	for _, c := range []struct {
		flags string
		code  int
		want  string
	}{
		{"--table=", 2, "needs --db, --table and --column"},
		{"--column=other", 2, `no column "other"`},
		{"--batch=0", 2, "1 to 50000"},
		{"--time-column=", 2, "--time-column is empty"},
		{"--triggers=off", 2, "fire or skip"},
		{"--steps=all", 2, "widen or swap"},
		{"--steps=widen", 2, "takes no --column"},
		{"--reference=nowhere.id", 2, "TABLE.COLUMN"},
		{"--clamp-times", 2, "need --time-column"},
		{"--time-column=created_at --time-zone=Mars", 2, "neither a zone"},
		{"--time-column=created_at --dry-run", 1, "1 row (id=7)"},
		{"--time-column=created_at", 1, "add --clamp-times"},
		{"--time-column=created_at --clamp-times --time-zone=Asia/Tokyo --batch=10", 0, " 50% (10/20)"},
	} {
		r := m.Run(backfillArgs(db, strings.Fields(c.flags)...)...)
		if r.Code != c.code || !strings.Contains(r.Stderr, c.want) {
			t.Errorf("%s: want exit %d and %q; got %v", c.flags, c.code, c.want, r)
		}
	}
	requireContains(t, m.Must("inspect", db.Column("SELECT sid FROM t WHERE id = 1", 0)[0]), "2024-03-01T03:00:00.000Z")

	db.Exec("UPDATE t SET sid = NULL WHERE id > 5")
	requireContains(t, m.Must(backfillArgs(db)...), "Filled 15 of 20 rows", "is full and unique")
}
