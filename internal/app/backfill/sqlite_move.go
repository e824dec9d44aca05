package backfill

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// sqliteTrigger finds the event, the list of columns and the body in a CREATE TRIGGER that has no comments.
var sqliteTrigger = regexp.MustCompile(`(?is)^CREATE\s+TRIGGER\s*(?:` + anyName + `|\.)*?\s*(?:\b(?:BEFORE|AFTER)\s+)?\b(INSERT|DELETE|UPDATE)\b(?:\s+OF\b(.*?))?\s*\bON\b(.*)`)

func (s *sqlite) updateTriggers(ctx context.Context, table relation) (triggers []trigger, _ error) {
	var name, definition string
	// They are made again in this order, which decides the order of firing.
	err := s.each(ctx, "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE ORDER BY rowid",
		[]any{table.name}, []any{&name, &definition}, func() {
			t := trigger{name: name, table: table.name, off: "DROP TRIGGER " + quote(`"`, name), on: definition}
			if match := sqliteTrigger.FindStringSubmatch(withoutProse(definition)); match != nil {
				if !strings.EqualFold(match[1], "UPDATE") {
					return
				}
				t.code = match[3]
				for _, column := range regexp.MustCompile(anyName+"+").FindAllString(match[2], -1) {
					t.columns = append(t.columns, unquote(strings.Trim(column, "[]")))
				}
			}
			triggers = append(triggers, t)
		})
	return triggers, err
}

func (s *sqlite) foreignKeys(ctx context.Context) (all []foreignKey, err error) {
	var fk foreignKey
	var from, to place
	var first bool
	// A foreign key has its parent's names as they were typed, or none for the primary key.
	err = s.each(ctx, `SELECT f.seq = 0, child.name, f."from", parent.name, c.name, 'ON DELETE ' || on_delete || ' ON UPDATE ' || on_update
		FROM sqlite_schema child, pragma_foreign_key_list(child.name) f, sqlite_schema parent, pragma_table_xinfo(parent.name) c
		WHERE child.type = 'table' AND parent.type = 'table' AND parent.name = f."table" COLLATE NOCASE
			AND (c.name = f."to" COLLATE NOCASE OR f."to" IS NULL AND c.pk = f.seq + 1) ORDER BY 2, f.id, f.seq`,
		nil, []any{&first, &from.name, &from.column, &to.name, &to.column, &fk.actions}, func() { all = addPair(all, fk, first, from, to) })
	return all, err
}

func (s *sqlite) idColumns(ctx context.Context, _ string) ([]place, error) {
	return s.places(ctx, `SELECT '', s.name, c.name FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.type = 'table' AND s.rootpage > 0 AND c.name LIKE '%id' ORDER BY 2, 3`)
}

// planMove rebuilds no table, since every SQLite integer has 64 bits.
func (s *sqlite) planMove(ctx context.Context, m *Move) error {
	var kind, name, table, definition string
	err := s.each(ctx, "SELECT type, name, tbl_name, COALESCE(sql, '') FROM sqlite_schema ORDER BY 1, 2", nil, []any{&kind, &name, &table, &definition}, func() {
		onMoved := slices.ContainsFunc(m.tables(), func(t relation) bool { return strings.EqualFold(t.name, table) })
		switch {
		case onMoved && kind == "table":
			m.found("definition of table "+name, definition)
		case onMoved:
			m.found(kind+" "+name+" on "+table, definition)
		case !m.isNamedIn(definition):
		case kind == "view" || kind == "trigger":
			m.found(kind+" "+name, definition)
		case m.swaps() && strings.HasPrefix(definition, "CREATE VIRTUAL"):
			m.found("virtual table "+name, "")
			m.manual("The virtual table %s keeps the old keys. Rebuild it afterwards; for full-text search, INSERT INTO %s(%[2]s) VALUES ('rebuild').", name, m.quote(name))
		}
	})
	if err != nil {
		return err
	}
	var triggers []trigger
	var updates []string
	for _, table := range m.tables() {
		more, triggersErr := s.updateTriggers(ctx, table)
		if err := errors.Join(triggersErr, s.refuseFloats(ctx, m, table)); err != nil {
			return err
		}
		// A rollback takes the table of old keys with it, so a client that goes on after an error changes no key.
		triggers, updates = append(triggers, more...), append(updates, m.replaceKeys("UPDATE OR ROLLBACK", table))
	}
	m.manual("Afterwards every INSERT must set %s.", m.key)

	m.step("One transaction: if a statement fails, nothing has changed. Run it with sqlite3 -bail.", "PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE")
	m.step("Given no key, SQLite would invent the next integer, which may be another row's future ID.",
		fmt.Sprintf("CREATE TRIGGER IF NOT EXISTS %s BEFORE INSERT ON %s WHEN COALESCE(NEW.%s, -1) = -1\nBEGIN SELECT RAISE(ABORT, 'the key needs a snowflake ID'); END",
			m.quote(m.ownName(newKeySuffix)), m.quote(m.key.name), m.quote(m.key.column)))
	m.keepOldKeys("INSERT OR ROLLBACK")
	if m.swaps() {
		off, on := switches(triggers)
		m.step("A new key is no change to a row, so triggers pause.", off...)
		m.step("The new keys.", updates...)
		m.step("The triggers come back as they were.", on...)
	}
	m.step("Done.", "COMMIT", "PRAGMA foreign_keys = ON")
	return nil
}

func (s *sqlite) refuseFloats(ctx context.Context, m *Move, table relation) error {
	floats, err := s.texts(ctx, `SELECT name FROM pragma_table_info(?)
		WHERE type NOT LIKE '%INT%' AND (type LIKE '%REAL%' OR type LIKE '%FLOA%' OR type LIKE '%DOUBLE%')`, table.name)
	for _, name := range floats {
		if at := (place{table, name}); m.moves(at) {
			m.blocked("%s is a floating-point column, which would round IDs. Make it an INTEGER.", at)
		}
	}
	return err
}
