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

// loadFunctions reports whether the database can have the SQL functions.
func loadFunctions(m *machine, db testsql.Database) bool {
	if db.Kind != testserver.SQLite {
		db.MustLoad(m.Must("sql", db.Pick("postgres", "mysql")))
	}
	return db.Kind != testserver.SQLite
}

func enforceForeignKeys(db testsql.Database) {
	if db.Kind == testserver.SQLite {
		db.DB.SetMaxOpenConns(1)
		db.Exec("PRAGMA foreign_keys = ON")
	}
}

func countingKey(db testsql.Database) string {
	if db.Kind == testserver.Postgres {
		return "INT GENERATED ALWAYS AS IDENTITY"
	}
	return db.Pick("INTEGER", "INT AUTO_INCREMENT")
}

func TestSchemaPageMigration(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		m := newMachine(t)
		enforceForeignKeys(db)
		hasFunctions := loadFunctions(m, db)
		db.Exec("CREATE TABLE users (id "+countingKey(db)+" PRIMARY KEY, name TEXT, created_at TIMESTAMP NULL)",
			"CREATE TABLE orders (id "+countingKey(db)+" PRIMARY KEY, buyer TEXT, user_id INT NOT NULL, FOREIGN KEY (user_id) REFERENCES users (id))",
			"INSERT INTO users (name, created_at) SELECT n, '2024-03-15 12:00:00' FROM "+testsql.Numbers(100),
			"INSERT INTO orders (buyer, user_id) SELECT name, id FROM users")

		orders := int64(100)
		for stage, block := range schemaBlocks(t, "Give old rows new IDs") {
			if block[0] == "sql" {
				db.MustLoad(block[1])
			}
			for line := range strings.Lines(block[1]) {
				command, _, isScript := strings.Cut(strings.Replace(line, `"$DB"`, db.URL, 1), " > ")
				switch args := strings.Fields(command)[1:]; {
				case isScript:
					db.MustLoad(m.Must(args...))
				case block[0] == "sh":
					requireContains(t, m.Run(args...).String(), "exit 0", "is full and unique", "orders (user_id)")
				}
			}
			if hasFunctions { // the application, unchanged, between the stages and after the last
				name := "'live" + string(rune('a'+stage)) + "'"
				db.Exec("INSERT INTO users (name, created_at) VALUES ("+name+", '2025-01-01 00:00:00')",
					"INSERT INTO orders (buyer, user_id) SELECT name, id FROM users WHERE name = "+name)
				orders++
			}
		}

		if got := db.Int("SELECT COUNT(*) FROM orders JOIN users ON users.id = user_id AND name = buyer WHERE users.id > 4294967296"); got != orders {
			t.Errorf("%d of %d orders refer to their buyer's snowflake ID", got, orders)
		}
		if got := db.Int("SELECT COUNT(*) FROM users JOIN users_old_keys ON new_key = id WHERE old_key <= 100"); got != 100 {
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
