package backfill

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mysqlScriptSettings refuse to cut a value short, but keep zero dates and a key of 0.
const mysqlScriptSettings = "SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'"

var (
	// A line of SHOW CREATE TABLE, which may have a line break inside a name.
	mysqlLine        = regexp.MustCompile("(?:`[^`]*`|'(?:[^'\\\\]|\\\\.)*'|[^\n])+")
	mysqlIntegerType = regexp.MustCompile(`^(tiny|small|medium|big)?int(\(\d+\))?`)
	mysqlCounter     = regexp.MustCompile(`^([^']*?) (AUTO_INCREMENT|DEFAULT nextval\([^)]*\))`)
	mysqlStamp       = regexp.MustCompile(`(?i)^(timestamp|datetime)\b.*? ON UPDATE current_timestamp`)
	mysqlIndexLine   = regexp.MustCompile("(?s)^KEY ((?:`[^`]*`)+) \\((.*)\\)$")
	mysqlColumnLine  = regexp.MustCompile("(?s)^((?:`[^`]*`)+) (.*)")
)

func (m *mysql) foreignKeys(ctx context.Context) (all []foreignKey, err error) {
	var fk foreignKey
	var from, to place
	var first bool
	err = m.each(ctx, `SELECT constraint_name, ordinal_position = 1, table_schema, table_name, column_name,
			referenced_table_schema, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL
		ORDER BY CAST(table_schema AS BINARY), CAST(table_name AS BINARY), constraint_name, ordinal_position`,
		nil, []any{&fk.name, &first, &from.schema, &from.name, &from.column, &to.schema, &to.name, &to.column},
		func() { all = addPair(all, fk, first, from, to) })
	if err != nil {
		return nil, err
	}
	// MariaDB would take minutes to join the two views.
	actions := map[place]string{}
	err = m.each(ctx, `SELECT constraint_schema, table_name, constraint_name, CONCAT('ON DELETE ', delete_rule, ' ON UPDATE ', update_rule)
		FROM information_schema.referential_constraints`, nil, []any{&from.schema, &from.name, &from.column, &fk.actions}, func() { actions[from] = fk.actions })
	for i, fk := range all {
		all[i].actions = actions[place{fk.from[0].relation, fk.name}]
	}
	return all, err
}

func (m *mysql) idColumns(ctx context.Context, schema string) ([]place, error) {
	return m.places(ctx, `SELECT table_schema, table_name, column_name FROM information_schema.columns WHERE table_schema = ? AND LOWER(column_name) LIKE '%id'
		AND table_name NOT IN (SELECT table_name FROM information_schema.views WHERE table_schema = ?) ORDER BY 2, 3`, schema, schema)
}

// mysqlChanges are the statements for the moved tables, by stage.
type mysqlChanges struct{ dropKeys, widen, addKeys, updates []string }

func (m *mysql) planMove(ctx context.Context, move *Move) error {
	if err := m.exec(ctx, "SET sql_mode = '', sql_quote_show_create = 1"); err != nil {
		return err
	}
	var changes mysqlChanges
	var triggers []trigger
	for _, table := range move.tables() {
		definition, err := m.show(ctx, "TABLE", table, 1)
		more, triggersErr := m.updateTriggers(ctx, table)
		if err := errors.Join(err, triggersErr); err != nil {
			return err
		}
		changes.add(move, table, definition)
		triggers = append(triggers, more...)
	}
	newKeys, err := m.newKeys(ctx, move)
	if err := errors.Join(err, m.findCode(ctx, move)); err != nil {
		return err
	}
	if move.swaps() && (m.hidesTriggers(ctx) || slices.ContainsFunc(triggers, func(t trigger) bool { return t.code == "" })) {
		move.blocked("This account lacks the TRIGGER privilege, so it cannot see what the swap would set off. Print the steps as an administrator.")
	}

	move.step("Run it with mysql --comments, as an administrator. It is no transaction: if a statement fails,\n"+
		"-- mend the cause, and run the SET lines and the rest from that statement on.",
		mysqlScriptSettings, "SET lock_wait_timeout = 60, sql_safe_updates = 0, foreign_key_checks = 1")
	move.keepOldKeys("INSERT")
	if len(changes.widen) == 0 {
		changes.dropKeys, changes.addKeys = nil, nil
	}
	move.step("These are in the way, and come back below.", changes.dropKeys...)
	move.step("Room for 64 bits, and the end of auto-increment.", changes.widen...)
	move.step("No value has changed, so the foreign keys need no new check.", append([]string{"SET foreign_key_checks = 0"}, changes.addKeys...)...)
	move.step("New rows get snowflake IDs.", newKeys)
	if move.swaps() {
		off, on := switches(triggers)
		move.step("A new key is no change to a row, so each trigger gives way to a copy that this session skips.", off...)
		move.step("The new keys, all or none. If this fails, run it again from the next line.",
			slices.Concat([]string{"SET foreign_key_checks = 0, " + swapping + " = 1", "START TRANSACTION"}, changes.updates, []string{"COMMIT", "SET " + swapping + " = NULL"})...)
		move.step("The triggers come back as they were.", on...)
	}
	move.step("Done.", "SET foreign_key_checks = 1")
	return nil
}

// add works from the server's own text of the table, so that a column keeps its default, comment and whatever else it has.
func (c *mysqlChanges) add(m *Move, table relation, definition string) {
	var drops, modifies, adds, stamped []string
	mentionsMoved := func(text string) bool {
		return slices.ContainsFunc(m.columnsOf(table), func(name string) bool { return strings.Contains(text, m.quote(name)) })
	}
	lines := mysqlLine.FindAllString(definition, -1)
	end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, ")") })
	for _, line := range lines[1:max(1, end)] {
		line = strings.TrimSuffix(strings.TrimSpace(line), ",")
		name, rest := "", ""
		if match := mysqlColumnLine.FindStringSubmatch(line); match != nil {
			name, rest = unquote(match[1]), match[2]
		}
		key := slices.IndexFunc(m.foreignKeys, func(fk foreignKey) bool {
			return fk.from[0].relation == table && strings.HasPrefix(line, "CONSTRAINT "+m.quote(fk.name)+" FOREIGN KEY ")
		})
		switch {
		case key >= 0:
			drops, adds = append(drops, "DROP FOREIGN KEY "+m.quote(m.foreignKeys[key].name)), append(adds, "ADD "+line)
		case m.moves(place{table, name}):
			if widened := widenMySQLColumn(m, place{table, name}, rest); widened != rest {
				modifies = append(modifies, "MODIFY "+m.quote(name)+" "+widened)
			}
		case mentionsMoved(line) && !strings.Contains(line, "` FOREIGN KEY (`"):
			m.found(fmt.Sprintf("%s of %s", line, table), line)
			if index := mysqlIndexLine.FindStringSubmatch(line); index != nil && mayBeRenamed(m, table, index[1], index[2]) {
				adds = append(adds, "DROP INDEX "+index[1], "ADD "+line)
			}
			if name != "" && mysqlIntegerType.MatchString(rest) && !strings.HasPrefix(rest, "bigint") {
				m.manual("%s is computed from the key. If it can be as large, make it a BIGINT first.", place{table, name})
			}
		case mysqlStamp.MatchString(rest):
			stamped = append(stamped, name)
		}
	}
	noteMySQLOptions(m, table, strings.Join(lines[max(0, end):], " "))
	alter := func(statements, clauses []string) []string {
		if len(clauses) == 0 {
			return statements
		}
		return append(statements, "ALTER TABLE "+m.quoteTable(table)+"\n  "+strings.Join(clauses, ",\n  "))
	}
	c.dropKeys, c.widen, c.addKeys = alter(c.dropKeys, drops), alter(c.widen, modifies), alter(c.addKeys, adds)
	c.updates = append(c.updates, m.replaceKeys("UPDATE", table, stamped...))
}

// mayBeRenamed reports whether an index looks like one that the server made for a foreign
// key. Unless it is added by name, the server renames it when that key comes back.
func mayBeRenamed(m *Move, table relation, index, columns string) bool {
	return slices.ContainsFunc(m.foreignKeys, func(fk foreignKey) bool {
		var quoted []string
		for _, p := range fk.from {
			quoted = append(quoted, m.quote(p.column))
		}
		return fk.from[0].relation == table && strings.Join(quoted, ",") == columns && m.quote(fk.name) != index
	})
}

func widenMySQLColumn(m *Move, at place, definition string) string {
	m.found(fmt.Sprintf("column %s: %s", at, definition), m.quote(at.column)+" "+definition)
	if !mysqlIntegerType.MatchString(definition) || strings.Contains(definition, " GENERATED ALWAYS AS ") {
		m.blocked("%s is not a plain integer. Make it a BIGINT.", at)
	}
	if !strings.HasPrefix(definition, "bigint") {
		definition = mysqlIntegerType.ReplaceAllString(definition, "bigint")
	}
	if at == m.key {
		return mysqlCounter.ReplaceAllString(definition, "$1")
	}
	return definition
}

// noteMySQLOptions reads what follows a table's columns: its engine and partitions.
func noteMySQLOptions(m *Move, table relation, options string) {
	if strings.Contains(options, " WITH SYSTEM VERSIONING") {
		m.blocked("%s is system-versioned, and its history cannot be changed.", table)
	}
	if m.swaps() && !strings.HasPrefix(options, ") ENGINE=InnoDB") {
		m.blocked("%s is not an InnoDB table, so a failed swap could not be undone. Convert it first.", table)
	}
	_, partitions, partitioned := strings.Cut(options, " PARTITION BY ")
	if !partitioned {
		return
	}
	by, _, _ := strings.Cut(partitions, " (PARTITION ")
	m.found(fmt.Sprintf("partitions of %s by %s", table, strings.TrimSuffix(by, " */")), "")
	bounded := regexp.MustCompile(`^(RANGE|LIST)\s*(COLUMNS)?\s*\([^()%]*\)`).FindString(by)
	switch {
	case !regexp.MustCompile(anyWord(m.columnsOf(table))).MatchString(bounded):
	case strings.Contains(partitions, "MAXVALUE") || strings.Contains(partitions, "` DEFAULT"):
		m.manual("The bounds of the partitions of %s stay, so snowflake IDs all go to the last. Split it with bounds from 'firn range'.", table)
	default:
		m.blocked("No partition of %s takes every snowflake ID. Add one with VALUES LESS THAN MAXVALUE.", table)
	}
}

// findCode lists the views, triggers, routines and events that have to do with the moved tables. None needs a change of its own.
func (m *mysql) findCode(ctx context.Context, move *Move) error {
	var kind, code string
	var object, table relation
	return m.each(ctx, `SELECT 'view', table_schema, table_name, '', COALESCE(view_definition, '') FROM information_schema.views
		UNION ALL SELECT 'trigger', trigger_schema, trigger_name, event_object_table, COALESCE(action_statement, '') FROM information_schema.triggers
		UNION ALL SELECT LOWER(routine_type), routine_schema, routine_name, '', COALESCE(routine_definition, '') FROM information_schema.routines
		UNION ALL SELECT 'event', event_schema, event_name, '', event_definition FROM information_schema.events`,
		nil, []any{&kind, &object.schema, &object.name, &table.name, &code}, func() {
			table.schema = object.schema
			switch what, tables := kind+" "+object.String(), move.tables(); {
			case kind == "view":
				if slices.ContainsFunc(tables, func(t relation) bool { return strings.Contains(code, move.quoteTable(t)) }) {
					move.found(what, code)
				}
			case slices.Contains(tables, table):
				move.found(what+" on "+table.name, code)
			case slices.ContainsFunc(tables, func(t relation) bool { return t.schema == object.schema || strings.Contains(code, t.schema) }):
				move.foundCode(what, code)
			}
		})
}

// newKeys returns a trigger that gives new rows their keys, if Firn's function is there.
func (m *mysql) newKeys(ctx context.Context, move *Move) (string, error) {
	move.manual("LAST_INSERT_ID() will no longer return the key. An application that needs it must take an ID first, and insert that.")
	found, err := m.texts(ctx, "SELECT routine_name FROM information_schema.routines WHERE routine_schema = ? AND routine_name = 'GENERATE_SNOWFLAKE_ID'", move.key.schema)
	if len(found) == 0 {
		move.noteNoFunction()
		return "", err
	}
	return fmt.Sprintf("USE %s;\nDROP TRIGGER IF EXISTS %s;\nCREATE TRIGGER %[2]s BEFORE INSERT ON %s FOR EACH ROW\n  SET NEW.%s = COALESCE(NULLIF(NEW.%[4]s, 0), GENERATE_SNOWFLAKE_ID())",
		move.quote(move.key.schema), move.quote(move.ownName(newKeySuffix)), move.quote(move.key.name), move.quote(move.key.column)), err
}
