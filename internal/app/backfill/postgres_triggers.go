package backfill

import (
	"context"
	"encoding/json"
	"errors"
)

func (p postgres) updateTriggers(ctx context.Context, table relation) (triggers []trigger, _ error) {
	var t trigger
	var columns []byte
	var owned bool
	var columnsErr error
	// Only a BEFORE trigger on rows can change NEW, so another whose code cannot be read is taken to be harmless.
	err := p.each(ctx, postgresFamily+`SELECT name, rel::regclass::text, columns, code, pg_has_role(relowner, 'USAGE'),
			format('ALTER TABLE ONLY %s DISABLE %s %I', rel::regclass, kind, name),
			format('ALTER TABLE ONLY %s ENABLE %s%s %I', rel::regclass, CASE state WHEN 'A' THEN 'ALWAYS ' END, kind, name)
		FROM family JOIN pg_class c ON c.oid = rel, LATERAL (
			SELECT 'TRIGGER', tgname, tgenabled, to_json(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (tgattr))),
				CASE WHEN lanname = 'plpgsql' THEN prosrc WHEN tgtype & 3 = 3 AND proname <> 'suppress_redundant_updates_trigger' THEN '' ELSE ';' END
			FROM pg_trigger JOIN pg_proc f ON f.oid = tgfoid JOIN pg_language l ON l.oid = prolang LEFT JOIN pg_constraint k ON k.oid = tgconstraint
			WHERE tgrelid = rel AND tgtype & 16 <> 0 AND COALESCE(contype, 't') = 't'
			UNION ALL
			SELECT 'RULE', rulename, ev_enabled, '[]', substring(pg_get_ruledef(oid) FROM '\sDO\s.*') FROM pg_rewrite WHERE ev_class = rel AND ev_type = '2'
		) found (kind, name, state, columns, code)
		WHERE state IN ('O', 'A') ORDER BY depth, 2, 1`,
		[]any{[]string{quote(`"`, table.schema) + "." + quote(`"`, table.name)}}, []any{&t.name, &t.table, &columns, &t.code, &owned, &t.off, &t.on}, func() {
			if t.fixed, t.columns = "", nil; !owned {
				t.fixed = "only the owner of " + t.table + " can switch it off; give --db the owner's account"
			}
			columnsErr = errors.Join(columnsErr, json.Unmarshal(columns, &t.columns))
			triggers = append(triggers, t)
		})
	return triggers, errors.Join(err, columnsErr)
}
