//go:build cgo

package gormid_test

import (
	"database/sql"

	"gorm.io/gorm"
	"gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils/tests"
)

// With cgo on, importing GORM's SQLite dialect compiles a second SQLite from C,
// which takes about a minute. This dialect speaks to the same real database;
// CGO_ENABLED=0 runs the tests on GORM's own.
func sqliteDialector(db *sql.DB) gorm.Dialector { return smallSQLite{db: db} }

type smallSQLite struct {
	tests.DummyDialector
	db *sql.DB
}

func (smallSQLite) Name() string { return "sqlite" }

func (d smallSQLite) Initialize(db *gorm.DB) error {
	db.ConnPool = d.db
	return d.DummyDialector.Initialize(db)
}

func (smallSQLite) DataTypeOf(field *schema.Field) string {
	if field.AutoIncrement {
		return "integer PRIMARY KEY AUTOINCREMENT"
	}
	return string(field.DataType)
}

func (d smallSQLite) Migrator(db *gorm.DB) gorm.Migrator {
	return createOnlyMigrator{migrator.Migrator{Config: migrator.Config{DB: db, Dialector: d, CreateIndexAfterCreateTable: true}}}
}

type createOnlyMigrator struct{ migrator.Migrator }

func (m createOnlyMigrator) HasTable(model any) bool {
	return m.RunWithValue(model, func(stmt *gorm.Statement) error {
		return m.DB.Raw("SELECT name FROM sqlite_master WHERE name = ?", stmt.Table).Row().Scan(new(string))
	}) == nil
}

func (m createOnlyMigrator) AutoMigrate(models ...any) error {
	for _, model := range m.ReorderModels(models, true) {
		if !m.HasTable(model) {
			if err := m.CreateTable(model); err != nil {
				return err
			}
		}
	}
	return nil
}
