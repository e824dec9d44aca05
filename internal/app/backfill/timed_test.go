package backfill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

func TestTimesOutOfKeyOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.create(500, "n * 7919 % 31")
		f.opts.TimeColumn = "made"
		f.interrupt(2)
		f.interrupt(1)
		before := f.Ints("SELECT sid FROM t WHERE sid IS NOT NULL ORDER BY id")
		f.mustRun()
		ids := f.Ints("SELECT sid FROM t ORDER BY id")
		if len(before) != 210 || !slices.Equal(before, ids[:210]) || f.workersSpent() != 1 {
			t.Errorf("the %d filled rows changed, or %d workers were spent", len(before), f.workersSpent())
		}
		for i, id := range ids {
			if want := base.Add(time.Duration((i+1)*7919%31) * time.Second); !f.timeOf(id).Equal(want) {
				t.Fatalf("row %d shows %v, want %v", i+1, f.timeOf(id), want)
			}
		}
		wantRising(t, f.Ints("SELECT sid FROM t ORDER BY made, id"), 500)
	})
}

func TestKindsOfTime(t *testing.T) {
	shanghai := time.FixedZone("+08:00", 8*3600)
	eachDatabase(t, func(t *testing.T, f *fixture) {
		type timeCase struct {
			typeName, value string
			want            time.Duration // after base
		}
		const fraction = 250 * time.Millisecond
		cases := []timeCase{
			{f.Pick("TIMESTAMP", "DATETIME(6)"), "'2024-03-01 20:00:00.250'", fraction},
			{"DATE", "'2024-03-02'", 4 * time.Hour},
			{"VARCHAR(40)", "'2024-03-01T13:00:00.25+01:00'", fraction},
			{"INT", "1709294400", 0},
			{"BIGINT", "1709294400250", fraction},
			{"DECIMAL(20, 3)", "1709294400.25", fraction},
			{"DOUBLE PRECISION", "1709294400.25", fraction},
		}
		switch f.Kind {
		case testserver.Postgres:
			cases = append(cases, timeCase{"TIMESTAMPTZ", "'2024-03-01 07:00:00.25-05'", fraction})
		case testserver.SQLite:
			cases = append(cases, timeCase{"REAL", "julianday('2024-03-01 12:00:00.250')", fraction})
		default:
			cases = append(cases, timeCase{"TIMESTAMP(3)", "FROM_UNIXTIME(1709294400.25)", fraction}, timeCase{"BIGINT UNSIGNED", "1709294400", 0})
		}
		f.opts.TimeColumn, f.times.Zone = "made", shanghai
		for i, c := range cases {
			f.opts.Table = fmt.Sprint("t", i)
			f.Exec(fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY, sid BIGINT, made %s)", f.opts.Table, c.typeName),
				fmt.Sprintf("INSERT INTO %s VALUES (1, NULL, %s)", f.opts.Table, c.value))
			f.mustRun()
			if got := f.timeOf(f.Int("SELECT sid FROM " + f.opts.Table)); !got.Equal(base.Add(c.want)) {
				t.Errorf("%s %s gave %v", c.typeName, c.value, got)
			}
		}
		if spent := f.workersSpent(); spent != len(cases) {
			t.Errorf("%d tables share %d workers", len(cases), spent)
		}
	})
}

func TestBadTimes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.DB.SetMaxOpenConns(1)
		f.Exec(f.Pick("SELECT 1", "SET sql_mode = ''"),
			"CREATE TABLE t (id INT PRIMARY KEY, sid BIGINT, made "+f.Pick("TIMESTAMP", "DATETIME")+")",
			"INSERT INTO t (id, made) VALUES (1, '2024-03-01 12:00:00'), (2, NULL), (3, '2019-12-31 23:59:59'), (4, '2999-01-01 00:00:00'), (5, "+
				f.Pick("NULL", "'0000-00-00 00:00:00'")+")")
		f.opts.TimeColumn = "made"
		f.mustFail("no time (NULL, empty or zero): 2 rows (id=2, id=5)", "2020-01-01T00:00:00Z: 1 row (id=3)", "future, when read in zone UTC: 1 row (id=4)")
		if records, _ := f.times.Store.List(t.Context(), ""); len(records) > 0 || f.Int("SELECT COUNT(sid) FROM t") > 0 {
			t.Fatal("something was written")
		}

		f.times.Clamp = true
		start := time.Now().Truncate(time.Millisecond)
		f.mustRun()
		wantText(t, fmt.Sprint(f.notices), "(id=2, id=5)")
		for i, id := range f.Ints("SELECT sid FROM t ORDER BY id") {
			want, exact := map[int]time.Time{0: base, 2: f.times.Layout.Epoch()}[i]
			if got := f.timeOf(id); exact && !got.Equal(want) || !exact && (got.Before(start) || got.After(time.Now())) {
				t.Errorf("row %d shows %v", i+1, got)
			}
		}
	})
}

func TestManyRowsInOneInstant(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(4096+4100, "(n > 4096)")
	f.opts.TimeColumn, f.opts.Batch = "made", 1500
	f.mustRun()
	wantText(t, fmt.Sprint(f.notices), "up to 1ms later than their time go to 4 rows (id=8193,")
	ids := f.Ints("SELECT sid FROM t ORDER BY id")
	wantRising(t, ids, 4096+4100)
	if got := f.timeOf(ids[4095]); !got.Equal(base) {
		t.Errorf("the last row of an exactly full tick shows %v", got)
	}
}

func TestDeletedRowsIDsNeverComeBack(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.create(200, "0")
		f.opts.TimeColumn = "made"
		f.interrupt(1)
		issued := f.Ints("SELECT sid FROM t WHERE id = 70")
		f.Exec("DELETE FROM t WHERE id = 70")
		f.mustRun()
		issued = append(issued, f.Ints("SELECT sid FROM t")...)
		wantText(t, fmt.Sprint(f.notices), "wrote 70 IDs of worker 1023, and the column now has 69")

		f.Exec("DROP TABLE t")
		f.create(200, "0")
		f.mustRun()
		wantDistinct(t, append(issued, f.Ints("SELECT sid FROM t")...), 400)
	})
}

func TestARowDeletedDuringTheSurveyKeepsItsID(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(200, "0")
	f.opts.TimeColumn = "made"
	f.interrupt(1)
	deleted := f.Int("SELECT sid FROM t WHERE id = 70")
	f.afterPlan = func() { f.Exec("DELETE FROM t WHERE id = 70") }
	f.mustRun()
	wantDistinct(t, append(f.Ints("SELECT sid FROM t"), deleted), 200)
}

func TestTwoDatabasesNeverShareAWorker(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		other := newFixture(t, f.Kind)
		other.times.Store = f.times.Store
		for _, each := range []*fixture{f, other} {
			each.create(100, "0")
			each.opts.TimeColumn = "made"
			each.interrupt(1)
		}
		f.mustRun()
		other.mustRun()
		wantDistinct(t, append(f.Ints("SELECT sid FROM t"), other.Ints("SELECT sid FROM t")...), 200)
		if spent := f.workersSpent(); spent != 2 {
			t.Errorf("%d workers were spent", spent)
		}
	})
}

// A hookedStore calls onPut around every write of an account. An error from it ends the run as a kill would.
type hookedStore struct {
	store.Store
	onPut func(pending string) error
}

func (s hookedStore) Put(ctx context.Context, r store.Record) (int64, error) {
	pending, isAccount := r.Attrs[attrPending]
	if !isAccount {
		return s.Store.Put(ctx, r)
	}
	if err := s.onPut(pending); err != nil {
		return 0, err
	}
	version, err := s.Store.Put(ctx, r)
	return version, errors.Join(err, s.onPut(pending))
}

func TestDeathAroundEveryStoreWrite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.SQLite)
	f.create(1000, "n % 3")
	f.opts.TimeColumn = "made"
	memory := f.times.Store
	for _, point := range []int{2, 3, 4, 5, 6, 7, 8, 9, 1} {
		f.times.Store = hookedStore{memory, func(string) error {
			if point--; point == 0 {
				return errors.New("killed")
			}
			return nil
		}}
		f.mustFail("killed")
	}
	f.mustRun()
	wantRising(t, f.Ints("SELECT sid FROM t ORDER BY made, id"), 1000)
	if spent := f.workersSpent(); spent != 1 {
		t.Errorf("%d workers were spent", spent)
	}
}

func TestWritesBetweenReadAndUpdate(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.opts.TimeColumn = "made"
		memory := f.times.Store
		for i, keyType := range []string{"INT", "CHAR(2)"} {
			name := fmt.Sprint("t", i)
			f.Exec("CREATE TABLE "+name+" (id "+keyType+" PRIMARY KEY, sid BIGINT, made INT)",
				"INSERT INTO "+name+" (id, made) VALUES ('1', 1709294401), ('2', 1709294402), ('3', 1709294403), ('5', 1709294405)")
			writes := []string{"UPDATE " + name + " SET sid = 42 WHERE id = '2'", "DELETE FROM " + name + " WHERE id = '3'",
				"INSERT INTO " + name + " (id, made) VALUES ('4', 1709294404), ('0', 1709294400)"}
			f.opts.Table, f.times.Store = name, hookedStore{memory, func(pending string) error {
				if pending != "0" {
					f.Exec(writes...)
					writes = nil
				}
				return nil
			}}
			f.mustRun()
			var seconds []int
			for _, id := range f.Ints("SELECT sid FROM " + name + " WHERE sid <> 42 ORDER BY id") {
				seconds = append(seconds, f.timeOf(id).Second())
			}
			if !slices.Equal(seconds, []int{0, 1, 4, 5}) {
				t.Errorf("%s key: the rows show seconds %v", keyType, seconds)
			}
			f.Exec("INSERT INTO " + name + " (id, made) VALUES ('6', 1709294405)")
			f.mustRun()
		}
		if spent := f.workersSpent(); spent != 2 {
			t.Errorf("%d workers were spent", spent)
		}
	})
}
