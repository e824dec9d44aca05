package sqlfunc

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/snowflake"
)

// checkFill wants n different IDs of our worker, with times from while the statement ran.
func checkFill(t *testing.T, s site, n int) (first, last time.Time) {
	t.Helper()
	start := time.Now()
	ids := s.fill(n)
	end := time.Now()
	if len(ids) != n {
		t.Fatalf("%d different IDs in %d rows", len(ids), n)
	}
	for _, id := range ids {
		p := s.layout.Decode(uint64(id))
		if p.Worker != testWorker || p.Time.Before(start.Add(-s.layout.Tick())) || p.Time.After(end) {
			t.Fatalf("ID %d is %+v, issued from %v to %v", id, p, start, end)
		}
	}
	return s.layout.Decode(uint64(ids[0])).Time, s.layout.Decode(uint64(ids[n-1])).Time
}

func TestOneUpdateOf100000Rows(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		first, last := checkFill(t, install(t, server, "default"), 100_000)
		// With a clock that stood still, the IDs would be packed into 25 ticks.
		if span := last.Sub(first); span < 50*time.Millisecond {
			t.Errorf("the IDs span only %v", span)
		}
	})
}

func TestFullTicksWait(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		checkFill(t, install(t, server, "time:40,rack:3,sequence:2,machine:3,epoch=2020-01-01,tick=10ms"), 200)
	})
}

func TestLayouts(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		for _, spec := range []string{"default", "js", "seconds", "sonyflake", "discord"} {
			s := install(t, server, spec)
			checkFill(t, s, 50)
			s.DB.SetMaxOpenConns(1)
			s.Exec(s.Pick("SET TIME ZONE 'Asia/Kathmandu'", "SET time_zone = '+05:45'"))
			if at := s.layout.Decode(next(t, s.DB)).Time; time.Since(at).Abs() > 5*time.Minute {
				t.Errorf("%s: in another time zone the ID shows %v", spec, at)
			}

			literal := func(at time.Time) string {
				return at.Format(s.Pick("'2006-01-02 15:04:05.000000Z'", "'2006-01-02 15:04:05.000000'"))
			}
			moment := time.Date(2024, 2, 29, 23, 59, 58, 765_999_000, time.UTC)
			for _, at := range []time.Time{s.layout.Epoch(), moment, s.layout.End().Add(-time.Microsecond)} {
				lo, hi, err := s.layout.Bounds(at, at)
				if err != nil {
					t.Fatal(err)
				}
				if got := s.Int("SELECT LOWEST_SNOWFLAKE_ID(" + literal(at) + ")"); got != int64(lo) {
					t.Errorf("%s: the lowest ID of %v is %d, want %d", spec, at, got, lo)
				}
				want := s.layout.Decode(uint64(hi)).Time
				if s.Int(fmt.Sprintf("SELECT CASE WHEN SNOWFLAKE_TIME(%d) = %s THEN 1 ELSE 0 END", hi, literal(want))) != 1 {
					t.Errorf("%s: the time of %d is not %v", spec, hi, want)
				}
			}
			_, highest, _ := s.layout.Bounds(moment, s.layout.End())
			if got := s.Int("SELECT LOWEST_SNOWFLAKE_ID('9000-01-01')"); uint64(got) != min(uint64(highest)+1, math.MaxInt64) {
				t.Errorf("%s: past the end the lowest ID is %d", spec, got)
			}
			if got := s.Int("SELECT LOWEST_SNOWFLAKE_ID('1960-01-01') + COALESCE(LOWEST_SNOWFLAKE_ID(SNOWFLAKE_TIME(NULL)), 7)"); got != 7 {
				t.Errorf("%s: want 0 before the epoch and NULL for NULL", spec)
			}
		}
	})
}

func TestQuietTicksShardEvenly(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		tx, buckets := s.Begin(), map[uint64]int{}
		for range 200 {
			buckets[next(t, tx)%4]++
			time.Sleep(time.Millisecond) // into another tick
		}
		for bucket := range uint64(4) {
			if buckets[bucket] < 15 {
				t.Errorf("id %% 4 falls as %v", buckets)
			}
		}
	})
}

func TestConcurrentSessions(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "js")
		var seen sync.Map
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for round := range 20 {
					tx := s.Begin()
					for range 20 {
						id, err := tryNext(tx)
						if _, repeated := seen.LoadOrStore(id, true); err != nil || repeated {
							t.Errorf("ID %d: repeated %v, error %v", id, repeated, err)
							return
						}
					}
					if err := []func() error{tx.Commit, tx.Rollback}[round%2](); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
	})
}

// One goroutine drives all the sessions, so any wait for a lock would end in an error.
func TestOpenTransactionsDoNotBlockEachOther(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		var open []*sql.Tx
		for _, level := range []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
			tx, err := s.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := tx.Exec(s.Pick("SET lock_timeout = '5s'", "SET innodb_lock_wait_timeout = 5")); err != nil {
				t.Fatal(err)
			}
			open = append(open, tx)
		}
		var last uint64
		for i := range 300 {
			last = nextAbove(t, open[i%len(open)], last, "in turn")
		}
		for _, tx := range open {
			if err := tx.Commit(); err != nil {
				t.Error(err)
			}
		}
	})
}

// The clock stands still or runs backwards throughout, so only the counter keeps IDs apart.
func TestRollbacksAndReloadsUnderABadClock(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "time:41,worker:5,sequence:3,epoch=2020-01-01")
		s.stopClock(time.Now().Add(time.Hour))
		tx := s.Begin()
		last := next(t, tx)
		if err := tx.Rollback(); err != nil {
			t.Fatal(err)
		}
		last = nextAbove(t, s.DB, last, "after a rollback")

		s.MustLoad(s.script) // which also sets the clock back an hour
		for range 30 {
			last = nextAbove(t, s.DB, last, "after a reload")
		}
		other, _ := newScript(t, s.Kind, s.layout.Spec(), testWorker+1)
		s.MustLoad(other)
		if worker := s.layout.Decode(next(t, s.DB)).Worker; worker != testWorker+1 {
			t.Errorf("the new script issues from worker %d", worker)
		}
		s.MustLoad(s.script)
		nextAbove(t, s.DB, last, "back on the first script")
	})
}

func TestEndsOfTheLayout(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "time:41,sequence:2,worker:20,epoch=2020-01-01")
		s.stopClock(s.layout.Epoch().Add(-time.Microsecond))
		_, err := tryNext(s.DB)
		wantError(t, err, "before the epoch")
		s.stopClock(s.layout.End())
		_, err = tryNext(s.DB)
		wantError(t, err, "the layout ended on 2089-09-06")

		lastTick := s.layout.End().Add(-time.Millisecond)
		s.stopClock(lastTick)
		for sequence := range int64(4) {
			want := snowflake.Parts{Time: lastTick, Worker: testWorker, Sequence: sequence}
			if got := s.layout.Decode(next(t, s.DB)); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
		_, err = tryNext(s.DB)
		wantError(t, err, "out of IDs")
	})
}

func TestLoadsThatAreRefused(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		other, _ := newScript(t, s.Kind, "js", testWorker)
		wantError(t, s.Load(other), "another layout")
		if at := s.layout.Decode(next(t, s.DB)).Time; time.Since(at).Abs() > 5*time.Minute {
			t.Errorf("after the refusal an ID shows %v", at)
		}

		second := testsql.New(t, server)
		if s.Kind == testserver.Postgres {
			wantError(t, s.Load(`CREATE SCHEMA "Other"; SET search_path = "Other";`+s.script), "already loaded in schema public")
			second.MustLoad(`CREATE SCHEMA "Odd one"; SET search_path = "Odd one";` + other)
			second.Int(`SELECT "Odd one".generate_snowflake_id()`)
		} else {
			wantError(t, second.Load(s.script), "already loaded in another database")
		}
	})
}

func TestUserWithOnlyExecute(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		user := "app_" + s.Name
		dsn := strings.Replace(s.DSN, s.Pick("postgres@", "root@"), user+"@", 1)
		if s.Kind == testserver.Postgres {
			s.Exec("CREATE USER " + user)
		} else {
			s.Exec("CREATE USER "+user+"@'127.0.0.1'", "GRANT EXECUTE ON "+s.Name+".* TO "+user+"@'127.0.0.1'")
		}
		db, err := sql.Open(s.Driver, dsn)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		nextAbove(t, db, next(t, s.DB), "as the user")
		_, err = db.Exec("SELECT * FROM firn_slots")
		wantError(t, err, "denied")
	})
}

func TestCallersLastInsertIDStays(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		s.DB.SetMaxOpenConns(1)
		s.Exec("CREATE TABLE t (id SERIAL, snowflake_id BIGINT)", "INSERT INTO t (snowflake_id) VALUES (GENERATE_SNOWFLAKE_ID())")
		next(t, s.DB)
		if got := s.Int(s.Pick("SELECT lastval()", "SELECT LAST_INSERT_ID()")); got != 1 {
			t.Errorf("the last inserted key reads %d", got)
		}
	})
}

// At stricter levels InnoDB may keep a gap lock here, as the manual says.
func TestPartialRollbackBlocksNobodyAtReadCommitted(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testserver.Server) {
		s := install(t, server, "default")
		tx, err := s.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := tx.Exec("SAVEPOINT s"); err != nil {
			t.Fatal(err)
		}
		last := next(t, tx)
		if _, err := tx.Exec("ROLLBACK TO SAVEPOINT s"); err != nil {
			t.Fatal(err)
		}
		nextAbove(t, tx, nextAbove(t, s.DB, last, "in another session"), "after the partial rollback")
	})
}
