package backfill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Giving up before deadlock_timeout makes us, not the application, lose a deadlock.
const postgresLockTimeout = "250ms"

type postgres struct{ session }

func (postgres) quoteMark() string { return `"` }

func (p postgres) checkServer(ctx context.Context) ([]string, error) {
	var version string
	var old bool
	err := p.scan(ctx, "SELECT current_setting('server_version'), current_setting('server_version_num')::int < 120000", &version, &old)
	if old {
		return nil, fmt.Errorf("a backfill needs PostgreSQL 12 or later, and this is %s", version)
	}
	return nil, err
}

func (p postgres) describe(ctx context.Context, schema, name string) (*table, error) {
	// Row security would hide rows from the final check; switched off, it is an error instead.
	if err := p.exec(ctx, `SELECT set_config('lock_timeout', '`+postgresLockTimeout+`', false), set_config('row_security', 'off', false),
		set_config('default_transaction_isolation', 'read committed', false), set_config('jit', 'off', false)`); err != nil {
		return nil, err
	}
	t := new(table)
	var oid string
	var inherited bool
	err := p.each(ctx, `SELECT c.oid::text, c.oid::regclass::text, n.nspname, c.relname, c.relkind = 'p',
			concat_ws(' ', c.oid, d.oid, inet_server_addr(), inet_server_port()),
			c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_database d ON d.datname = current_database()
		WHERE c.relkind IN ('r', 'p') AND c.relname::text = $2 AND (n.nspname::text = $1 OR $1 = '' AND pg_table_is_visible(c.oid))`,
		[]any{schema, name}, []any{&oid, &t.name, &t.relation.schema, &t.relation.name, &t.partitioned, &t.identity, &inherited}, func() {})
	switch {
	case err != nil || oid == "":
		return nil, err
	case inherited:
		return nil, invalid("other tables inherit from it, so its key does not tell its rows apart")
	}
	// Some hosts keep this function from ordinary accounts; the address must then do.
	if cluster, err := p.texts(ctx, "SELECT system_identifier::text FROM pg_control_system()"); err == nil {
		t.identity += fmt.Sprint(cluster)
	}

	var columnName, typeName, base string
	var generated, counts bool
	err = p.each(ctx, `SELECT a.attname, format_type(a.atttypid, a.atttypmod),
			COALESCE(NULLIF(y.typbasetype, 0), y.oid)::regtype::text, a.attgenerated <> '',
			a.attidentity <> '' OR EXISTS (SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (a.attrelid, a.attnum) AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%')
		FROM pg_attribute a JOIN pg_type y ON y.oid = a.atttypid
		WHERE a.attrelid = `+oid+` AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`,
		nil, []any{&columnName, &typeName, &base, &generated, &counts}, func() {
			c := postgresColumn(columnName, typeName, base, generated)
			c.counts, t.columns = counts, append(t.columns, c)
		})
	if err != nil {
		return nil, err
	}
	key, keyErr := p.texts(ctx, `WITH best AS (
			SELECT indkey, indnkeyatts FROM pg_index
			WHERE indrelid = `+oid+` AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
			AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT attnotnull)
			ORDER BY indisprimary DESC, indexrelid LIMIT 1)
		SELECT attname FROM best, unnest(indkey) WITH ORDINALITY k (number, place), pg_attribute
		WHERE attrelid = `+oid+` AND attnum = number AND place <= indnkeyatts ORDER BY place`)
	return t, errors.Join(keyErr, t.setKey(key))
}

func postgresColumn(name, typeName, base string, generated bool) *column {
	c := &column{
		name: name, quoted: quote(`"`, name), typeName: typeName,
		integer:  slices.Contains([]string{"smallint", "integer", "bigint"}, base),
		holdsIDs: base == "bigint" && !generated,
		zoned:    base == "timestamp with time zone",
		literal: func(text string) string {
			return "E" + quote("'", strings.ReplaceAll(text, `\`, `\\`)) + "::" + typeName
		},
	}
	if generated {
		c.typeName += " generated"
	}
	c.asKey, c.asTime = "t."+c.quoted+"::text", "t."+c.quoted
	return c
}

func (p postgres) tryLock(ctx context.Context, t *table) (locked bool, err error) {
	err = p.conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock($1::text::regclass::oid::int, hashtext($2))",
		t.name, "firn backfill "+t.target.name).Scan(&locked)
	return locked, err
}

func (postgres) unlock() {}

func (postgres) element(ids []int64, index string) (string, any) {
	return "($1::bigint[])[" + index + " + 1]", ids
}

func (postgres) joinUpdate(t *table, b *batch) (string, []any) {
	ids := make([]int64, b.size())
	for row, id := range b.ids {
		ids[row] = int64(id)
	}
	args := []any{ids}
	for i := range t.key {
		texts := make([]string, b.size())
		for row := range texts {
			texts[row] = b.key(row)[i]
		}
		args = append(args, texts)
	}
	// The bounds keep the planner from scanning the whole table for each batch.
	return fmt.Sprintf("UPDATE %s AS t SET %s = v.id FROM unnest($1::bigint[], %s) AS v (id, %s) WHERE %s AND %s AND %s AND %s",
		t.name, t.target.quoted,
		t.eachKey(", ", func(i int, _ *column) string { return fmt.Sprintf("$%d::text[]", i+2) }),
		t.eachKey(", ", func(i int, _ *column) string { return fmt.Sprint("k", i) }),
		t.eachKey(" AND ", func(i int, c *column) string { return fmt.Sprintf("t.%s = v.k%d::%s", c.quoted, i, c.typeName) }),
		t.compareKey(">=", b.key(0)), t.compareKey("<=", b.key(b.size()-1)), t.isEmpty()), args
}

func (postgres) isContention(err error) bool {
	const lockTimeout, deadlock, serializationFailure = "55P03", "40P01", "40001"
	var failure interface{ SQLState() string }
	return errors.As(err, &failure) && slices.Contains([]string{lockTimeout, deadlock, serializationFailure}, failure.SQLState())
}
