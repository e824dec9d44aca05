package backfill

import "fmt"

// Advice says what is left to do once the column is full.
func (j *Job) Advice(m *Move) string {
	index := fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s);", quote(`"`, j.target.name+"_"+digest(j.name)[:6]), j.name, j.target.quoted)
	kind := "a unique index"
	switch {
	case j.partitioned:
		kind = "an index, which on a partitioned table cannot be unique"
		if index = fmt.Sprintf("ALTER TABLE %s ADD INDEX (%s);", j.name, j.target.quoted); j.Kind == "postgres" {
			kind += " and keeps writers waiting"
			index = fmt.Sprintf("CREATE INDEX ON %s (%s);", j.name, j.target.quoted)
		}
	case j.Kind == "postgres":
		index = fmt.Sprintf("CREATE UNIQUE INDEX CONCURRENTLY ON %s (%s);", j.name, j.target.quoted)
	case j.Kind == "mysql":
		index = fmt.Sprintf("ALTER TABLE %s ADD UNIQUE (%s);", j.name, j.target.quoted)
	}
	script, _ := m.Script()
	return fmt.Sprintf(`Remaining steps (docs/schema.md explains them); nothing was dropped.
To keep both columns:
  1. New writes: make every INSERT set %s, then run this command once more.
  2. Unless the column has one, add %s:
       %s
To make these IDs the key, stop the writers, run this command once more, and run the key swap.
Foreign keys follow it. Add --steps swap to print only its SQL.

%s`, j.target.quoted, kind, index, script)
}
