package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

var schemaBlockPattern = regexp.MustCompile("(?s)```(sql|sh)\n(.*?)```")

// schemaBlocks returns the language and the text of each code block under a heading of docs/schema.md.
func schemaBlocks(t *testing.T, heading string) (blocks [][2]string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/schema.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	for _, match := range schemaBlockPattern.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, [2]string{match[1], match[2]})
	}
	if len(blocks) == 0 {
		t.Fatalf("no code under %q", heading)
	}
	return blocks
}

func TestSchemaPageMigration(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		m := newMachine(t)
		heading, key, run := "MySQL and MariaDB", "INT AUTO_INCREMENT", db.MustLoad
		switch db.Kind {
		case testserver.Postgres:
			heading, key = "PostgreSQL", "SERIAL"
		case testserver.SQLite:
			heading, key, run = "SQLite", "INTEGER", func(script string) { db.Exec(script) }
			db.DB.SetMaxOpenConns(1)
		}
		hasFunctions := db.Kind != testserver.SQLite
		if hasFunctions {
			run(m.Must("sql", db.Pick("postgres", "mysql")))
		}
		db.Exec("CREATE TABLE users (id "+key+" PRIMARY KEY, name TEXT, created_at TIMESTAMP NULL)",
			"CREATE TABLE orders (id "+key+" PRIMARY KEY, buyer TEXT, user_id INT NOT NULL, CONSTRAINT orders_user_id_fkey FOREIGN KEY (user_id) REFERENCES users (id))",
			"INSERT INTO users (name, created_at) SELECT n, '2024-03-15 12:00:00' FROM "+testsql.Numbers(100),
			"INSERT INTO orders (buyer, user_id) SELECT name, id FROM users")

		orders := int64(100)
		for stage, block := range schemaBlocks(t, heading) {
			if block[0] == "sh" {
				args := strings.Fields(strings.Replace(block[1], `"$DB"`, db.URL, 1))
				requireContains(t, m.Must(args[1:]...), "is full and unique", "orders (user_id)")
			} else {
				run(block[1])
			}
			if hasFunctions { // the application, unchanged, between the stages and after the last
				name := "'live" + string(rune('a'+stage)) + "'"
				db.Exec("INSERT INTO users (name) VALUES ("+name+")", "INSERT INTO orders (buyer, user_id) SELECT name, id FROM users WHERE name = "+name)
				orders++
			}
		}

		if got := db.Int("SELECT COUNT(*) FROM orders JOIN users ON users.id = user_id AND name = buyer WHERE users.id > 4294967296"); got != orders {
			t.Errorf("%d of %d orders refer to their buyer's snowflake ID", got, orders)
		}
		if got := db.Int("SELECT COUNT(*) FROM users WHERE old_id <= 100"); got != 100 {
			t.Errorf("%d former keys are left", got)
		}
		for _, refused := range []string{"INSERT INTO orders (user_id) VALUES (1)", "INSERT INTO users (id) SELECT MAX(user_id) FROM orders"} {
			if _, err := db.DB.Exec(refused); err == nil {
				t.Errorf("no key stopped %s", refused)
			}
		}
		if hasFunctions {
			if got := len(db.Ints(schemaBlocks(t, "Time ranges on the key")[0][1])); got != 100 {
				t.Errorf("the time range has %d users", got)
			}
		}
	})
}
