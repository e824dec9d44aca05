package backfill

import (
	"fmt"
	"strings"
)

// AdviceOnKeySwap says what is left to do before the column can be the table's key.
func (j *Job) AdviceOnKeySwap() string {
	target := j.target.quoted
	oldKey := j.eachKey(", ", func(_ int, c *column) string { return c.quoted })
	referrers := "No foreign key is declared on it; look for references that only the application knows."
	if len(j.referrers) > 0 {
		referrers = "Give each of these a new column, copy the IDs into it by a join, and move its foreign key:\n       " +
			strings.Join(j.referrers, "\n       ")
	}
	index := fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s);", quote(`"`, j.target.name+"_"+digest(j.name)[:6]), j.name, target)
	swap := "SQLite cannot change a primary key: copy the rows into a new table, or keep both columns."
	switch j.Kind {
	case "postgres":
		index = fmt.Sprintf("CREATE UNIQUE INDEX CONCURRENTLY ON %s (%s);", j.name, target)
		swap = "Set the column NOT NULL, and make that index the primary key in place of the old one."
	case "mysql":
		index = fmt.Sprintf("ALTER TABLE %s ADD UNIQUE (%s);", j.name, target)
		swap = "In one ALTER TABLE, make the column NOT NULL and the primary key, and keep the old key as a unique one."
	}
	return fmt.Sprintf(`Remaining steps (docs/schema.md has the SQL); nothing was dropped:
  1. New writes: make every INSERT set %s, then run this command once more.
  2. Unless the column has one, add a unique index:
       %s
  3. Foreign keys that refer to the old key (%s). %s
  4. The key swap. %s
`, target, index, oldKey, referrers, swap)
}
