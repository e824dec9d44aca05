package compat

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// MySQL's error numbers.
const (
	errDuplicate     = 1062
	errNoTable       = 1146
	errDeadlock      = 1213
	errCollationMix  = 1267
	errBadString     = 1366
	errTooLong       = 1406
	errNoConversion  = 3854
	errBadConversion = 3988
)

// inTx runs work in a transaction. Reads need one too: with autocommit off, a
// bare read would leave its connection on an old snapshot.
func inTx(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	if err := work(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	// PostgreSQL reports success for a commit that was cancelled before a standby had it.
	return ctx.Err()
}

func isMySQL(err error, numbers ...uint16) bool {
	cause, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, cause.Number)
}

// isForeignText reports text that a column's character set lacks. The stock SEGMENT_ID_TABLE is latin1.
func isForeignText(err error) bool {
	return isMySQL(err, errCollationMix, errBadString, errNoConversion, errBadConversion)
}
