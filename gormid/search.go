package gormid

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firn/firn"
)

// searchesPerQuery stays under SQLite's limit of 500 SELECTs in a UNION.
const searchesPerQuery = 200

// A search looks for the stored row that stands for a row that was sent.
type search struct {
	row     *row
	columns []clause.Column
	sent    []any

	stored  []firn.ID // the stored row's keys; nil until it is found
	keptKey bool      // it was found under the key that was sent
}

// valueOf returns what was sent for a column. It fails if the database worked the value out.
func (s *search) valueOf(column string) (value any, ok bool) {
	i := slices.IndexFunc(s.columns, func(c clause.Column) bool { return strings.EqualFold(c.Name, column) })
	if i < 0 {
		return nil, false
	}
	_, computed := s.sent[i].(clause.Expr)
	return s.sent[i], !computed
}

// matches returns the condition for a row with the values that s sent, or nil if those are not known.
func (s *search) matches(index uniqueIndex) clause.Expression {
	conditions := slices.Clone(index.where)
	for _, column := range index.columns {
		value, ok := s.valueOf(column)
		if !ok {
			return nil
		}
		// Unlike clause.Eq, this never matches NULL, and nor does the index.
		conditions = append(conditions, clause.Expr{SQL: "? = ?", Vars: []any{clause.Column{Name: column}, value}})
	}
	return clause.And(conditions...)
}

// findStoredRows tries the primary key, and then each index that the INSERT may have met.
func (in *insert) findStoredRows(searches []*search) error {
	var primary uniqueIndex
	for _, column := range in.stmt.Schema.PrimaryFieldDBNames {
		if slices.ContainsFunc(searches, func(s *search) bool { _, ok := s.valueOf(column); return !ok }) {
			continue // such as a part with a default
		}
		primary.columns = append(primary.columns, column)
	}
	if len(primary.columns) == 0 {
		return nil
	}
	// A key from the source is in no other transaction's row, and a lock on its absence would block inserts.
	if err := in.findBy(primary, searches, func(s *search) bool { return !s.row.filled }); err != nil {
		return err
	}
	for _, s := range searches {
		s.keptKey = s.stored != nil
	}
	if !slices.ContainsFunc(searches, func(s *search) bool { return !s.keptKey }) {
		return nil
	}
	indexes, err := in.conflictIndexes()
	if err != nil {
		return err
	}
	for _, index := range indexes {
		if err := in.findBy(index, searches, func(*search) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// findBy continues the open searches with one index. Each has a SELECT of its
// own, so that the database compares the values, under its own collation.
func (in *insert) findBy(index uniqueIndex, searches []*search, needsLock func(*search) bool) error {
	var keys []any
	for _, key := range in.keys {
		keys = append(keys, clause.Column{Name: key.DBName})
	}
	var selects []any
	for i, s := range searches {
		if s.stored != nil {
			continue
		}
		condition := s.matches(index)
		if condition == nil {
			continue
		}
		text := "SELECT " + strconv.Itoa(i) + strings.Repeat(", ?", len(keys)) + " FROM ? WHERE ?"
		if in.isMySQL() && needsLock(s) {
			text = "(" + text + " " + in.heldLock() + ")"
		}
		selects = append(selects, clause.Expr{SQL: text, Vars: append(slices.Clip(keys), in.table(), condition)})
	}
	for chunk := range slices.Chunk(selects, searchesPerQuery) {
		err := in.query("?"+strings.Repeat(" UNION ALL ?", len(chunk)-1), chunk, func(rows *sql.Rows) error {
			var i int
			stored, into := make([]firn.ID, len(keys)), []any{&i}
			for k := range stored {
				into = append(into, &stored[k])
			}
			if err := rows.Scan(into...); err != nil {
				return err
			}
			searches[i].stored = stored
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// heldLock is the lock that MySQL's INSERT took on the row it met. Only a
// locking read sees a row that is newer than the transaction's snapshot.
func (in *insert) heldLock() string {
	if _, present := in.onConflict(); present {
		return "FOR UPDATE"
	}
	return "LOCK IN SHARE MODE"
}

func (in *insert) table() clause.Table {
	if c, _ := in.stmt.Clauses["INSERT"].Expression.(clause.Insert); c.Table.Name != "" {
		return c.Table
	}
	return clause.Table{Name: clause.CurrentTable}
}

// newStatement returns an empty statement about the INSERT's table.
func (in *insert) newStatement() *gorm.Statement {
	from := in.stmt
	return &gorm.Statement{DB: from.DB, Context: from.Context, Schema: from.Schema, Table: from.Table, TableExpr: from.TableExpr}
}

// query reads on the INSERT's own connection. GORM's query callbacks could hide
// soft-deleted rows, or choose a replica.
func (in *insert) query(text string, vars []any, scan func(*sql.Rows) error) (err error) {
	from, stmt := in.stmt, in.newStatement()
	clause.Expr{SQL: text, Vars: vars}.Build(stmt)
	defer func(start time.Time) {
		// The log gets no values: the INSERT has them, behind the logger's filter.
		from.Logger.Trace(from.Context, start, func() (string, int64) { return stmt.SQL.String(), -1 }, err)
	}(time.Now())

	rows, err := from.ConnPool.QueryContext(from.Context, stmt.SQL.String(), stmt.Vars...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
