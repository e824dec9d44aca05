package backfill

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// swapping is the session variable under which the stand-ins for triggers do nothing.
const swapping = "@firn_swapping"

// A mysqlTrigger holds all that it takes to create a trigger again.
type mysqlTrigger struct {
	table                    relation
	name, event, definer     string
	mode, charset, collation string
	body                     string // empty if this account may not read it
}

const skipNames = "(?:`[^`]*`|\"[^\"]*\"|[^`\"])*?"

// mysqlTriggerParts finds the event and the body in a CREATE TRIGGER. The catalogue's own copy has lost its escapes.
var mysqlTriggerParts = regexp.MustCompile(`(?is)^` + skipNames + `\b((?:BEFORE|AFTER)\s` + skipNames + `)\s*\bON\b` + skipNames +
	`\bFOR\s+EACH\s+ROW\s*(?:(?:FOLLOWS|PRECEDES)\s+` + anyName + `+\s*)?(.*)`)

// updateTriggers returns them in the order in which they fire.
//
// MySQL can neither switch a trigger off nor replace one in a transaction. So a stand-in is made
// before each is dropped, and a script that stops half-way leaves a table that behaves as before.
func (m *mysql) updateTriggers(ctx context.Context, table relation) (triggers []trigger, _ error) {
	var all []mysqlTrigger
	each := mysqlTrigger{table: table}
	err := m.each(ctx, `SELECT trigger_name, COALESCE(definer, ''), sql_mode, character_set_client, collation_connection
		FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ? AND event_manipulation LIKE '%UPDATE%'
		ORDER BY action_timing, action_order`,
		[]any{table.schema, table.name}, []any{&each.name, &each.definer, &each.mode, &each.charset, &each.collation},
		func() { all = append(all, each) })
	for _, t := range all {
		if shown, err := m.show(ctx, "TRIGGER", relation{table.schema, t.name}, 2); err == nil {
			if match := mysqlTriggerParts.FindStringSubmatch(shown); match != nil {
				t.event, t.body = match[1], match[2]
			}
		}
		standIn := t
		standIn.name = "firn_" + digest(t.name)[:16]
		standIn.body = fmt.Sprintf("IF %s IS NULL THEN\n%s\n;END IF", swapping, strings.TrimRight(t.body, "; \n"))
		triggers = append(triggers, trigger{
			name: t.name, table: table.String(), code: t.body,
			off: standIn.create() + "\nDROP TRIGGER " + quote("`", t.name), on: t.create() + "\nDROP TRIGGER " + quote("`", standIn.name),
			fixed: "MySQL and MariaDB cannot switch a trigger off; run without --triggers to see what to do instead",
		})
	}
	return triggers, err
}

// create returns lines for the mysql client. A trigger keeps the settings of the session that made it.
func (t mysqlTrigger) create() string {
	definer := ""
	if at := strings.LastIndex(t.definer, "@"); at >= 0 {
		definer = " DEFINER = " + quote("`", t.definer[:at])
		if host := t.definer[at+1:]; host != "" { // a role has none
			definer += "@" + quote("`", host)
		}
	}
	statement := fmt.Sprintf("CREATE%s TRIGGER %s %s ON %s FOR EACH ROW %s", definer, quote("`", t.name), t.event, quote("`", t.table.name), t.body)
	if !strings.HasPrefix(t.charset, "utf8") && strings.ContainsFunc(statement, func(r rune) bool { return r > '~' }) {
		t.charset = "utf8mb4" // which this text is in
	}
	delimiter := "//"
	for strings.Contains(statement, delimiter) {
		delimiter += "/"
	}
	return fmt.Sprintf("USE %s;\nSET sql_mode = '%s', character_set_client = '%s', collation_connection = '%s';\nDELIMITER %s\n%s\n%[5]s\nDELIMITER ;\n%[7]s;",
		quote("`", t.table.schema), t.mode, t.charset, t.collation, delimiter, statement, mysqlScriptSettings)
}

// show returns one cell of SHOW CREATE, whose other cells differ between servers.
func (m *mysql) show(ctx context.Context, kind string, object relation, cell int) (string, error) {
	rows, err := m.conn.QueryContext(ctx, "SHOW CREATE "+kind+" "+quote("`", object.schema)+"."+quote("`", object.name))
	if err != nil {
		return "", err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return "", err
	}
	var text sql.NullString
	cells := slices.Repeat([]any{new(any)}, len(names))
	if cells[cell] = &text; rows.Next() {
		return text.String, rows.Scan(cells...)
	}
	return "", rows.Err()
}

// hidesTriggers reports whether the account surely lacks the right without which MySQL lists no trigger.
func (m *mysql) hidesTriggers(ctx context.Context) bool {
	grants, err := m.texts(ctx, "SHOW GRANTS")
	return err == nil && !slices.ContainsFunc(grants, regexp.MustCompile(`^GRANT .*\b(ALL PRIVILEGES|TRIGGER)\b.* ON `).MatchString)
}
