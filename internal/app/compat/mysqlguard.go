package compat

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/firn/firn/internal/leaseopt"
)

// deadlockTries is how often a row is tried. An old server locks the index on
// IP and then the row; setting IP by ID locks them the other way round.
const deadlockTries = 5

// safeWithoutRow is how long it is taken to need someone to add a row, and an old server to start on it.
const safeWithoutRow = 10 * time.Minute

// MySQLMachines returns the guard that keeps leases clear of the machine
// numbers in table MYSQL_MACHINE_ID_PROVIDER. Each number that Firn uses is
// marked there for good, so no old server takes it later.
func MySQLMachines(db *sql.DB, logger *slog.Logger) leaseopt.Guard {
	return newGuard(mysqlGuard{db, logger}, logger)
}

type mysqlGuard struct {
	db     *sql.DB
	logger *slog.Logger
}

func firnsMark(worker int64) string { return "firn:" + strconv.FormatInt(worker, 10) }

func (g mysqlGuard) Barred(ctx context.Context) (func(worker int64) bool, error) {
	taken := make(map[int64]bool)
	err := inTx(ctx, g.db, func(tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, "SELECT ID, IP FROM MYSQL_MACHINE_ID_PROVIDER WHERE IP IS NOT NULL")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var (
				worker int64
				holder string
			)
			if err := rows.Scan(&worker, &holder); err != nil {
				return err
			}
			taken[worker] = holder != firnsMark(worker)
		}
		return rows.Err()
	})
	if isMySQL(err, errNoTable) {
		g.logger.Warn("the database has no table MYSQL_MACHINE_ID_PROVIDER, so no old server is known; if some run, name their database")
		err = nil
	}
	return func(worker int64) bool { return taken[worker] }, err
}

// safeFor marks a free row as Firn's. An old server cannot take a number that has
// no row; should one be added, the next renewal marks it.
func (g mysqlGuard) safeFor(ctx context.Context, worker int64) (time.Duration, error) {
	for try := 1; ; try++ {
		holder, err := g.mark(ctx, worker)
		switch {
		case errors.Is(err, sql.ErrNoRows) || isMySQL(err, errNoTable):
			return safeWithoutRow, nil
		case err == nil && holder == firnsMark(worker):
			return math.MaxInt64, nil
		case !isMySQL(err, errDeadlock) || try == deadlockTries:
			return 0, err
		}
	}
}

// mark takes the worker's row if it is free, and returns who holds it.
func (g mysqlGuard) mark(ctx context.Context, worker int64) (string, error) {
	const query = "SELECT IP FROM MYSQL_MACHINE_ID_PROVIDER WHERE ID = ?"
	var holder sql.NullString
	err := inTx(ctx, g.db, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, query, worker).Scan(&holder); err != nil || holder.Valid {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = ? WHERE ID = ? AND IP IS NULL", firnsMark(worker), worker)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, query+forUpdate, worker).Scan(&holder)
	})
	return holder.String, err
}
