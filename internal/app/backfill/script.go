package backfill

import (
	"fmt"
	"strings"
	"unicode"
)

// maxNameBytes is the longest name that every database keeps whole.
const maxNameBytes = 63

const (
	oldKeysSuffix = "_old_keys" // of the table that keeps the former keys
	newKeySuffix  = "_firn_key" // of the trigger that sees to new rows' keys
)

// Script returns the SQL that makes the move. If none is possible, it returns what stands in the way.
func (m *Move) Script() (text string, possible bool) {
	if len(m.obstacles) > 0 {
		return m.caveats(""), false
	}
	title := fmt.Sprintf("Keeps the old keys of %s, and makes room for snowflake IDs.", m.key)
	if m.swaps() {
		title = fmt.Sprintf("The key swap: gives %s the IDs in %s, and its references too.", m.key, m.filled)
	}
	return "-- " + oneLine(title) + "\n-- It fits the schema as it is now. Rehearse it on a copy, and stop the writers first.\n" +
		m.caveats("-- ") + strings.Join(m.script, "\n") + "\n", true
}

func (m *Move) caveats(prefix string) string {
	return listLines(prefix, "There are no steps for this key until these are dealt with by hand:", m.obstacles) +
		listLines(prefix, "Check by hand:", m.byHand)
}

func listLines(prefix, heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	var list strings.Builder
	list.WriteString(prefix + oneLine(heading) + "\n")
	for _, line := range lines {
		list.WriteString(prefix + "  " + oneLine(line) + "\n")
	}
	return list.String()
}

// oneLine keeps a name from ending the comment that it is in.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// step adds statements to the script under a comment, unless all are empty.
func (m *Move) step(comment string, statements ...string) {
	heading := []string{"\n-- " + comment}
	for _, statement := range statements {
		if statement == "" {
			continue
		}
		if !strings.HasSuffix(statement, ";") {
			statement += ";"
		}
		m.script, heading = append(append(m.script, heading...), statement), nil
	}
}

func (m *Move) quote(name string) string { return quote(m.mark, name) }

func (m *Move) quoteTable(r relation) string {
	if r.schema == "" {
		return m.quote(r.name)
	}
	return m.quote(r.schema) + "." + m.quote(r.name)
}

// ownName names an object that the script makes for the key's table.
func (m *Move) ownName(suffix string) string {
	if name := m.key.name + suffix; len(name) <= maxNameBytes {
		return name
	}
	return "firn_" + digest(m.key.name)[:8] + suffix
}

func (m *Move) oldKeysTable() string {
	return m.quoteTable(relation{m.key.schema, m.ownName(oldKeysSuffix)})
}

// keepOldKeys comes before any change. It also stops a second swap, and one whose IDs are not all there.
func (m *Move) keepOldKeys(insert string) {
	if m.swaps() {
		m.step("The former keys stay in this table. If the INSERT finds a row with no ID, run the backfill again.",
			fmt.Sprintf("CREATE TABLE %s (old_key BIGINT NOT NULL PRIMARY KEY, new_key BIGINT NOT NULL UNIQUE)", m.oldKeysTable()),
			fmt.Sprintf("%s INTO %s SELECT %s, NULLIF(%s, 0) FROM %s", insert, m.oldKeysTable(), m.quote(m.key.column), m.quote(m.filled), m.quoteTable(m.key.relation)))
	}
}

// replaceKeys returns one statement for all of a table's columns, so that checks between them hold.
// A value that is no row's key stays. So do the unchanged columns, which MySQL would stamp.
func (m *Move) replaceKeys(update string, table relation, unchanged ...string) string {
	var assignments []string
	for _, name := range m.columnsOf(table) {
		assignments = append(assignments, fmt.Sprintf("%s = COALESCE((SELECT k.new_key FROM %s AS k WHERE k.old_key = t.%[1]s), t.%[1]s)", m.quote(name), m.oldKeysTable()))
	}
	for _, name := range unchanged {
		assignments = append(assignments, fmt.Sprintf("%s = t.%[1]s", m.quote(name)))
	}
	return fmt.Sprintf("%s %s AS t SET\n  %s", update, m.quoteTable(table), strings.Join(assignments, ",\n  "))
}

func (m *Move) noteNoFunction() {
	m.manual("Afterwards every INSERT must set %s. For the database to do that, load the script of 'firn sql' and print these steps again.", m.key)
}
