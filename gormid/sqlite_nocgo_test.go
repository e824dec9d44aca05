//go:build !cgo

package gormid_test

import (
	"database/sql"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

func sqliteDialector(db *sql.DB) gorm.Dialector { return sqlite.New(sqlite.Config{Conn: db}) }
