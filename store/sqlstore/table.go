package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/firn/firn/internal/clock/wait"
)

// restoreWait lets a restore that has just dropped the table create it itself.
// Its CREATE TABLE would fail if Firn came first, and the rows would not be loaded.
const restoreWait = time.Second

// noTable reports whether a statement failed because it found no firn_marks.
// MySQL's catalog cannot tell, since it hides a table that the account has no right to.
func (d *dialect) noTable(err error) bool {
	const undefinedTable = "42P01"
	switch {
	case err == nil:
		return false
	case d == sqlite:
		return strings.Contains(err.Error(), "no such table: firn_marks")
	case d == mysql:
		return strings.Contains(err.Error(), "Error 1146")
	}
	return hasSQLState(err, undefinedTable) || strings.Contains(err.Error(), `relation "firn_marks" does not exist`)
}

func (s *Store) lookForTable(ctx context.Context) error {
	_, err := s.query(ctx, selectRecords+" WHERE 1 = 0")
	return err
}

// ensureTable looks before it creates, so that an account needs no DDL rights
// once the table is there.
func (s *Store) ensureTable(ctx context.Context) error {
	err := s.lookForTable(ctx)
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if !s.dialect.noTable(err) {
		return errUnreadable(err)
	}
	if appeared, err := s.confirmNoTable(ctx); appeared || err != nil {
		return err
	}
	if s.mustExist {
		return ErrNoTable
	}
	createErr := s.change(ctx, func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, s.dialect.createTable)
		return err
	})
	// On PostgreSQL all but one of several simultaneous creators fail, and the table is there.
	err = s.lookForTable(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(createErr, errReadOnly):
		return fmt.Errorf("create table firn_marks: %w", createErr)
	case createErr != nil:
		return fmt.Errorf("table firn_marks cannot be read (%w) or created (%w); if the account lacks the rights, have a DBA run the statements in docs/stores.md", err, createErr)
	default:
		return errUnreadable(err)
	}
}

// recreateTable is ensureTable for a table that has gone since [New].
func (s *Store) recreateTable(ctx context.Context) error {
	if s.mustExist {
		return s.ensureTable(ctx)
	}
	s.log.Logger.WarnContext(ctx, "table firn_marks has gone, and will be created again unless a restore brings it back")
	if err := wait.For(ctx, restoreWait); err != nil {
		return fmt.Errorf("table firn_marks has gone: %w", err)
	}
	return s.ensureTable(ctx)
}

func errUnreadable(cause error) error {
	return fmt.Errorf("table firn_marks cannot be read: %w; docs/stores.md gives its columns and the rights that Firn needs", cause)
}
