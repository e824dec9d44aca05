package backfill

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

func TestWhichTriggersMayChangeRows(t *testing.T) {
	for code, want := range map[string]bool{
		"":                           true,
		"SET NEW.updated_at = NOW()": true,
		"SET @a = 1, `new`.`v` = 2":  true,
		"SET NEW.sid = 1, NEW.v = 2": true,
		"BEGIN copy := NEW; copy.v := 1; RETURN copy; END":                  true,
		"BEGIN NEW.meta['at'] := 1; RETURN NEW; END":                        true,
		"BEGIN PERFORM NEW.\"user's\"; NEW.v := 'x'; RETURN NEW; END":       true,
		"BEGIN PERFORM pg_notify('t', 'x'); RETURN COALESCE(NEW, OLD); END": false,
		"SET :NEW.v := 1":              true,
		"CALL touch(NEW.updated_at)":   true,
		"BEGIN RETURN stamp(NEW); END": true,
		"BEGIN -- it's stamped\n NEW.\"updatedAt\" := now(); RETURN NEW; END":                       true,
		"BEGIN IF NEW IS DISTINCT FROM OLD THEN new.v = old.v + 1; END IF; RETURN NEW; END":         true,
		"BEGIN NEW := NEW #= hstore(TG_ARGV[0], now()::text); RETURN NEW; END":                      true,
		"BEGIN SELECT now() INTO NEW.updated_at; RETURN NEW; END":                                   true,
		"BEGIN UPDATE teams SET updated_at = now() WHERE id = NEW.team; RETURN NULL; END":           true,
		"BEGIN INSERT INTO log VALUES ('UPDATE t SET x', NEW.id); RETURN NEW; END":                  false,
		"BEGIN IF NEW.a = 1 AND NEW.b = 2 THEN RAISE 'no'; END IF; /* NEW.a = 2 */ RETURN NEW; END": false,
		"BEGIN NEW.sid := COALESCE(NEW.sid, generate_snowflake_id()); RETURN NEW; END":              false,
	} {
		if got := (trigger{code: code}).mayChangeRows("sid"); got != want {
			t.Errorf("got %v for %s", got, code)
		}
	}
}

// createStamped makes a table whose trigger sets made to 0. On PostgreSQL, only one partition has it.
func (f *fixture) createStamped() {
	switch f.Kind {
	case testserver.Postgres:
		f.Exec("CREATE TABLE t (id INT PRIMARY KEY, made BIGINT, sid BIGINT) PARTITION BY RANGE (id)",
			"CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (50)", "CREATE TABLE late PARTITION OF t DEFAULT",
			"INSERT INTO t SELECT n, 1709294400 FROM generate_series(1, 100) n",
			"CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.made = 0; RETURN NEW; END'",
			"CREATE TRIGGER stamp BEFORE UPDATE ON late FOR EACH ROW EXECUTE FUNCTION stamp()",
			"CREATE TRIGGER unfired AFTER UPDATE OF made ON t FOR EACH ROW EXECUTE FUNCTION stamp()",
			"CREATE TRIGGER unfired_by_updates AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION stamp()",
			"CREATE CONSTRAINT TRIGGER deferred AFTER UPDATE ON late INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stamp()")
	case testserver.SQLite:
		f.create(100, "0")
		f.Exec("CREATE TRIGGER stamp AFTER UPDATE ON t BEGIN UPDATE t SET made = 0 WHERE id = NEW.id; END",
			"CREATE TRIGGER unfired AFTER UPDATE OF id, [made] ON t BEGIN UPDATE t SET made = 0 WHERE 0; END")
	default:
		f.create(100, "0")
		f.Exec("CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW SET NEW.made = 0")
	}
}

func TestATriggerThatStampsRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		f.createStamped()
		want := func(filled, stamped int64) {
			t.Helper()
			if got := f.Ints("SELECT COUNT(sid) FROM t UNION ALL SELECT COUNT(*) FROM t WHERE made = 0"); got[0] != filled || got[1] != stamped {
				t.Fatalf("%d rows are filled and %d stamped; want %d and %d", got[0], got[1], filled, stamped)
			}
		}
		f.mustFail(`"stamp"`, "--triggers fire")
		want(0, 0)
		if notices := fmt.Sprint(f.notices); strings.Contains(notices, "unfired") {
			t.Errorf("a trigger on other columns is named: %s", notices)
		}

		f.opts.Triggers = SkipTriggers
		if f.IsMySQL() {
			f.mustFail("cannot switch a trigger off")
			f.Exec("DROP TRIGGER stamp", "CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW IF NEW.sid <=> OLD.sid THEN SET NEW.made = 0; END IF")
			f.opts.Triggers = FireTriggers
		}
		writes := []string{"UPDATE t SET sid = sid WHERE id = 60"}
		f.opts.Progress = func(int64) { f.Exec(writes...) }
		f.mustRun()
		want(100, 1)

		if !f.IsMySQL() {
			f.opts.Triggers, writes = FireTriggers, nil
			f.Exec("INSERT INTO t (id, made) VALUES (101, 1)")
			f.mustRun()
			want(101, 2)
		}
	})
}

func TestTriggersUnderAnOrdinaryAccount(t *testing.T) {
	eachDatabase(t, func(t *testing.T, f *fixture) {
		if f.Kind == testserver.SQLite {
			t.Skip("SQLite has no accounts")
		}
		f.createStamped()
		name := "filler_" + f.Name
		user := name + f.Pick("", "@'127.0.0.1'")
		f.Exec("CREATE USER "+user, "GRANT SELECT, UPDATE ON t TO "+user)
		f.URL = strings.Replace(f.URL, f.Pick("postgres@", "root@"), name+"@", 1)
		if f.IsMySQL() {
			_, _ = f.run(t.Context()) // MariaDB may show the trigger all the same
			wantText(t, fmt.Sprint(f.notices), "lacks the TRIGGER privilege")
		} else {
			f.opts.Triggers = SkipTriggers
			f.mustFail("only the owner")
			f.Exec("ALTER TABLE t OWNER TO "+user, "ALTER TABLE early OWNER TO "+user, "ALTER TABLE late OWNER TO "+user)
			f.opts.Progress = func(int64) { f.Exec("UPDATE t SET sid = sid WHERE id = 60") }
			f.mustRun()
			wantText(t, fmt.Sprint(f.notices), "Writers will wait")
			if stamped := f.Ints("SELECT id FROM t WHERE made = 0"); fmt.Sprint(stamped) != "[60]" {
				t.Errorf("rows %v were stamped", stamped)
			}
		}
	})
}
