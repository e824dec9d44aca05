package gormid

import (
	"cmp"
	"database/sql"
	"regexp"
	"slices"

	"gorm.io/gorm/clause"
)

type uniqueIndex struct {
	name    string
	columns []string            // an expression is an empty name
	where   []clause.Expression // of a partial index
}

// Each catalogue query gives a row for each column of each index, under the
// names of MySQL's SHOW INDEX. The model's tags would miss what a migration made.
const (
	postgresIndexes = `SELECT c.relname AS "Key_name", a.attname AS "Column_name", 0 AS "Non_unique",
			pg_get_indexdef(i.indexrelid) AS "Definition"
		FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
		CROSS JOIN generate_series(0, i.indnkeyatts - 1) n
		LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n]
		WHERE i.indrelid = ?::text::regclass AND i.indisunique AND NOT i.indisprimary ORDER BY c.oid`
	sqliteIndexes = `SELECT i.name AS Key_name, c.name AS Column_name, 0 AS Non_unique, m.sql AS Definition
		FROM pragma_index_list(?) i JOIN pragma_index_info(i.name) c LEFT JOIN sqlite_master m ON m.name = i.name
		WHERE i."unique" AND i.origin <> 'pk' ORDER BY i.seq`
)

var indexPredicate = regexp.MustCompile(`(?is)\).*?\bWHERE\b(.*)`)

// conflictIndexes returns the indexes, other than the primary key, that the INSERT may have met, the likeliest first.
func (in *insert) conflictIndexes() ([]uniqueIndex, error) {
	upsert, _ := in.onConflict()
	if in.isMySQL() {
		// It lists them in the order in which an INSERT checks them.
		return in.readIndexes("SHOW INDEX FROM ?", in.table())
	}
	if len(upsert.Columns) > 0 && upsert.OnConstraint == "" && !in.hasModifier() {
		var target uniqueIndex
		for _, column := range upsert.Columns {
			target.columns = append(target.columns, column.Name)
		}
		if len(upsert.TargetWhere.Exprs) > 0 {
			target.where = []clause.Expression{clause.Expr{SQL: "(?)", Vars: []any{clause.And(upsert.TargetWhere.Exprs...)}}}
		}
		return []uniqueIndex{target}, nil
	}
	switch in.dialect() {
	case "postgres":
		table := in.newStatement()
		table.WriteQuoted(in.table())
		indexes, err := in.readIndexes(postgresIndexes, table.SQL.String())
		return slices.DeleteFunc(indexes, func(index uniqueIndex) bool {
			return upsert.OnConstraint != "" && index.name != upsert.OnConstraint
		}), err
	case "sqlite":
		return in.readIndexes(sqliteIndexes, in.stmt.Table)
	}
	return nil, nil
}

func (in *insert) readIndexes(query string, table any) ([]uniqueIndex, error) {
	var indexes []uniqueIndex
	err := in.query(query, []any{table}, func(rows *sql.Rows) error {
		part, err := scanTexts(rows)
		if err != nil || part["Non_unique"] != "0" || part["Key_name"] == "PRIMARY" {
			return err
		}
		if len(indexes) == 0 || indexes[len(indexes)-1].name != part["Key_name"] {
			index := uniqueIndex{name: part["Key_name"]}
			if match := indexPredicate.FindStringSubmatch(part["Definition"]); match != nil {
				index.where = []clause.Expression{clause.Expr{SQL: "(" + match[1] + "\n)"}}
			}
			indexes = append(indexes, index)
		}
		last := &indexes[len(indexes)-1]
		last.columns = append(last.columns, part["Column_name"])
		return nil
	})
	// Partial indexes go last, since the row that was sent may be outside them.
	slices.SortStableFunc(indexes, func(a, b uniqueIndex) int { return cmp.Compare(len(a.where), len(b.where)) })
	return indexes, err
}

// scanTexts reads a row by column name, since the columns of SHOW INDEX differ between versions.
func scanTexts(rows *sql.Rows) (map[string]string, error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(names))
	for i := range values {
		values[i] = new(sql.NullString)
	}
	if err := rows.Scan(values...); err != nil {
		return nil, err
	}
	texts := make(map[string]string, len(names))
	for i, name := range names {
		texts[name] = values[i].(*sql.NullString).String
	}
	return texts, nil
}
