package backfill

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func (f *fixture) readMove() (m *Move, advice string) {
	f.t.Helper()
	db, err := storeurl.OpenDB(f.t.Context(), f.URL)
	if err != nil {
		f.t.Fatal(err)
	}
	defer db.Close()
	opts := f.opts
	opts.Kind, opts.Notice = db.Kind, func(string) {}
	job, err := Open(f.t.Context(), db.DB, opts)
	if err != nil {
		f.t.Fatal(err)
	}
	defer job.Close()
	if m, err = job.ReadMove(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
	return m, job.Advice(m)
}

func TestObstaclesLeaveNoSteps(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		const plain = "CREATE TABLE t# (id INT PRIMARY KEY, sid BIGINT)"
		cases := map[string]string{
			"CREATE TABLE t# (id VARCHAR(9) PRIMARY KEY, sid BIGINT)":                                                                     "not one integer",
			"CREATE TABLE p# (id INT PRIMARY KEY); CREATE TABLE t# (id INT PRIMARY KEY, sid BIGINT, FOREIGN KEY (id) REFERENCES p# (id))": "whose values would stay",
		}
		switch f.Kind {
		case testserver.Postgres:
			cases[plain+" PARTITION BY HASH (id)"] = "in a partition key"
			cases[plain+"; ALTER TABLE t# ADD twice INT GENERATED ALWAYS AS (id * 2) STORED"] = "column twice"
			cases[plain+"; CREATE VIEW v# AS TABLE t#; CREATE FUNCTION f#(v#) RETURNS int LANGUAGE sql AS 'SELECT 1'"] = "under the function"
			cases["CREATE DOMAIN d# AS INT; CREATE TABLE t# (id d# PRIMARY KEY, sid BIGINT)"] = "has the type"
		case testserver.SQLite:
			cases[plain+"; CREATE TABLE c# (t REAL REFERENCES t#)"] = "would round"
		case testserver.MariaDB:
			cases[plain+" WITH SYSTEM VERSIONING"] = "system-versioned"
			fallthrough
		case testserver.MySQL:
			cases[plain+" PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (100))"] = "MAXVALUE"
			cases[plain+" ENGINE=MyISAM"] = "not an InnoDB table"
		}
		number := 0
		for schema, want := range cases {
			number++
			f.opts.Table = fmt.Sprint("t", number)
			f.Exec(strings.Split(strings.ReplaceAll(schema, "#", fmt.Sprint(number)), "; ")...)
			m, _ := f.readMove()
			if text, possible := m.Script(); possible || !strings.Contains(text, want) {
				t.Errorf("want only %q for %s; got %s", want, schema, text)
			}
		}
	})
}

func TestStepsForAPartitionedTableRun(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		switch f.Kind {
		case testserver.SQLite:
			t.Skip("SQLite has no partitions")
		case testserver.Postgres:
			f.Exec("CREATE TABLE t (id SERIAL, part INT, sid BIGINT, PRIMARY KEY (part, id)) PARTITION BY LIST (part)",
				"CREATE TABLE odd PARTITION OF t FOR VALUES IN (1)", "CREATE TABLE even PARTITION OF t DEFAULT PARTITION BY HASH (part)",
				"CREATE TABLE deeper PARTITION OF even FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
				"CREATE TABLE child (part INT, t INT, FOREIGN KEY (part, t) REFERENCES t)")
		default:
			f.Exec("CREATE TABLE t (id INT AUTO_INCREMENT, part INT, sid BIGINT, PRIMARY KEY (id, part)) PARTITION BY HASH (part) PARTITIONS 2",
				"CREATE TABLE child (part INT, t INT)")
			f.opts.References = []string{"child.t"}
		}
		f.Exec("INSERT INTO t (part) SELECT n % 2 FROM "+testsql.Numbers(100), "INSERT INTO child SELECT part, id FROM t")
		f.mustRun()
		_, advice := f.readMove()
		_, index, _ := strings.Cut(advice, ":\n       ")
		index, _, _ = strings.Cut(index, "\n")
		f.MustLoad(index + advice[strings.Index(advice, "\n-- "):])
		if got := f.Int("SELECT COUNT(*) FROM t JOIN child ON child.t = sid AND id = sid AND child.part = t.part"); got != 100 {
			t.Errorf("%d rows have moved", got)
		}
	})
}

func TestAReferenceFromAnotherMySQLDatabaseFollows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		if !f.IsMySQL() {
			t.Skip("only MySQL has foreign keys between databases")
		}
		f.create(10, "0")
		other := newFixture(t, f.Kind)
		other.Exec("CREATE TABLE t (id INT, stamped INT, FOREIGN KEY (id) REFERENCES "+f.Name+".t (id) ON DELETE CASCADE)",
			"INSERT INTO t (id) VALUES (1), (2)", "CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW SET NEW.stamped = 1")
		f.mustRun()
		m, _ := f.readMove()
		script, _ := m.Script()
		f.MustLoad(script)
		f.Exec("DELETE FROM t ORDER BY id LIMIT 1")
		if got := other.Ints("SELECT id FROM t WHERE stamped IS NULL"); len(got) != 1 || got[0] != f.Int("SELECT MIN(sid) FROM t") {
			t.Errorf("the other database has %v", got)
		}
	})
}

func TestColumnsThatLookLikeReferences(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	for table, column := range map[string]string{"users": "user_id", "categories": "parent_category_id", "boxes": "box_id", "Invoices": "invoiceId", "staff": "staff_id"} {
		f.opts.Table = table
		f.Exec("CREATE TABLE "+table+" (id INTEGER PRIMARY KEY, sid BIGINT)", "CREATE TABLE of_"+table+" ("+column+" INT, abuser_id INT)")
		m, _ := f.readMove()
		if list := m.Dependents(); !strings.Contains(list, "--reference of_"+table+"."+column) || strings.Count(list, "--reference") != 1 {
			t.Errorf("%s: %s", table, list)
		}
	}
}
