// Package backfill fills an ID column of a live table, in key order and in
// short transactions. It writes only where the column is NULL or 0.
// It also writes the SQL with which the user then makes those IDs the key; see [Move].
package backfill

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
)

// The rows of one transaction.
const (
	DefaultBatch = 5000
	MaxBatch     = 50_000
)

const (
	// maxSweeps bounds the chase after writers that keep adding empty rows.
	maxSweeps = 3

	// maxLockWait bounds the wait for another backfill, and for a locked row.
	maxLockWait = time.Minute
	retryDelay  = 100 * time.Millisecond
)

// Options say what to fill.
type Options struct {
	Kind          string // "sqlite", "mysql" or "postgres"
	Database      string // names the database, without a password
	Table, Column string // without a column, the job can only [Job.ReadMove]
	TimeColumn    string // optional
	Batch         int
	Triggers      string   // [FireTriggers] or [SkipTriggers]; if empty, only harmless ones may fire
	References    []string // columns that hold the key without a foreign key, as TABLE.COLUMN

	Notice   func(message string) // what the user should know meanwhile
	Progress func(rows int64)     // called after each transaction, with the rows that it filled
}

// A Job is one connection to the table. It is not safe for concurrent use.
type Job struct {
	Options
	session
	*table
	dialect  dialect
	db       *sql.DB
	triggers []trigger // those that the fill sets off
}

// Open finds the table and checks its columns. It writes nothing.
func Open(ctx context.Context, db *sql.DB, opts Options) (*Job, error) {
	if opts.Batch < 1 || opts.Batch > MaxBatch {
		return nil, invalid("a batch is 1 to %d rows, not %d", MaxBatch, opts.Batch)
	}
	s, d, err := connect(ctx, db, opts.Kind)
	if err != nil {
		return nil, err
	}
	j := &Job{Options: opts, session: s, dialect: d, db: db}
	if err := j.inspect(ctx); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Job) inspect(ctx context.Context) error {
	warnings, err := j.dialect.checkServer(ctx)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		j.Notice("WARNING: " + warning)
	}
	if m, ok := j.dialect.(*mysql); ok && m.lacksJSONTable {
		j.Batch = min(j.Batch, maxUnionRows)
	}
	switch j.table, err = findTable(ctx, j.dialect, j.Table); {
	case err != nil:
		return err
	case j.table == nil:
		return invalid("%s has no table %q that this account can see; name it as TABLE or SCHEMA.TABLE", j.Database, j.Table)
	case j.Column == "":
		return nil
	}
	if err := j.choose(j.Options); err != nil {
		return err
	}
	return j.findTriggers(ctx)
}

// Close ends the session, and with it the lock.
func (j *Job) Close() {
	j.dialect.unlock()
	j.close()
}

// Lock keeps other backfills off the column. The session that writes holds the
// lock, so even a killed run's last transaction is over before the next run starts.
func (j *Job) Lock(ctx context.Context) error {
	for try := 0; ; try++ {
		if locked, err := j.dialect.tryLock(ctx, j.table); locked || err != nil {
			return err
		}
		switch try {
		case 0:
			j.Notice(fmt.Sprintf("Another backfill is running here; waiting up to %s for it.", maxLockWait))
		case int(maxLockWait / retryDelay):
			return fmt.Errorf("another backfill of %s is still running; let it finish, or stop it and run this again", j)
		}
		if err := wait.For(ctx, retryDelay); err != nil {
			return err
		}
	}
}

// String names the column.
func (j *Job) String() string { return j.name + "." + j.target.quoted }

// Counts describe the column at one moment.
type Counts struct{ Rows, Empty int64 }

// Count reads how much there is to do.
func (j *Job) Count(ctx context.Context) (c Counts, err error) {
	err = j.scan(ctx, fmt.Sprintf("SELECT COUNT(*), COUNT(*) - COUNT(NULLIF(%s, 0)) FROM %s", j.target.quoted, j.name), &c.Rows, &c.Empty)
	return c, err
}

// An assigner chooses the IDs of a batch.
type assigner interface {
	assign(ctx context.Context, b *batch) error
	// noteWritten is told how many of them were written, when that is certain.
	noteWritten(ctx context.Context, written int64) error
}

// Fill gives the empty rows IDs from source, in key order, and checks the
// column. Rows that it counts as empty arrived during its last sweep.
func (j *Job) Fill(ctx context.Context, source firn.Source) (Counts, error) {
	return j.fill(ctx, sourceAssigner{source})
}

type sourceAssigner struct{ source firn.Source }

func (a sourceAssigner) assign(ctx context.Context, b *batch) (err error) {
	b.ids, err = a.source.AppendIDs(ctx, b.ids[:0], b.size())
	return err
}

func (sourceAssigner) noteWritten(context.Context, int64) error { return nil }

func (j *Job) fill(ctx context.Context, a assigner) (Counts, error) {
	var previous key
	for sweeps := 0; ; sweeps++ {
		first, err := j.firstEmpty(ctx)
		switch {
		case err != nil:
			return Counts{}, err
		case first != nil && first.equal(previous):
			return Counts{}, fmt.Errorf("row %s is empty again after its UPDATE; look for a trigger, rule or writer that clears %s", j.describeKey(first), j)
		case first == nil || sweeps == maxSweeps:
			return j.Check(ctx)
		}
		if err := j.fillFrom(ctx, first, a); err != nil {
			return Counts{}, err
		}
		previous = first
	}
}

func (j *Job) fillFrom(ctx context.Context, first key, a assigner) error {
	return j.eachBatch(ctx, first, func(b *batch) error {
		if err := a.assign(ctx, b); err != nil {
			return err
		}
		written, err := j.write(ctx, b)
		if err != nil {
			return fmt.Errorf("fill the rows from %s: %w", j.describeKey(b.key(0)), err)
		}
		// Even an interrupted run notes its last commit.
		if err := a.noteWritten(context.WithoutCancel(ctx), written); err != nil {
			return err
		}
		j.Progress(written)
		return nil
	})
}

// Check counts the rows, and fails if two have one ID.
func (j *Job) Check(ctx context.Context) (Counts, error) {
	var rows, filled, different int64
	err := j.scan(ctx, fmt.Sprintf("SELECT COUNT(*), COUNT(NULLIF(%s, 0)), COUNT(DISTINCT NULLIF(%[1]s, 0)) FROM %s", j.target.quoted, j.name),
		&rows, &filled, &different)
	if err != nil || filled == different {
		return Counts{rows, rows - filled}, err
	}
	repeats, err := j.texts(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s <> 0 GROUP BY %[1]s HAVING COUNT(*) > 1 ORDER BY 1 LIMIT %[3]d",
		j.target.quoted, j.name, maxExamples))
	if err != nil {
		return Counts{}, err
	}
	return Counts{}, fmt.Errorf("the column is not unique: %d filled rows of %s have %d different values, and these repeat: %v; set the extra ones to NULL and run this again",
		filled, j, different, repeats)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", firn.ErrInvalid, fmt.Sprintf(format, args...))
}
