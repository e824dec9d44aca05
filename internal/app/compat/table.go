package compat

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/segment"
)

const forUpdate = " FOR UPDATE"

// SegmentTable returns the ledger that keeps segment keys in the existing table
// SEGMENT_ID_TABLE or leaf_alloc, which the old servers may go on using. The kind
// of database is "mysql", "postgres" or "sqlite".
//
// Nothing is read yet, so a server that never issues segment IDs does not need the table.
func SegmentTable(db *sql.DB, kind, name string, logger *slog.Logger) (ledger.Ledger, error) {
	s, err := findSchema(name)
	if err != nil {
		return nil, err
	}
	if db == nil {
		return nil, fmt.Errorf("%w: table %s needs a SQL database, not %s; name the one that has it with --segment-store", firn.ErrInvalid, s.name, kind)
	}
	return &table{schema: s, db: db, kind: kind, logger: logger}, nil
}

// A table is a ledger that moves marks under the same row lock as the old
// servers' UPDATE. Its collation decides which spellings name a key.
type table struct {
	schema
	db     *sql.DB
	kind   string
	logger *slog.Logger
}

func (t *table) Get(ctx context.Context, key string) (ledger.Entry, error) {
	var r row
	err := inTx(ctx, t.db, func(tx *sql.Tx) (err error) {
		r, err = t.read(ctx, tx, key, "")
		return err
	})
	return r.Entry, err
}

func (t *table) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	var grant ledger.Grant
	err := inTx(ctx, t.db, func(tx *sql.Tx) error {
		r, err := t.readUnlessLost(ctx, tx, req, forUpdate)
		switch {
		case err != nil:
			return err
		case r.value == nil:
			return fmt.Errorf("%w: key %q has NULL for %s in %s; use `firn keys advance` to move it above every ID in use",
				firn.ErrInvalid, req.Key, t.valueColumn, t.name)
		}
		grant.Step = r.Step
		if grant.Range, err = ledger.Cut(req.Key, r.Mark, req.Count); err != nil {
			return err
		}
		return t.move(ctx, tx, r, grant.First, grant.End())
	})
	if err != nil {
		return ledger.Grant{}, err
	}
	return grant, nil
}

// Check takes the row's lock only to confirm a loss. A table cannot note a recall.
func (t *table) Check(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	return ledger.Grant{}, inTx(ctx, t.db, func(tx *sql.Tx) error {
		_, err := t.readUnlessLost(ctx, tx, req, "")
		if errors.Is(err, firn.ErrHalted) {
			_, err = t.readUnlessLost(ctx, tx, req, forUpdate)
		}
		return err
	})
}

// readUnlessLost reads a key's row, and fails if that is gone or below the caller's last grant.
func (t *table) readUnlessLost(ctx context.Context, tx *sql.Tx, req ledger.Request, lock string) (row, error) {
	r, err := t.read(ctx, tx, req.Key, lock)
	switch lost := req.IsAbove(r.Mark) && (errors.Is(err, firn.ErrUnknownKey) || err == nil && r.value != nil); {
	case lost && req.Halted:
		return r, ledger.Halted(req.Key, req.Granted)
	case lost:
		return r, ledger.Lost(req.Key, req.Granted)
	}
	return r, err
}

func (t *table) Recover(ctx context.Context, key string, by int64) (mark int64, err error) {
	err = inTx(ctx, t.db, func(tx *sql.Tx) error {
		r, err := t.read(ctx, tx, key, forUpdate)
		if mark = r.Recovered(by); err != nil || mark == r.Mark {
			return err
		}
		return t.move(ctx, tx, r, mark-1, mark)
	})
	return mark, err
}

func (t *table) Advance(ctx context.Context, key string, to int64) error {
	return inTx(ctx, t.db, func(tx *sql.Tx) error {
		r, err := t.read(ctx, tx, key, forUpdate)
		if err != nil {
			return err
		}
		if err := r.CheckAdvance(to); err != nil || to == r.Mark {
			return err
		}
		return t.move(ctx, tx, r, to-1, to)
	})
}

func (t *table) Create(ctx context.Context, key string, start, step int64) error {
	value, third := start-t.lag, step
	if t.stepColumn == noColumn {
		third = value
	}
	unfit := fmt.Errorf("%w: key %q from %d does not fit table %s; mind the length and character set of its column %s",
		firn.ErrInvalid, key, start, t.name, t.keyColumn)
	err := inTx(ctx, t.db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, translate(t.kind, t.insert), key, value, third); err != nil {
			return err
		}
		// Outside strict mode MySQL cuts what does not fit, and only warns.
		r, err := t.read(ctx, tx, key, "")
		if errors.Is(err, firn.ErrUnknownKey) || err == nil && (r.Name != key || r.Mark != start) {
			return unfit
		}
		return err
	})
	if err == nil {
		if t.stepColumn == noColumn && step != segment.DefaultStep {
			t.logger.Warn("the table has no column for a step, so the key has the default one",
				"table", t.name, "key", key, "step", segment.DefaultStep)
		}
		return nil
	}
	if existing, getErr := t.Get(ctx, key); getErr == nil {
		return ledger.Exists(existing.Name)
	}
	switch {
	case isForeignText(err) || isMySQL(err, errTooLong, errDuplicate):
		return unfit
	case isMySQL(err, errNoTable):
		return fmt.Errorf("%w: %s", firn.ErrInvalid, t.absent())
	}
	return err
}

func (t *table) List(ctx context.Context) ([]ledger.Entry, error) {
	var entries []ledger.Entry
	err := inTx(ctx, t.db, func(tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, translate(t.kind, t.selectRows()))
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			r, err := t.scan(rows.Scan)
			if err != nil {
				return err
			}
			entries = append(entries, r.Entry)
		}
		return rows.Err()
	})
	if isMySQL(err, errNoTable) {
		return nil, fmt.Errorf("%w: %s", firn.ErrInvalid, t.absent())
	}
	slices.SortFunc(entries, func(a, b ledger.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

func (t *table) read(ctx context.Context, tx *sql.Tx, key, lock string) (row, error) {
	query := t.selectRows() + " WHERE " + t.keyColumn + " = ?" + lock
	r, err := t.scan(tx.QueryRowContext(ctx, translate(t.kind, query), key).Scan)
	switch {
	case errors.Is(err, sql.ErrNoRows) || isForeignText(err):
		return row{}, ledger.Unknown(key)
	case isMySQL(err, errNoTable):
		return row{}, fmt.Errorf("%w %q: %s", firn.ErrUnknownKey, key, t.absent())
	}
	return r, err
}

// move sets the mark of a row that was read under its lock. It trusts neither the
// lock, which MyISAM does not take, nor the column, which may be too narrow.
func (t *table) move(ctx context.Context, tx *sql.Tx, old row, first, mark int64) error {
	update, args := "UPDATE "+t.name+" SET "+t.valueColumn+" = ?", []any{mark - t.lag}
	if t.beginColumn != "" {
		update, args = update+", "+t.beginColumn+" = ?", append(args, first)
	}
	update, args = update+" WHERE "+t.keyColumn+" = ?", append(args, old.Name)
	if old.value != nil {
		update, args = update+" AND "+t.valueColumn+" = ?", append(args, *old.value)
	}
	result, err := tx.ExecContext(ctx, translate(t.kind, update), args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err != nil {
		return err
	}
	stored, err := t.read(ctx, tx, old.Name, "")
	if err == nil && (changed != 1 || stored.Mark < mark) {
		return fmt.Errorf("table %s did not take mark %d for key %q; it needs transactions, %s as its primary key and %s as a BIGINT",
			t.name, mark, old.Name, t.keyColumn, t.valueColumn)
	}
	return err
}

func (t *table) absent() string {
	return fmt.Sprintf("the database has no table %s; name the database of the old servers", t.name)
}
