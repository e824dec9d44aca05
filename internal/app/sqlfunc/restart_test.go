package sqlfunc

import (
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
)

func TestOnAServerOfItsOwn(t *testing.T) {
	t.Parallel()
	binlog := []string{"--log-bin=binlog", "--server-id=1"}
	for kind, settings := range map[testserver.Kind][]string{
		testserver.Postgres: nil,
		testserver.MariaDB:  binlog,
		testserver.MySQL:    append(binlog, "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--sql-require-primary-key=ON"),
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := testserver.Start(t, kind, settings...)
			if kind != testserver.Postgres {
				t.Run("binary log", func(t *testing.T) { testBinaryLog(t, install(t, server, "default")) })
			}
			t.Run("kill and clock back", func(t *testing.T) { testKill(t, server) })
			if kind != testserver.Postgres {
				t.Run("rollback with checks off", func(t *testing.T) { testRollbackWithChecksOff(t, server) })
			}
		})
	}
}

func testKill(t *testing.T, server *testserver.Server) {
	s := install(t, server, "default")
	s.DB.SetMaxIdleConns(0) // none would outlive the server
	s.setClock(time.Now().Add(time.Hour))
	tx := s.Begin()
	last := next(t, tx)
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
	for range 50 {
		last = nextAbove(t, s.DB, last, "before the kill") // a bare SELECT, which writes no row of the caller's
	}
	server.Restart(t)
	s.setClock(time.Now().Add(-time.Hour))
	nextAbove(t, s.DB, last, "after the kill")
}

// Dumps and import tools switch these checks off.
func testRollbackWithChecksOff(t *testing.T, server *testserver.Server) {
	s := install(t, server, "default")
	s.DB.SetMaxIdleConns(0)
	s.setClock(time.Now().Add(time.Hour))
	last := next(t, s.DB)
	if s.Kind == testserver.MariaDB {
		s.Exec("SET GLOBAL innodb_max_purge_lag_wait = 0") // returns once deleted rows are really gone
	}
	tx := s.Begin()
	if _, err := tx.Exec("SET unique_checks = 0, foreign_key_checks = 0"); err != nil {
		t.Fatal(err)
	}
	last = nextAbove(t, tx, last, "with checks off")
	last = nextAbove(t, s.DB, last, "in another session meanwhile")
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
	s.Exec("CREATE TABLE flushes_the_log (id INT PRIMARY KEY)")
	server.Restart(t)
	s.setClock(time.Now().Add(-time.Hour))
	nextAbove(t, s.DB, last, "after the restart")
}

func testBinaryLog(t *testing.T, s site) {
	if s.Int("SELECT @@log_bin AND NOT @@log_bin_trust_function_creators") != 1 {
		t.Fatal("the server should log, and trust no function")
	}
	s.DB.SetMaxOpenConns(1)
	s.Exec("SET binlog_format = 'MIXED'", "FLUSH BINARY LOGS")
	checkFill(t, s, 10)
	logs := s.Column("SHOW BINARY LOGS", 0)
	events := strings.Join(s.Column("SHOW BINLOG EVENTS IN '"+logs[len(logs)-1]+"'", 5), "\n")
	if strings.Contains(events, "GENERATE_SNOWFLAKE_ID") || !strings.Contains(events, s.Name+".firn_slots") {
		t.Errorf("replicas should get rows, the counter's too, and not the call:\n%s", events)
	}

	s.Exec("SET binlog_format = 'STATEMENT'")
	_, err := tryNext(s.DB)
	wantError(t, err, "set binlog_format to ROW or MIXED")
}
