package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

// catalogue returns every definition in the database, by the database's own means, one line or object each.
func catalogue(db testsql.Database) []string {
	switch db.Kind {
	case testserver.SQLite:
		return db.Column("SELECT name || ': ' || COALESCE(sql, '') FROM sqlite_schema WHERE tbl_name <> 'users_old_keys'", 0)
	case testserver.Postgres:
		return strings.Split(db.Dump("--schema-only", "--exclude-table=users_old_keys"), "\n")
	}
	return slices.Concat(strings.Split(db.Dump("--no-data", "--skip-comments", "--skip-triggers", "--ignore-table="+db.Name+".users_old_keys"), "\n"),
		db.Column(`SELECT CONCAT_WS(' ', trigger_name, action_timing, event_manipulation, event_object_table, action_order, definer, sql_mode,
			character_set_client, collation_connection, action_statement) FROM information_schema.triggers WHERE trigger_schema = DATABASE()`, 0))
}

// byDesign matches what a move is meant to change: the width of integers, with the casts that
// PostgreSQL then shows, and the source of new keys. The rest differs between any two dumps.
var byDesign = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\((\d+)\)::bigint`), "$1"},
	{regexp.MustCompile(`\b(integer\b|(small|medium|big)?int\b(\(\d+\))?)`), "int"},
	{regexp.MustCompile("^(  `id` int unsigned NOT NULL) AUTO_INCREMENT"), "$1"},
	{regexp.MustCompile(`^ALTER .* nextval\('public.users_id_seq'::regclass\);| DEFAULT public.generate_snowflake_id\(\)|^users_firn_key\b(?s:.*)`), ""},
	{regexp.MustCompile(` AUTO_INCREMENT=\d+|^\\(un)?restrict .*|^--( Name: .*)?$|,$`), ""},
}

func requireSameCatalogue(t *testing.T, before, after []string) {
	t.Helper()
	surplus := map[string]int{}
	for sign, lines := range map[int][]string{-1: before, 1: after} {
		for _, line := range lines {
			for _, change := range byDesign {
				line = change.pattern.ReplaceAllString(line, change.replacement)
			}
			surplus[line] += sign
		}
	}
	for line, count := range surplus {
		if count != 0 && line != "" {
			t.Errorf("%+d of: %s", count, line)
		}
	}
}

// A richSchema is testdata/schema, loaded.
type richSchema struct {
	testsql.Database
	*machine
	references [][2]string // table and column
}

func loadRichSchema(t *testing.T, db testsql.Database) richSchema {
	name := db.Pick(string(db.Kind), "mysql")
	schema, err := os.ReadFile("testdata/schema/" + name + ".sql")
	if err != nil {
		t.Fatal(err)
	}
	enforceForeignKeys(db)
	db.MustLoad(string(schema))
	return richSchema{db, newMachine(t), append(map[string][][2]string{
		"postgres": {{`"Odd schema"."a ""b"";` + "\n" + `-- c"`, "\"user's\nid\""}, {"visits", "user_id"}, {"shards", "user_id"}, {"totals", "user_id"}, {"cached", "user_id"}},
		"mysql":    {{"`a ``b``;\n-- c`", "`user's\nid`"}},
		"sqlite":   {{`"a ""b"";` + "\n" + `-- c"`, "\"user's\nid\""}},
	}[name], [][2]string{{"orders", "user_id"}, {"profiles", "user_id"}, {"avatars", "profile"}, {"notes", "user_id"}, {"buyers", "id"}}...)}
}

func (s richSchema) args(more ...string) []string {
	return append([]string{"backfill", "--db", s.URL, "--table", "users", "--reference", "notes.user_id"}, more...)
}

// requireWhole checks the rows after a move: each still refers to its user, whose key is at least lowest.
func (s richSchema) requireWhole(t *testing.T, lowest int64) {
	t.Helper()
	for _, r := range s.references {
		if got := s.Int(fmt.Sprintf("SELECT COUNT(*) FROM %s r JOIN users u ON u.id = r.%s AND u.name = r.owner WHERE u.id >= %d", r[0], r[1], lowest)); got != 20 {
			t.Errorf("%d rows of %s refer to their user", got, r[0])
		}
	}
	if got := s.Int("SELECT COUNT(*) FROM users u JOIN users b ON b.id = u.boss_id AND b.name = u.boss"); got != 19 {
		t.Errorf("%d users refer to their boss", got)
	}
	for _, table := range append(map[testserver.Kind][]string{testserver.Postgres: {"visits"}, testserver.MySQL: {"avatars"}}[s.Kind], "users", "orders") {
		if got := s.Int("SELECT COUNT(*) FROM " + table + " WHERE updated_at > '2022-01-01'"); got != 0 {
			t.Errorf("%d rows of %s were stamped as changed", got, table)
		}
	}

	insert := "INSERT INTO users (name) VALUES ('new')"
	if s.Kind == testserver.SQLite {
		if _, err := s.DB.Exec(insert); err == nil {
			t.Error("SQLite invented a key")
		}
		insert = "INSERT INTO users (id, name) VALUES (" + s.Must("next") + ", 'new')"
	}
	const ofNewUser = " SELECT name, id FROM users WHERE name = 'new' AND id > 4294967296"
	s.Exec(insert, "INSERT INTO orders (owner, user_id)"+ofNewUser, "INSERT INTO notes"+ofNewUser, "DELETE FROM users WHERE name = 'new'")
	if got := s.Int("SELECT (SELECT COUNT(*) FROM notes) - (SELECT COUNT(*) FROM orders)"); got != 1 {
		t.Errorf("a new user got no snowflake ID, or its order outlived it: %d", got)
	}
}

func TestSchemaWideningLosesNothing(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		s := loadRichSchema(t, db)
		loadFunctions(s.machine, db)
		before := catalogue(db)
		db.MustLoad(s.Must(s.args("--steps", "widen")...))
		requireSameCatalogue(t, before, catalogue(db))
		if highest := db.Int("SELECT MAX(id) FROM users"); highest != 20 {
			t.Errorf("the highest key became %d", highest)
		}
		s.requireWhole(t, 1)
	})
}

func TestSchemaSwapLosesNothing(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		s := loadRichSchema(t, db)
		loadFunctions(s.machine, db)
		before := catalogue(db)
		args := s.args("--column", "sid", "--triggers", db.Pick("skip", "fire"))

		if !db.IsMySQL() { // where users has no trigger
			for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
				requireContains(t, s.Run(s.args("--column", "sid", dryRun)...).String(), "exit 1", "--triggers skip")
			}
		}
		r := s.Run(append(args, "--dry-run")...)
		requireContains(t, r.Stderr, "orders (user_id)", "ON DELETE CASCADE", "avatars (profile)", "buyers", "stamp", "imports (user_id) has no foreign key", "an old key written")
		requireContains(t, r.Stderr, map[testserver.Kind][]string{
			testserver.Postgres: {"index public.one_open", "orders_user_id_check", "partitions of public.visits", "late_stamp", "policy own", "Publication feed", "named buyers", "name_of"},
			testserver.MySQL:    {"`once`", "`positive`", "`expression`", "partitions of " + db.Name + ".notes", "name_of"},
			testserver.MariaDB:  {"`once`", "`positive`", "partitions of " + db.Name + ".notes", "name_of"},
			testserver.SQLite:   {"index expression", "virtual table search keeps the old keys"},
		}[db.Kind]...)

		// Too early, the swap stops before it has changed anything.
		if db.Load(s.Must(append(args, "--steps", "swap")...)) == nil {
			t.Fatal("rows without an ID were swapped")
		}
		db.Exec("DROP TABLE IF EXISTS users_old_keys")
		requireSameCatalogue(t, before, catalogue(db))

		_, printed, _ := strings.Cut(s.Must(args...), "only its SQL.\n")
		db.MustLoad(printed)
		requireSameCatalogue(t, before, catalogue(db))
		if db.Load(printed) == nil {
			t.Error("the swap ran twice")
		}
		if r := s.Run(append(args, "--steps", "swap")...); r.Code != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, "a swap has been run") {
			t.Error(r)
		}
		if got := db.Int("SELECT COUNT(*) FROM users JOIN users_old_keys ON new_key = id WHERE id = sid"); got != 20 {
			t.Errorf("%d users have their new ID and a former key", got)
		}
		s.requireWhole(t, 1<<32)
	})
}
