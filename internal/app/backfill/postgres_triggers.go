package backfill

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

func (p postgres) updateTriggers(ctx context.Context, table relation) (triggers []trigger, _ error) {
	var t trigger
	var columns []byte
	var owned bool
	var columnsErr error
	// Only a BEFORE trigger on rows can change NEW, so another whose code cannot be read is taken to be harmless.
	err := p.each(ctx, postgresFamily+`SELECT name, rel::regclass::text, columns, only_on_move, code,
			pg_has_role(relowner, 'USAGE') AND (NOT internal OR current_setting('is_superuser')::boolean),
			format('ALTER TABLE ONLY %s DISABLE %s %I', rel::regclass, kind, name),
			format('ALTER TABLE ONLY %s ENABLE %s%s %I', rel::regclass, CASE state WHEN 'A' THEN 'ALWAYS ' END, kind, name)
		FROM family JOIN pg_class c ON c.oid = rel, LATERAL (
			SELECT 'TRIGGER', tgname, tgenabled, to_json(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (tgattr))), tgtype & 16 = 0, tgisinternal,
				CASE WHEN lanname = 'plpgsql' THEN prosrc WHEN tgtype & 3 = 3 AND proname <> 'suppress_redundant_updates_trigger' THEN '' ELSE ';' END
			FROM pg_trigger JOIN pg_proc f ON f.oid = tgfoid JOIN pg_language l ON l.oid = prolang LEFT JOIN pg_constraint k ON k.oid = tgconstraint
			WHERE tgrelid = rel AND (tgtype & 16 <> 0 OR relispartition) AND COALESCE(contype, 't') = 't'
			UNION ALL
			SELECT 'RULE', rulename, ev_enabled, '[]', false, false, substring(pg_get_ruledef(oid) FROM '\sDO\s.*') FROM pg_rewrite WHERE ev_class = rel AND ev_type = '2'
		) found (kind, name, state, columns, only_on_move, internal, code)
		WHERE state IN ('O', 'A') ORDER BY depth, 2, 1`,
		[]any{[]string{quote(`"`, table.schema) + "." + quote(`"`, table.name)}}, []any{&t.name, &t.table, &columns, &t.onlyOnMove, &t.code, &owned, &t.off, &t.on}, func() {
			if t.fixed, t.columns = "", nil; !owned {
				t.fixed = "only the owner of " + t.table + " can switch it off, and on older servers a partition's may need a superuser; give --db such an account"
			}
			columnsErr = errors.Join(columnsErr, json.Unmarshal(columns, &t.columns))
			triggers = append(triggers, t)
		})
	return triggers, errors.Join(err, columnsErr)
}

// silenceTriggers switches triggers off for this session alone, which takes no lock.
// Few accounts may do that, and it does not hold for triggers that replicas run.
func (p postgres) silenceTriggers(ctx context.Context, table string) bool {
	set, err := p.texts(ctx, postgresFamily+`SELECT set_config('session_replication_role', 'replica', false) WHERE NOT EXISTS (
		SELECT FROM family JOIN pg_trigger ON tgrelid = rel WHERE tgenabled IN ('A', 'R')
		UNION ALL SELECT FROM family JOIN pg_rewrite ON ev_class = rel WHERE ev_enabled IN ('A', 'R'))`, []string{table})
	return err == nil && len(set) > 0
}

// aroundPostgresSwitches waits long enough for autovacuum to give way, which it does after
// deadlock_timeout. It also leaves no check pending, or the triggers could not be switched on again.
func aroundPostgresSwitches(off []string) []string {
	return slices.Concat([]string{"SET LOCAL lock_timeout = '2s'"}, off, []string{"SET LOCAL lock_timeout = '" + postgresLockTimeout + "'", "SET CONSTRAINTS ALL IMMEDIATE"})
}
