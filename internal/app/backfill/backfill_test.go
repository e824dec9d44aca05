package backfill

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestKindsOfKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		concat := func(a, b string) string { return f.Pick(a+" || "+b, "CONCAT("+a+", "+b+")") }
		type keyCase struct{ definition, columns, values string }
		cases := []keyCase{
			{"a BIGINT PRIMARY KEY", "a", "n - 100"},
			{"a INTEGER PRIMARY KEY", "a", "2147483347 + n + n / 2"},
			{"a BIGINT PRIMARY KEY", "a", "n * 3"},
			{"a BIGINT PRIMARY KEY", "a", "(n - 100) * 90000000000000000"},
			{"a VARCHAR(40) PRIMARY KEY", "a", concat(f.Pick(`'it''s \ "é" ? $1 '`, `'it''s \\ "é" ? $1 '`), "n")},
			{"a INT, b VARCHAR(9), c INT, PRIMARY KEY (a, b, c)", "a, b, c", "n % 3, " + concat("'k'", "n % 2") + ", -n"},
			{"a DECIMAL(10, 2) PRIMARY KEY", "a", "n / 4.0"},
		}
		switch f.Kind {
		case testserver.Postgres:
			cases = append(cases, keyCase{"a UUID PRIMARY KEY", "a", "md5(n::text)::uuid"},
				keyCase{"a BYTEA PRIMARY KEY", "a", "sha256(n::text::bytea)"},
				keyCase{"a TIMESTAMPTZ, b CHAR(9), PRIMARY KEY (a, b)", "a, b", "now() + n / 2 * interval '1 microsecond', n"},
				keyCase{"x INT UNIQUE, a INT NOT NULL UNIQUE", "a", "n"})
		case testserver.SQLite:
			cases = append(cases, keyCase{"a BLOB PRIMARY KEY", "a", "randomblob(16)"},
				keyCase{"a INT PRIMARY KEY", "a", "CASE n % 3 WHEN 0 THEN n WHEN 1 THEN n + 0.1 ELSE 'k' || n END"},
				keyCase{"a INT", "a", "n"},
				keyCase{"x TEXT PRIMARY KEY, a INT", "a", "n"})
		default:
			cases = append(cases, keyCase{"a BINARY(16) PRIMARY KEY", "a", "UNHEX(LEFT(SHA2(n, 256), 32))"},
				keyCase{"a BIGINT UNSIGNED PRIMARY KEY", "a", "9223372036854775708 + CAST(n AS UNSIGNED)"},
				keyCase{"a VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY", "a", "CONCAT(ELT(n % 3 + 1, 'é', 'F', 'g'), n)"},
				keyCase{"a ENUM('z', 'a'), b TIMESTAMP(6), PRIMARY KEY (a, b)", "a, b", "n % 2 + 1, NOW() + INTERVAL n MICROSECOND"},
				keyCase{"x INT UNIQUE, a INT NOT NULL UNIQUE", "a", "n"})
		}
		if f.Kind == testserver.MariaDB {
			cases = append(cases, keyCase{"a UUID PRIMARY KEY", "a", "UUID()"})
		}
		for i, c := range cases {
			t.Log(c)
			f.opts.Table = fmt.Sprint("t", i)
			f.Exec(fmt.Sprintf("CREATE TABLE %s (sid BIGINT, %s)", f.opts.Table, c.definition),
				fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s ORDER BY n", f.opts.Table, c.columns, c.values, testsql.Numbers(200)))
			f.mustRun()
			wantRising(t, f.Ints(fmt.Sprintf("SELECT sid FROM %s ORDER BY %s", f.opts.Table, c.columns)), 200)
		}
	})
}

func TestOddNames(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		const name, idColumn = "My.`odd` \"table\"; -- ?'%d", "select \"é\" `x` ? $1 %s"
		q := func(name string) string { return quote(f.Pick(`"`, "`"), name) }
		schema := map[testserver.Kind]string{testserver.SQLite: "main", testserver.Postgres: "public"}[f.Kind]
		if f.IsMySQL() {
			schema = f.Name
		}
		for _, keyType := range []string{"INT", "VARCHAR(9)"} {
			name := name + keyType[:1]
			f.Exec(fmt.Sprintf("CREATE TABLE %s (%s %s PRIMARY KEY, %s BIGINT, v INT)", q(name), q("order ?%"), keyType, q(idColumn)),
				fmt.Sprintf("INSERT INTO %s VALUES ('1', NULL, 1709294400), ('3', 0, 1709294400)", q(name)))
			for _, typed := range [][3]string{{name, idColumn, ""}, {schema + "." + name, strings.ToUpper(idColumn), "V"}, {q(schema) + "." + q(name), q(idColumn), ""}} {
				f.Exec(fmt.Sprintf("UPDATE %s SET %s = 0", q(name), q(idColumn)))
				f.opts.Table, f.opts.Column, f.opts.TimeColumn = typed[0], typed[1], typed[2]
				f.mustRun()
				wantDistinct(t, f.Ints(fmt.Sprintf("SELECT %s FROM %s", q(idColumn), q(name))), 2)
			}
		}
	})
}

func TestTablesThatAreRefused(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, f *fixture) {
		f.Exec("CREATE TABLE keyless (sid BIGINT, a INT UNIQUE)")
		f.mustFail(`no table "t"`)
		f.Exec("CREATE TABLE t (id BIGINT PRIMARY KEY, narrow INT, approximate REAL, made BIGINT, derived BIGINT GENERATED ALWAYS AS (made) STORED)")
		f.mustFail(`no column "sid"`, "narrow", "add it as a BIGINT")
		for column, text := range map[string]string{"id": "part of the key", "approximate": "make it a BIGINT", "derived": "generated"} {
			f.opts.Column = column
			f.mustFail(text)
		}
		f.opts.Column, f.opts.TimeColumn = "made", "created"
		f.mustFail(`no column "created"`)
		if f.Kind != testserver.SQLite { // whose INT has 64 bits, and whose every table has a key
			f.opts.Column = "narrow"
			f.mustFail("make it a BIGINT")
			f.opts.Table, f.opts.Column = "keyless", "sid"
			f.mustFail("no primary key")
		}
	})
}

func TestRepeatsAreReported(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, f *fixture) {
		f.create(10, "0")
		f.Exec("UPDATE t SET sid = 4242 WHERE id IN (2, 9)")
		f.mustFail("not unique", "[4242]")
	})
}

func TestRowThatStaysEmpty(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(10, "0")
	f.Exec("CREATE TRIGGER undo AFTER UPDATE ON t BEGIN UPDATE t SET sid = NULL WHERE id = 7; END")
	f.mustFail("row id=7 is empty again")
	wantText(t, fmt.Sprint(f.notices), `Trigger "undo"`)
}

func TestWritersThatNeverStop(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(10, "0")
	f.opts.Progress = func(int64) { f.Exec("INSERT INTO t (made) VALUES (0)") }
	if counts, err := f.run(t.Context()); err != nil || counts != (Counts{Rows: 10 + maxSweeps, Empty: 1}) {
		t.Errorf("got %+v, %v", counts, err)
	}
}

func TestLockedRowIsWaitedFor(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		if f.Kind == testserver.SQLite {
			t.Skip("SQLite has no row locks")
		}
		f.create(70, "0")
		tx := f.Begin()
		if _, err := tx.Exec("UPDATE t SET sid = 42 WHERE id = 60"); err != nil {
			t.Fatal(err)
		}
		var wg sync.WaitGroup
		done := make(chan struct{})
		wg.Go(func() {
			defer close(done)
			if _, err := f.run(t.Context()); err != nil {
				t.Error(err)
			}
		})
		// The rows before it are filled meanwhile, in smaller transactions.
		for waiting := true; waiting && f.Int("SELECT COUNT(sid) FROM t") == 0; _ = wait.For(t.Context(), retryDelay) {
			select {
			case <-done:
				waiting = false
			default:
			}
		}
		if err := tx.Commit(); err != nil {
			t.Error(err)
		}
		wg.Wait()
		if got := f.Int("SELECT sid FROM t WHERE id = 60"); got != 42 {
			t.Errorf("the writer's value became %d", got)
		}
		wantDistinct(t, f.Ints("SELECT sid FROM t"), 70)
	})
}

func TestTwoAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.create(200, "n")
		f.opts.TimeColumn = "made"
		second, waits := *f, make(chan string, 9)
		second.opts.Notice = func(message string) { waits <- message }
		var wg sync.WaitGroup
		startSecond := sync.OnceFunc(func() {
			wg.Go(func() {
				if _, err := second.run(t.Context()); err != nil {
					waits <- err.Error()
					t.Error(err)
				}
			})
			wantText(t, <-waits, "Another backfill")
		})
		f.opts.Progress = func(int64) { startSecond() }
		f.mustRun()
		wg.Wait()
		wantRising(t, f.Ints("SELECT sid FROM t ORDER BY id"), 200)
		if spent := f.workersSpent(); spent != 1 {
			t.Errorf("%d workers were spent", spent)
		}
	})
}

func TestMySQLTimesAreLeftAlone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		if !f.IsMySQL() {
			t.Skip("only MySQL stamps rows by itself")
		}
		f.DB.SetMaxOpenConns(1)
		f.Exec("SET sql_mode = ''")
		for i, keyType := range []string{"INT", "CHAR(3)"} {
			f.opts.Table = fmt.Sprint("t", i)
			f.Exec("CREATE TABLE "+f.opts.Table+" (id "+keyType+" PRIMARY KEY, sid BIGINT UNSIGNED NOT NULL, changed TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP)",
				"INSERT INTO "+f.opts.Table+" (id, changed) VALUES (1, '2021-01-01 00:00:00'), (2, '0000-00-00 00:00:00')")
			f.mustRun()
			if got := fmt.Sprint(f.Column("SELECT changed FROM "+f.opts.Table+" ORDER BY id", 0)); got != "[2021-01-01 00:00:00 0000-00-00 00:00:00]" {
				t.Errorf("the times became %s", got)
			}
		}
	})
}
