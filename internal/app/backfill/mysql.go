package backfill

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// mysql also serves MariaDB.
type mysql struct {
	session
	lacksJSONTable bool
}

func (*mysql) quoteMark() string { return "`" }

func (m *mysql) checkServer(ctx context.Context) (warnings []string, _ error) {
	var version string
	if err := m.scan(ctx, "SELECT VERSION()", &version); err != nil {
		return nil, err
	}
	m.lacksJSONTable = isOlder(version, []int{8, 0, 4}, []int{10, 6})
	if isOlder(version, []int{5, 7}, []int{10, 2, 3}) {
		warnings = append(warnings, fmt.Sprintf("a backfill is made for MySQL 5.7, MariaDB 10.2.3 and later, and this is %s.", version))
	}
	if m.hidesTriggers(ctx) {
		warnings = append(warnings, "this account lacks the TRIGGER privilege, so triggers that the fill sets off may go unseen.")
	}
	return warnings, nil
}

// isOlder compares the text of VERSION() with the number for its product.
func isOlder(version string, mysql, mariaDB []int) bool {
	number := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &number[0], &number[1], &number[2]) // an unreadable one counts as old
	if strings.Contains(version, "MariaDB") {
		return slices.Compare(number, mariaDB) < 0
	}
	return slices.Compare(number, mysql) < 0
}

func (m *mysql) describe(ctx context.Context, schema, name string) (*table, error) {
	// A strict mode would refuse to keep the zero dates that old rows may hold.
	if err := m.exec(ctx, "SET sql_mode = '', innodb_lock_wait_timeout = 1, sql_safe_updates = 0"); err != nil {
		return nil, err
	}
	var t *table
	var variable, value string
	var partitioned bool
	err := m.each(ctx, `SELECT table_schema, table_name, COALESCE(create_options, '') LIKE '%partitioned%' FROM information_schema.tables
		WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND table_type <> 'VIEW'`,
		[]any{schema, name}, []any{&schema, &name, &partitioned}, func() {
			t = &table{relation: relation{schema, name}, name: quote("`", schema) + "." + quote("`", name), partitioned: partitioned}
		})
	if err != nil || t == nil {
		return nil, err
	}
	serverErr := m.each(ctx, "SHOW VARIABLES WHERE variable_name IN ('server_uuid', 'hostname', 'port', 'datadir')",
		nil, []any{&variable, &value}, func() { t.identity += value + " " })

	var d mysqlDefinition
	columnsErr := m.each(ctx, `SELECT column_name, data_type, column_type, extra, COALESCE(character_set_name, ''), COALESCE(collation_name, '')
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`,
		[]any{schema, name}, []any{&d.name, &d.base, &d.typeName, &d.extra, &d.charset, &d.collation},
		func() { t.columns = append(t.columns, d.column()) })
	key, keyErr := m.texts(ctx, `SELECT column_name FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND index_name = (
			SELECT index_name FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND non_unique = 0 GROUP BY index_name
			HAVING SUM(nullable = 'YES' OR column_name IS NULL) = 0 ORDER BY index_name <> 'PRIMARY', index_name LIMIT 1)
		ORDER BY seq_in_index`, schema, name, schema, name)
	if err := errors.Join(serverErr, columnsErr, keyErr, t.setKey(key)); err != nil {
		return nil, err
	}
	// Local times are ambiguous as keys. Otherwise the zone stays, since triggers may rely on it.
	if slices.ContainsFunc(t.key, func(c *column) bool { return c.zoned }) {
		err = m.exec(ctx, "SET time_zone = '+00:00'")
	}
	return t, err
}

type mysqlDefinition struct{ name, base, typeName, extra, charset, collation string }

func (d mysqlDefinition) column() *column {
	extra := strings.ToLower(d.extra)
	generated := strings.Contains(extra, " generated")
	c := &column{
		name: d.name, quoted: quote("`", d.name), typeName: d.typeName,
		holdsIDs:  d.base == "bigint" && !generated,
		counts:    strings.Contains(extra, "auto_increment"),
		zoned:     d.base == "timestamp",
		selfTimed: strings.Contains(extra, "on update"),
		encode:    func(text string) string { return text },
		fromText:  "%s",
	}
	if generated {
		c.typeName += " generated"
	}
	c.asKey, c.asTime = "t."+c.quoted, "t."+c.quoted
	if c.zoned {
		c.asTime = "UNIX_TIMESTAMP(t." + c.quoted + ")" // whatever the session's zone
	}
	asHex := func(text string) string { return hex.EncodeToString([]byte(text)) }
	switch d.base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		c.integer, c.fromText = true, "CAST(%s AS SIGNED)"
		if strings.Contains(d.typeName, "unsigned") {
			c.fromText = "CAST(%s AS UNSIGNED)"
		}
	case "enum", "set", "bit": // these sort by their numbers
		c.asKey, c.fromText = c.asKey+" + 0", "CAST(%s AS UNSIGNED)"
	case "decimal":
		c.fromText = "CAST(%s AS " + strings.Fields(d.typeName)[0] + ")"
	case "date", "time", "datetime", "timestamp", "year", "float", "double", "uuid", "inet4", "inet6":
		// The server writes these without quotes or backslashes.
	default:
		c.encode, c.fromText = asHex, "UNHEX(%s)"
		if d.charset != "" {
			c.fromText = "CONVERT(CONVERT(UNHEX(%s) USING utf8mb4) USING " + d.charset + ") COLLATE " + d.collation
		}
	}
	c.literal = func(text string) string { return fmt.Sprintf(c.fromText, "'"+c.encode(text)+"'") }
	return c
}

func (m *mysql) tryLock(ctx context.Context, t *table) (locked bool, err error) {
	err = m.conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, 0)", "firn backfill "+digest(t.name, t.target.name)).Scan(&locked)
	return locked, err
}

func (*mysql) unlock() {}

func (*mysql) element(ids []int64, index string) (string, any) {
	return "CAST(SUBSTR(?, (" + index + ") * 19 + 1, 19) AS SIGNED)", padded(ids)
}

func (m *mysql) joinUpdate(t *table, b *batch) (string, []any) {
	source := jsonTable
	if m.lacksJSONTable {
		source = unionTable
	}
	rows, args := source(t, b)
	return fmt.Sprintf("UPDATE %s AS v STRAIGHT_JOIN %s AS t ON %s SET t.%s = v.id%s WHERE %s", rows, t.name,
		t.eachKey(" AND ", func(i int, c *column) string {
			return "t." + c.quoted + " = " + fmt.Sprintf(c.fromText, fmt.Sprint("v.k", i))
		}),
		t.target.quoted, t.keepTimestamps(), t.isEmpty()), args
}

// jsonTable returns the batch as a table of id, k0, k1 and so on. Encoded keys need no escaping.
func jsonTable(t *table, b *batch) (string, []any) {
	longest := 1
	rows := []byte{'['}
	for row, id := range b.ids {
		rows, _ = id.AppendText(append(rows, '['))
		for i, text := range b.key(row) {
			text = t.key[i].encode(text)
			longest = max(longest, len(text))
			rows = append(append(append(rows, `,"`...), text...), '"')
		}
		rows = append(rows, "],"...)
	}
	rows[len(rows)-1] = ']'
	return "JSON_TABLE(?, '$[*]' COLUMNS (id BIGINT PATH '$[0]', " + t.eachKey(", ", func(i int, _ *column) string {
		return fmt.Sprintf("k%d VARCHAR(%d) CHARACTER SET ascii PATH '$[%d]'", i, longest, i+1)
	}) + "))", []any{string(rows)}
}

// maxUnionRows keeps a unionTable from overrunning the server's stack.
const maxUnionRows = 500

// unionTable is jsonTable for older servers.
func unionTable(t *table, b *batch) (string, []any) {
	rows := make([]string, b.size())
	for row, id := range b.ids {
		rows[row] = fmt.Sprintf("SELECT %d id, %s", id, t.eachKey(", ", func(i int, c *column) string {
			return fmt.Sprintf("'%s' k%d", c.encode(b.key(row)[i]), i)
		}))
	}
	return "(" + strings.Join(rows, " UNION ALL ") + ")", nil
}

func (*mysql) isContention(err error) bool {
	const lockTimeout, deadlock, changedSinceRead = "Error 1205", "Error 1213", "Error 1020"
	return slices.ContainsFunc([]string{lockTimeout, deadlock, changedSinceRead}, func(code string) bool { return strings.HasPrefix(err.Error(), code) })
}
