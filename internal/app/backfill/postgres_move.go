package backfill

import (
	"context"
	_ "embed" // for the query of dependents
	"errors"
	"fmt"
	"slices"
	"strings"
)

//go:embed postgres_dependents.sql
var postgresDependents string

// postgresFamily lists the tables named in $1 with their partitions and heirs.
const postgresFamily = `WITH RECURSIVE family (rel, depth) AS (
	SELECT unnest($1::text[])::regclass::oid, 0 UNION SELECT inhrelid, depth + 1 FROM family JOIN pg_inherits ON inhparent = rel) `

func (p postgres) foreignKeys(ctx context.Context) (all []foreignKey, err error) {
	// From here on, definitions name every schema, so they mean the same in any session.
	if err := p.exec(ctx, "SET search_path = pg_catalog"); err != nil {
		return nil, err
	}
	var fk foreignKey
	var from, to place
	var first bool
	err = p.each(ctx, `SELECT conname, place = 1, fn.nspname, f.relname, fa.attname, tn.nspname, t.relname, ta.attname,
			COALESCE(substring(pg_get_constraintdef(k.oid) FROM '\) ((MATCH|ON|DEFERRABLE|NOT VALID).*)$'), ''),
			format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(k.oid)) || COALESCE(
				format(E';\nCOMMENT ON CONSTRAINT %I ON %s IS ', conname, conrelid::regclass) || quote_literal(obj_description(k.oid, 'pg_constraint')), '')
		FROM pg_constraint k CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY pair (here, there, place)
		JOIN pg_class f ON f.oid = COALESCE(pg_partition_root(conrelid), conrelid) JOIN pg_namespace fn ON fn.oid = f.relnamespace
		JOIN pg_class t ON t.oid = COALESCE(pg_partition_root(confrelid), confrelid) JOIN pg_namespace tn ON tn.oid = t.relnamespace
		JOIN pg_attribute fa ON (fa.attrelid, fa.attnum) = (conrelid, here) JOIN pg_attribute ta ON (ta.attrelid, ta.attnum) = (confrelid, there)
		WHERE contype = 'f' AND conparentid = 0 ORDER BY 3, 4, 1, k.oid, place`,
		nil, []any{&fk.name, &first, &from.schema, &from.name, &from.column, &to.schema, &to.name, &to.column, &fk.actions, &fk.drop, &fk.add},
		func() { all = addPair(all, fk, first, from, to) })
	return all, err
}

func (p postgres) idColumns(ctx context.Context, schema string) ([]place, error) {
	return p.places(ctx, `SELECT nspname, relname, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = $1 AND relkind IN ('r', 'p') AND NOT relispartition AND attname ILIKE '%id' ORDER BY 2, 3`, schema)
}

func (p postgres) planMove(ctx context.Context, m *Move) error {
	var tables, names []string
	for _, c := range m.columns {
		tables, names = append(tables, m.quoteTable(c.relation)), append(names, c.column)
	}
	var drops, creates, dropKeys, addKeys, updates []string
	var what, definition, drop, create, refresh string
	var inTheWay bool
	dependentsErr := p.each(ctx, postgresDependents, []any{tables, names}, []any{&what, &definition, &drop, &create, &refresh, &inTheWay}, func() {
		m.found(what, strings.Replace(definition, " SET DEFAULT ", " DEFAULT ", 1))
		if inTheWay {
			m.blocked("PostgreSQL cannot widen a column under the %s. Drop it first, and make it again afterwards.", what)
		}
		if drops, creates = append(drops, drop), append(creates, create); m.swaps() {
			creates = append(creates, refresh)
		}
	})
	slices.Reverse(drops)
	routinesErr := p.each(ctx, `SELECT pg_describe_object(p.tableoid, p.oid, 0), prosrc FROM pg_proc p JOIN pg_language l ON l.oid = prolang
		WHERE lanname NOT IN ('c', 'internal') AND pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) ORDER BY 1`,
		nil, []any{&what, &definition}, func() { m.foundCode(what, definition) })
	publicationsErr := p.each(ctx, postgresFamily+`SELECT DISTINCT pubname FROM pg_publication_tables
		JOIN family ON rel::regclass::text = format('%I.%I', schemaname, tablename) ORDER BY 1`, []any{tables}, []any{&what}, func() {
		m.manual("Publication %s has a table that changes. Its subscribers need the wider columns first, and any new table that it takes in.", what)
	})
	widen, widenErr := p.widen(ctx, m)
	newKeys, newKeysErr := p.newKeys(ctx, m)
	indexes, indexesErr := p.restorePartitionIndexes(ctx, tables)
	if err := errors.Join(dependentsErr, routinesErr, publicationsErr, widenErr, newKeysErr, indexesErr); err != nil {
		return err
	}
	var triggers []trigger
	tables = nil
	for _, table := range m.tables() {
		if tables = append(tables, m.quoteTable(table)); m.swaps() {
			more, err := p.updateTriggers(ctx, table)
			if err != nil {
				return err
			}
			triggers, updates = append(triggers, more...), append(updates, m.replaceKeys("UPDATE", table))
		}
	}
	for _, fk := range m.foreignKeys {
		dropKeys, addKeys = append(dropKeys, fk.drop), append(addKeys, fk.add)
	}
	off, on := switches(triggers)

	m.step("One transaction: if a statement fails, nothing has changed. Run it with psql -v ON_ERROR_STOP=1, as the owner.", "BEGIN",
		"SET LOCAL lock_timeout = '1min'", "SET LOCAL statement_timeout = 0", "SET LOCAL row_security = off", "SET CONSTRAINTS ALL IMMEDIATE",
		"LOCK TABLE "+strings.Join(tables, ", "))
	m.keepOldKeys("INSERT")
	m.step("A new key is no change to a row, so triggers pause.", off...)
	m.step("These are in the way, and come back below.", append(dropKeys, drops...)...)
	m.step("Room for 64 bits, and the end of auto-increment.", append(widen, newKeys...)...)
	m.step("The new keys.", updates...)
	if len(widen) > 0 {
		m.step("Widening has rebuilt the partitions' indexes, which get their names and comments back.", indexes)
	}
	m.step("Everything comes back as it was.", slices.Concat(addKeys, creates, on)...)
	m.step("Done.", "COMMIT", "ANALYZE "+strings.Join(tables, ", "))
	return nil
}

// widen returns the statements that give the moved columns 64 bits, and notes the tables' partitions.
func (p postgres) widen(ctx context.Context, m *Move) (statements []string, _ error) {
	for _, table := range m.tables() {
		var changes []string
		var name, typeName, partitionKey, partitions string
		var wide, inherited, partitionsByIt bool
		err := p.each(ctx, postgresFamily+`SELECT attname, format_type(atttypid, atttypmod),
				COALESCE(NULLIF(typbasetype, 0), y.oid) = 'int8'::regtype, attinhcount > 0,
				EXISTS (SELECT FROM family JOIN pg_attribute same ON (same.attrelid, same.attname) = (rel, a.attname)
					JOIN pg_depend ON (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, rel, same.attnum, rel, 'i')),
				COALESCE(pg_get_partkeydef(attrelid), 'inheritance'),
				COALESCE((SELECT string_agg(rel::regclass::text, ', ' ORDER BY rel) FROM family WHERE depth > 0), '')
			FROM pg_attribute a JOIN pg_type y ON y.oid = atttypid
			WHERE attrelid = ($1::text[])[1]::regclass AND attname = ANY ($2::text[]) ORDER BY attnum`,
			[]any{[]string{m.quoteTable(table)}, m.columnsOf(table)},
			[]any{&name, &typeName, &wide, &inherited, &partitionsByIt, &partitionKey, &partitions}, func() {
				switch at := (place{table, name}); {
				case inherited && !wide || inherited && at == m.key:
					m.blocked("%s comes from a parent table. Name the parent instead.", at)
				case wide && partitionsByIt && !strings.HasPrefix(partitionKey, "HASH"):
					m.manual("%s decides the partition of a row, and the bounds stay. Add partitions that take snowflake IDs first.", at)
				case wide:
				case partitionsByIt:
					m.blocked("%s is in a partition key, which PostgreSQL cannot widen. Copy the rows to a table where it is a bigint.", at)
				case typeName != "integer" && typeName != "smallint":
					m.blocked("%s has the type %s. Make it a bigint, or a domain over one.", at, typeName)
				default:
					changes = append(changes, "ALTER "+m.quote(name)+" TYPE bigint")
				}
			})
		if err != nil {
			return nil, err
		}
		if partitions != "" {
			m.found(fmt.Sprintf("partitions of %s by %s: %s", table, partitionKey, partitions), "")
		}
		if len(changes) > 0 {
			statements = append(statements, "ALTER TABLE "+m.quoteTable(table)+" "+strings.Join(changes, ", "))
		}
	}
	return statements, nil
}

// newKeys returns the statements that make Firn's function, or else the application, choose new rows' keys.
func (p postgres) newKeys(ctx context.Context, m *Move) ([]string, error) {
	var identity bool
	var function string
	err := p.conn.QueryRowContext(ctx, `SELECT attidentity <> '', COALESCE((SELECT oid::regprocedure::text FROM pg_proc
			WHERE proname = 'generate_snowflake_id' AND pronargs = 0 ORDER BY pronamespace <> relnamespace, oid LIMIT 1), '')
		FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attrelid = $1::text::regclass AND attname = $2`,
		m.quoteTable(m.key.relation), m.key.column).Scan(&identity, &function)
	alter := "ALTER TABLE " + m.quoteTable(m.key.relation) + " ALTER " + m.quote(m.key.column)
	statements := []string{alter + " DROP DEFAULT"}
	if identity {
		statements[0] = alter + " DROP IDENTITY"
	}
	if function == "" {
		m.noteNoFunction()
		return statements, err
	}
	return append(statements, alter+" SET DEFAULT "+function), err
}

// restorePartitionIndexes returns a block that finds each index by its table and its parent, since its new name is PostgreSQL's choice.
func (p postgres) restorePartitionIndexes(ctx context.Context, tables []string) (string, error) {
	rows, err := p.texts(ctx, postgresFamily+`SELECT DISTINCT format('(%L, %L, %L, %L, %L::boolean)', indrelid::regclass, pg_partition_root(indexrelid), relname,
			obj_description(indexrelid, 'pg_class'), indisreplident)
		FROM family JOIN pg_index ON indrelid = rel JOIN pg_class c ON c.oid = indexrelid WHERE relispartition ORDER BY 1`, tables)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	body := `
DECLARE i record;
BEGIN
  FOR i IN SELECT indexrelid::regclass AS made, relname, was.* FROM (VALUES
    ` + strings.Join(rows, ",\n    ") + `
  ) was (part, parent, name, note, identifies) JOIN pg_index ON indrelid = part::regclass AND pg_partition_root(indexrelid) = parent::regclass
  JOIN pg_class c ON c.oid = indexrelid LOOP
    IF i.relname <> i.name THEN EXECUTE format('ALTER INDEX %s RENAME TO %I', i.made, i.name); END IF;
    IF i.identifies THEN EXECUTE format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', i.part, i.name); END IF;
    EXECUTE format('COMMENT ON INDEX %s IS %L', i.made, i.note);
  END LOOP;
END `
	tag := "$firn$"
	for strings.Contains(body, tag) {
		tag = "$_" + tag[1:]
	}
	return "DO " + tag + body + tag, nil
}
