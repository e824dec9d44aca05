package sqlstore

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"
)

// A pooler such as PgBouncer may send each exchange to another session, where a
// prepared statement is missing or, worse, is another client's. So on PostgreSQL
// the store prepares nothing.

// literalEscaper leaves no quote inside a literal, whatever the session's settings.
var literalEscaper = strings.NewReplacer(`\`, `\134`, `'`, `\047`)

// bind returns a statement and its arguments as the driver should get them. On
// PostgreSQL the values go into the text, since lib/pq prepares whatever has arguments.
func (s *Store) bind(statement string, args []any) (string, []any) {
	if s.dialect != postgres {
		return statement, args
	}
	var bound strings.Builder
	for _, arg := range args {
		var before string
		before, statement, _ = strings.Cut(statement, "?")
		if text, ok := arg.(string); ok {
			fmt.Fprintf(&bound, "%sE'%s'", before, literalEscaper.Replace(text))
		} else {
			fmt.Fprintf(&bound, "%s%d", before, arg)
		}
	}
	return bound.String() + statement, s.pool.queryOptions
}

// pgxOptions returns the argument that stops pgx from preparing a query, which
// is pgx.QueryExecModeExec, or nil for another driver. It finds that by
// reflection, so that this package imports no driver.
func pgxOptions(conn *sql.Conn) (options []any) {
	const maxWrappers, maxModes = 8, 16
	_ = conn.Raw(func(driverConn any) error { // fails only if conn is closed, and then so does the query
		configured := findExecMode(reflect.ValueOf(driverConn), maxWrappers)
		if !configured.CanInt() {
			return nil
		}
		modeOf := func(n int64) any { return reflect.ValueOf(n).Convert(configured.Type()).Interface() }
		if fmt.Sprint(modeOf(configured.Int())) == "simple protocol" {
			return nil
		}
		for n := range int64(maxModes) {
			if mode := modeOf(n); fmt.Sprint(mode) == "exec" {
				options = []any{mode}
			}
		}
		return nil
	})
	return options
}

// findExecMode returns the DefaultQueryExecMode of a connection of pgx, which
// may lie inside those of wrappers. Otherwise it returns the zero Value.
func findExecMode(conn reflect.Value, depth int) reflect.Value {
	for conn.Kind() == reflect.Pointer || conn.Kind() == reflect.Interface {
		conn = conn.Elem()
	}
	if conn.Kind() != reflect.Struct || depth == 0 {
		return reflect.Value{}
	}
	for field, value := range conn.Fields() {
		var mode reflect.Value
		if field.Type.Kind() == reflect.Struct && field.Type.String() == "pgx.ConnConfig" {
			mode = value.FieldByName("DefaultQueryExecMode")
		} else if field.Type.Implements(reflect.TypeFor[driver.Conn]()) {
			mode = findExecMode(value, depth-1)
		}
		if mode.IsValid() {
			return mode
		}
	}
	return reflect.Value{}
}
