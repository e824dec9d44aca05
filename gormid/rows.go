package gormid

import (
	"context"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firn/firn"
)

// A row is one struct or map that was passed to Create.
type row struct {
	value  reflect.Value  // the struct, if it is one
	values map[string]any // the map, if it is one
	filled bool           // whether its key came from the source
}

// appendRows finds the rows in a struct, a map, or a slice of them. Anything
// else is left for GORM to refuse.
func appendRows(rows []*row, model *schema.Schema, v reflect.Value) []*row {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return appendRows(rows, model, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			rows = appendRows(rows, model, v.Index(i))
		}
	case reflect.Map:
		if values, _ := v.Interface().(map[string]any); values != nil {
			return append(rows, &row{values: values})
		}
	case reflect.Struct:
		if v.Type() == model.ModelType {
			return append(rows, &row{value: v})
		}
	}
	return rows
}

func (r *row) isMap() bool { return r.values != nil }

// isWritable is false for a struct that was passed by value.
func (r *row) isWritable() bool { return r.isMap() || r.value.CanAddr() }

// mapKey returns the field's name in the map, which may use Go's name or the column's.
func (r *row) mapKey(field *schema.Field) string {
	if _, ok := r.values[field.Name]; ok {
		return field.Name
	}
	return field.DBName
}

func (r *row) get(ctx context.Context, field *schema.Field) (value any, empty bool) {
	if !r.isMap() {
		return field.ValueOf(ctx, r.value)
	}
	value = r.values[r.mapKey(field)]
	return value, value == nil || reflect.ValueOf(value).IsZero()
}

func (r *row) set(ctx context.Context, key *schema.Field, id firn.ID) error {
	if !r.isMap() {
		return key.Set(ctx, r.value, id)
	}
	r.values[r.mapKey(key)] = id
	return nil
}

func (r *row) clear(ctx context.Context, keys []*schema.Field) {
	for _, key := range keys {
		if r.isMap() {
			delete(r.values, r.mapKey(key))
		} else {
			key.ReflectValueOf(ctx, r.value).SetZero()
		}
	}
}

// hasDependants reports whether GORM is about to save rows that point at this one.
func (r *row) hasDependants(stmt *gorm.Statement) bool {
	if r.isMap() {
		return false
	}
	selected, restricted := stmt.SelectAndOmitColumns(true, false)
	all := &stmt.Schema.Relationships
	for _, relations := range [][]*schema.Relationship{all.HasOne, all.HasMany, all.Many2Many} {
		for _, relation := range relations {
			wanted, mentioned := selected[relation.Name]
			value, empty := r.get(stmt.Context, relation.Field)
			if v := reflect.Indirect(reflect.ValueOf(value)); empty || v.Kind() == reflect.Slice && v.Len() == 0 {
				continue
			}
			if wanted || !mentioned && !restricted {
				return true
			}
		}
	}
	return false
}
