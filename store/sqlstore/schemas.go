package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// On PostgreSQL each schema can have a firn_marks, and a name that is out of a
// role's reach looks like one that does not exist. Two tables are two ID spaces.

// A schemaTable is one schema's firn_marks.
type schemaTable struct {
	name    string // with its schema
	reached bool   // its schema is on the search_path, and the role may use it
	inUse   bool   // it is the first of those
	avoided bool   // the program itself set a search_path that does not name its schema
}

// selectTables reads catalogs that are open to every role. A schema without
// USAGE is missing from current_schemas, so the setting's own text is searched too.
const selectTables = `SELECT quote_ident(nspname) || '.firn_marks', nspname = ANY (current_schemas(false)), pg_table_is_visible(c.oid),
	p.source IN ('client', 'session') AND NOT EXISTS (
		SELECT 1 FROM regexp_split_to_table(p.setting, ',') entry
		WHERE lower(btrim(entry, ' "')) IN (lower(nspname), CASE WHEN nspname = current_user THEN '$user' END))
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, pg_settings p
	WHERE relname = 'firn_marks' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't' AND p.name = 'search_path'
	ORDER BY nspname`

// schemaTables returns nothing on the other databases.
func (s *Store) schemaTables(ctx context.Context) (tables []schemaTable, err error) {
	if s.dialect != postgres {
		return nil, nil
	}
	err = s.call(ctx, func(ctx context.Context, conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, selectTables, s.pool.queryOptions...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var t schemaTable
			if err := rows.Scan(&t.name, &t.reached, &t.inUse, &t.avoided); err != nil {
				return err
			}
			tables = append(tables, t)
		}
		return rows.Err()
	})
	return tables, err
}

// confirmNoTable follows a statement that found no table. It fails if the table
// is only out of reach, and reports whether one has appeared since.
func (s *Store) confirmNoTable(ctx context.Context) (appeared bool, err error) {
	tables, err := s.schemaTables(ctx)
	if err != nil {
		return false, fmt.Errorf("look for firn_marks in other schemas: %w", err)
	}
	for _, t := range tables {
		if t.reached {
			return true, nil
		}
		if !t.avoided {
			err = fmt.Errorf("permission denied for table %s: this role lacks USAGE on the schema, or its search_path leaves the schema out; "+
				"a second table would repeat IDs, so grant the rights in docs/stores.md", t.name)
		}
	}
	return false, err
}

func (s *Store) warnOfOtherTables(ctx context.Context) {
	tables, err := s.schemaTables(ctx)
	if err != nil {
		s.log.Logger.DebugContext(ctx, "the database does not show its other schemas", "error", err)
	}
	var used string
	var others []string
	for _, t := range tables {
		if t.inUse {
			used = t.name
		} else {
			others = append(others, t.name)
		}
	}
	if len(others) > 0 {
		s.log.Logger.WarnContext(ctx, "the database has more than one table firn_marks, and processes that use different ones repeat each other's IDs",
			"using", used, "others", strings.Join(others, ", "), "fix", "unless they are meant as separate stores, give every role the same search_path and rights")
	}
}
