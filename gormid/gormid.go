// Package gormid is a GORM plugin that fills empty [firn.ID] primary keys.
//
//	type Order struct {
//		ID    firn.ID
//		Total int
//	}
//
//	err := db.Use(gormid.New(source))
//	err = db.Create(&order).Error // order.ID is set
//
// Keys are filled before the hooks run, also in batches and associations. Each
// INSERT takes its IDs in one call, and a key that is already set stays.
//
// Of a composite key, the field named ID is filled; if there is none, every
// firn.ID part is. The foreign key of a belongs-to association is never filled,
// nor is a field that is omitted or tagged autoIncrement.
package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firn/firn"
)

const pluginName = "firn:id"

// New returns the plugin for [gorm.DB.Use]. If source fails, so does the create, with the same error.
func New(source firn.Source) gorm.Plugin { return plugin{source} }

type plugin struct{ source firn.Source }

func (plugin) Name() string { return pluginName }

func (p plugin) Initialize(db *gorm.DB) error {
	if p.source == nil {
		return fmt.Errorf("%w: gormid.New needs a source of IDs, not nil", firn.ErrInvalid)
	}
	// First of all, so that GORM's own transaction is not open while the source waits.
	return db.Callback().Create().Before("*").Register(pluginName, func(db *gorm.DB) {
		if db.Error == nil && db.Statement.Schema != nil {
			_ = db.AddError(p.fill(db.Statement)) // it returns what it was given
		}
	})
}

func (p plugin) fill(stmt *gorm.Statement) error {
	keys := keyFields(stmt)
	if len(keys) == 0 {
		return nil
	}
	selectKeys(stmt, keys)
	blanks, err := appendBlanks(nil, stmt, keys, stmt.ReflectValue)
	if err != nil || len(blanks) == 0 {
		return err
	}
	ids, err := p.source.AppendIDs(stmt.Context, nil, len(blanks))
	if err != nil {
		return fmt.Errorf("take IDs for %s: %w", stmt.Table, err)
	}
	for i, set := range blanks {
		if err := set(ids[i]); err != nil {
			return err
		}
	}
	returnStoredKeys(stmt, keys)
	return nil
}

// keyFields returns the fields that are the plugin's to fill.
func keyFields(stmt *gorm.Statement) []*schema.Field {
	fields := stmt.Schema.PrimaryFields
	if f := stmt.Schema.PrioritizedPrimaryField; f != nil {
		fields = []*schema.Field{f}
	}
	var keys []*schema.Field
	for _, f := range fields {
		if f.IndirectFieldType == reflect.TypeFor[firn.ID]() && !f.AutoIncrement && !isForeignKey(stmt.Schema, f) {
			keys = append(keys, f)
		}
	}
	selected, _ := stmt.SelectAndOmitColumns(true, false)
	return slices.DeleteFunc(keys, func(f *schema.Field) bool {
		wanted, mentioned := selected[f.DBName]
		return mentioned && !wanted
	})
}

func isForeignKey(model *schema.Schema, field *schema.Field) bool {
	return slices.ContainsFunc(model.Relationships.BelongsTo, func(rel *schema.Relationship) bool {
		return slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool { return ref.ForeignKey == field })
	})
}

// selectKeys keeps db.Select("Name").Create working, as it does with auto-increment.
func selectKeys(stmt *gorm.Statement, keys []*schema.Field) {
	selected, restricted := stmt.SelectAndOmitColumns(true, false)
	for _, key := range keys {
		if restricted && !selected[key.DBName] {
			stmt.Selects = append(slices.Clip(stmt.Selects), key.DBName)
		}
	}
}

// returnStoredKeys reads the keys back from an upsert, where a row that is
// updated keeps its old ID and the new one is never stored.
func returnStoredKeys(stmt *gorm.Statement, keys []*schema.Field) {
	upsert, _ := stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	_, hasReturning := stmt.Clauses["RETURNING"]
	// GORM matches returned rows to structs by position, so every row must come back.
	everyRow := (upsert.UpdateAll || len(upsert.DoUpdates) > 0) && !upsert.DoNothing && len(upsert.Where.Exprs) == 0
	if !everyRow || hasReturning || !slices.Contains(stmt.BuildClauses, "RETURNING") || holdsMaps(stmt.ReflectValue.Type()) {
		return
	}
	var returning clause.Returning
	for _, f := range stmt.Schema.Fields {
		// GORM asks for the fields with defaults only if there is no such clause yet.
		if f.Readable && (slices.Contains(keys, f) || slices.Contains(stmt.Schema.FieldsWithDefaultDBValue, f)) {
			returning.Columns = append(returning.Columns, clause.Column{Name: f.DBName})
		}
	}
	stmt.AddClause(returning)
}
