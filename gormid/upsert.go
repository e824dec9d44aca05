package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// An upsert may keep an existing row in place of the one that was sent. The key
// of that row comes back through RETURNING where that is exact, and is looked
// up otherwise.

func (in *insert) onConflict() (upsert clause.OnConflict, present bool) {
	c, present := in.stmt.Clauses["ON CONFLICT"]
	upsert, _ = c.Expression.(clause.OnConflict)
	return upsert, present
}

// hasModifier is true for INSERT IGNORE, INSERT OR REPLACE and the like.
func (in *insert) hasModifier() bool {
	c, _ := in.stmt.Clauses["INSERT"].Expression.(clause.Insert)
	return c.Modifier != ""
}

// isMySQL includes MariaDB. Both meet any unique index, whatever the clause names.
func (in *insert) isMySQL() bool { return in.dialect() == "mysql" }

func (in *insert) dialect() string { return in.stmt.Name() }

// mayDropKeys reports whether the INSERT can succeed without storing a key that it sends.
func (in *insert) mayDropKeys() bool {
	upsert, present := in.onConflict()
	if in.hasModifier() || present && in.isMySQL() {
		return true
	}
	// GORM gives an UpdateAll without columns the primary key's.
	onKey := namesAll(upsert.Columns, in.keys) || upsert.UpdateAll && len(upsert.Columns) == 0 && upsert.OnConstraint == ""
	return present && !onKey
}

// canReturnEveryRow matters because GORM matches returned rows to structs by position.
func (in *insert) canReturnEveryRow() bool {
	if !slices.Contains(in.stmt.BuildClauses, "RETURNING") || in.rows[0].isMap() || in.hasModifier() {
		return false
	}
	upsert, _ := in.onConflict()
	if in.isMySQL() && in.isAssociation {
		// MariaDB returns untouched rows too. GORM counts them in RowsAffected, which only here nobody reads.
		return true
	}
	return (upsert.UpdateAll || len(upsert.DoUpdates) > 0) && !upsert.DoNothing && len(upsert.Where.Exprs) == 0
}

// returning reports what the RETURNING clause writes into the structs.
func (in *insert) returning() (keys, wholeRows bool) {
	c, present := in.stmt.Clauses["RETURNING"]
	returning, _ := c.Expression.(clause.Returning)
	wholeRows = present && (len(returning.Columns) == 0 || returning.Columns[0].Name == "*")
	return wholeRows || namesAll(returning.Columns, in.keys), wholeRows
}

func namesAll(columns []clause.Column, fields []*schema.Field) bool {
	return !slices.ContainsFunc(fields, func(f *schema.Field) bool {
		return !slices.ContainsFunc(columns, func(c clause.Column) bool { return c.Name == f.DBName })
	})
}

// askForKeys adds a RETURNING clause, unless the caller has one.
func (in *insert) askForKeys() error {
	_, hasReturning := in.stmt.Clauses["RETURNING"]
	if hasReturning || !in.mayDropKeys() || !in.canReturnEveryRow() {
		return nil
	}
	if slices.ContainsFunc(in.rows, func(r *row) bool { return !r.isWritable() }) {
		return nil
	}
	// On MariaDB the clause changes RowsAffected, so it is not added to a caller's upsert of known keys.
	if in.isMySQL() && !in.isAssociation && !slices.ContainsFunc(in.rows, func(r *row) bool { return r.filled }) {
		return nil
	}
	var returning clause.Returning
	for _, f := range in.stmt.Schema.Fields {
		// GORM asks for the fields with defaults only if there is no such clause yet.
		if f.Readable && (slices.Contains(in.keys, f) || slices.Contains(in.stmt.Schema.FieldsWithDefaultDBValue, f)) {
			returning.Columns = append(returning.Columns, clause.Column{Name: f.DBName})
		}
	}
	in.stmt.AddClause(returning)
	return nil
}

// storedEveryRow trusts the count only where it counts nothing but new rows.
func (in *insert) storedEveryRow() bool {
	upsert, _ := in.onConflict()
	_, hasReturning := in.stmt.Clauses["RETURNING"]
	return upsert.DoNothing && !in.isMySQL() && !hasReturning && !in.hasModifier() && in.stmt.RowsAffected == int64(len(in.rows))
}

// adoptStoredKeys leaves each row with the key of a stored row, or with none, or fails.
func (in *insert) adoptStoredKeys() error {
	if in.stmt.DryRun || !in.mayDropKeys() || in.storedEveryRow() {
		return nil
	}
	returnsKeys, returnsWholeRows := in.returning()
	sent, _ := in.stmt.Clauses["VALUES"].Expression.(clause.Values)
	upsert, _ := in.onConflict() // as GORM has rewritten it; after DoNothing it overwrites no key
	if returnsKeys && in.canReturnEveryRow() && !upsert.DoNothing || len(sent.Values) != len(in.rows) {
		return nil
	}
	var searches []*search
	for i, r := range in.rows {
		s := &search{row: r, columns: sent.Columns, sent: sent.Values[i]}
		// When it returns whole rows, GORM may overwrite a struct with another stored row.
		if !returnsWholeRows || in.holdsSentKeys(s) {
			searches = append(searches, s)
		}
	}
	if err := in.findStoredRows(searches); err != nil {
		return fmt.Errorf("read the stored IDs of %s: %w", in.stmt.Table, err)
	}
	return in.adopt(searches)
}

func (in *insert) holdsSentKeys(s *search) bool {
	return !slices.ContainsFunc(in.keys, func(key *schema.Field) bool {
		held, _ := s.row.get(in.stmt.Context, key)
		sent, _ := s.valueOf(key.DBName)
		return !reflect.DeepEqual(held, sent)
	})
}

func (in *insert) adopt(searches []*search) error {
	const notFound = "a row was not stored in %s, and the row in its way cannot be found by the columns of a unique index"
	var lost []*row
	for _, s := range searches {
		switch {
		case s.stored != nil && s.row.isWritable():
			for i, key := range in.keys {
				if err := s.row.set(in.stmt.Context, key, s.stored[i]); err != nil {
					return err
				}
			}
		case s.keptKey:
		case in.isAssociation || s.row.hasDependants(in.stmt):
			return fmt.Errorf("%w: "+notFound+"; load that row first, and link to it", gorm.ErrDuplicatedKey, in.stmt.Table)
		case s.stored == nil:
			lost = append(lost, s.row)
		}
	}
	if len(lost) > 0 {
		in.stmt.Logger.Warn(in.stmt.Context, notFound+"; the IDs of %d such rows are not known", in.stmt.Table, len(lost))
	}
	for _, r := range lost {
		if r.filled {
			r.clear(in.stmt.Context, in.keys)
		}
	}
	return nil
}
