package gormid

import (
	"fmt"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firn/firn"
)

// A blank is an empty key; calling it fills the key.
type blank func(firn.ID) error

// appendBlanks finds the empty keys in what was passed to Create: a struct, a
// map, or a slice of them. Anything else is left for GORM to refuse.
func appendBlanks(blanks []blank, stmt *gorm.Statement, keys []*schema.Field, v reflect.Value) ([]blank, error) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return appendBlanks(blanks, stmt, keys, v.Elem())
	case reflect.Slice, reflect.Array:
		var err error
		for i := 0; i < v.Len() && err == nil; i++ {
			blanks, err = appendBlanks(blanks, stmt, keys, v.Index(i))
		}
		return blanks, err
	case reflect.Map:
		if row, _ := v.Interface().(map[string]any); row != nil {
			return appendMapBlanks(blanks, keys, row), nil
		}
	case reflect.Struct:
		if v.Type() == stmt.Schema.ModelType {
			return appendStructBlanks(blanks, stmt, keys, v)
		}
	}
	return blanks, nil
}

func appendStructBlanks(blanks []blank, stmt *gorm.Statement, keys []*schema.Field, row reflect.Value) ([]blank, error) {
	for _, key := range keys {
		if _, empty := key.ValueOf(stmt.Context, row); !empty {
			continue
		}
		if !row.CanAddr() {
			return nil, fmt.Errorf("cannot set %s.%s: %w", stmt.Schema.Name, key.Name, gorm.ErrInvalidValue)
		}
		blanks = append(blanks, func(id firn.ID) error { return key.Set(stmt.Context, row, id) })
	}
	return blanks, nil
}

func appendMapBlanks(blanks []blank, keys []*schema.Field, row map[string]any) []blank {
	for _, key := range keys {
		name := key.DBName
		if _, ok := row[key.Name]; ok {
			name = key.Name
		}
		if row[name] == nil || reflect.ValueOf(row[name]).IsZero() {
			blanks = append(blanks, func(id firn.ID) error {
				row[name] = id
				return nil
			})
		}
	}
	return blanks
}

func holdsMaps(t reflect.Type) bool {
	return t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Map
}
