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
//
// An upsert that meets an existing row stores no new key, and GORM saves every
// association with an upsert. The plugin then gives the struct the key of the
// row that it met, before GORM links other rows to it. If that row cannot be
// found, a create that would link to it fails; any other logs a warning and
// empties the key that the plugin filled.
package gormid

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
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
	create := db.Callback().Create()
	return errors.Join(
		// First of all, so that GORM's own transaction is not open while the source waits.
		create.Before("*").Register(pluginName, p.begin),
		// After the hooks, which may add the ON CONFLICT clause.
		create.Before("gorm:create").Register("firn:return_keys", step((*insert).askForKeys)),
		create.After("gorm:create").Before("gorm:save_after_associations").Register("firn:stored_keys", step((*insert).adoptStoredKeys)),
	)
}

// An insert is what the callbacks of one INSERT share.
type insert struct {
	stmt *gorm.Statement
	keys []*schema.Field
	rows []*row

	isAssociation bool // GORM saves these rows on behalf of another, and links them
}

// insertOf names a statement's insert in its settings, which GORM copies to other statements.
type insertOf struct{ stmt *gorm.Statement }

func (p plugin) begin(db *gorm.DB) {
	stmt := db.Statement
	stmt.Settings.Delete(insertOf{stmt}) // a statement can be run again
	if db.Error != nil || stmt.Schema == nil {
		return
	}
	in := &insert{stmt: stmt, keys: keyFields(stmt)}
	if len(in.keys) == 0 {
		return
	}
	selectKeys(stmt, in.keys)
	in.rows = appendRows(nil, stmt.Schema, stmt.ReflectValue)
	_, in.isAssociation = stmt.Settings.Load("gorm:saved_association_map")
	if db.AddError(in.fill(p.source)) == nil && len(in.rows) > 0 {
		stmt.Settings.Store(insertOf{stmt}, in)
	}
}

// step makes a callback that continues what begin began.
func step(do func(*insert) error) func(*gorm.DB) {
	return func(db *gorm.DB) {
		if in, ok := db.Statement.Settings.Load(insertOf{db.Statement}); ok && db.Error == nil {
			_ = db.AddError(do(in.(*insert))) // it returns what it was given
		}
	}
}

func (in *insert) fill(source firn.Source) error {
	type blank struct {
		row *row
		key *schema.Field
	}
	var blanks []blank
	for _, r := range in.rows {
		for _, key := range in.keys {
			if _, empty := r.get(in.stmt.Context, key); !empty {
				continue
			}
			if !r.isWritable() {
				return fmt.Errorf("cannot set %s.%s: %w", in.stmt.Schema.Name, key.Name, gorm.ErrInvalidValue)
			}
			blanks = append(blanks, blank{r, key})
		}
	}
	if len(blanks) == 0 {
		return nil
	}
	ids, err := source.AppendIDs(in.stmt.Context, nil, len(blanks))
	if err != nil {
		return fmt.Errorf("take IDs for %s: %w", in.stmt.Table, err)
	}
	for i, b := range blanks {
		if err := b.row.set(in.stmt.Context, b.key, ids[i]); err != nil {
			return err
		}
		b.row.filled = true
	}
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

// isForeignKey reads Relations, not BelongsTo, since only that has the two sides of a join table.
func isForeignKey(model *schema.Schema, field *schema.Field) bool {
	model.Relationships.Mux.RLock()
	defer model.Relationships.Mux.RUnlock()
	for _, relation := range model.Relationships.Relations {
		for _, ref := range relation.References {
			if relation.Type == schema.BelongsTo && ref.ForeignKey.DBName == field.DBName {
				return true
			}
		}
	}
	return false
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
