package backfill

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
)

// maxSparseness is how many integer keys a row may span before a join beats an array.
const maxSparseness = 4

// A batch is some empty rows, in key order.
type batch struct {
	width int      // columns in the key
	keys  []string // width for each row
	times []any    // as the driver gave them; only with a time column
	ids   []firn.ID
}

func (b *batch) size() int       { return len(b.keys) / b.width }
func (b *batch) key(row int) key { return b.keys[row*b.width:][:b.width] }

func (b *batch) part(from, to int) *batch {
	return &batch{width: b.width, keys: b.keys[from*b.width : to*b.width], ids: b.ids[from:to]}
}

// selectKeys returns the select list of the key, and cells to scan it into k.
func (j *Job) selectKeys() (list string, k key, cells []any) {
	k = make(key, len(j.key))
	for i := range k {
		cells = append(cells, &k[i])
	}
	return j.eachKey(", ", func(_ int, c *column) string { return c.asKey }), k, cells
}

// firstEmpty returns nil if the column is full.
func (j *Job) firstEmpty(ctx context.Context) (first key, err error) {
	list, k, cells := j.selectKeys()
	query := fmt.Sprintf("SELECT %s FROM %s t WHERE %s ORDER BY %s LIMIT 1", list, j.name, j.isEmpty(), j.keyList())
	err = j.each(ctx, query, nil, cells, func() { first = k })
	return first, err
}

// eachBatch walks the key from first to its end. The queries read filled rows
// too, so that each is short however few rows are empty.
func (j *Job) eachBatch(ctx context.Context, first key, visit func(*batch) error) error {
	list, k, cells := j.selectKeys()
	var empty bool
	var moment any
	list, cells = list+", "+j.isEmpty(), append(cells, &empty)
	if j.time != nil {
		list, cells = list+", "+j.time.asTime, append(cells, &moment)
	}
	b := &batch{width: len(k)}
	copy(k, first)
	for from := j.compareKey(">=", first); ; {
		b.keys, b.times = b.keys[:0], b.times[:0]
		dense, err := j.takeDense(ctx, b, from, k)
		read := 0
		if err == nil && !dense {
			query := fmt.Sprintf("SELECT %s FROM %s t WHERE %s ORDER BY %s LIMIT %d", list, j.name, from, j.keyList(), j.Batch)
			err = j.each(ctx, query, nil, cells, func() {
				if read++; empty {
					b.keys, b.times = append(b.keys, k...), append(b.times, moment)
				}
			})
		}
		if err == nil && b.size() > 0 {
			err = visit(b)
		}
		if err != nil || !dense && read < j.Batch {
			return err
		}
		next := j.compareKey(">", k)
		if next == from {
			return fmt.Errorf("cannot get past row %s, because its key does not equal its own text; a FLOAT key does that", j.describeKey(k))
		}
		from = next
	}
}

// takeDense spares the reading of rows when their times are not needed and most
// of the integers after k are empty rows. The batch is then every one of those
// integers, row or not, and k moves to the last.
func (j *Job) takeDense(ctx context.Context, b *batch, from string, k key) (bool, error) {
	if j.time != nil || len(k) > 1 || !j.key[0].integer || j.key[0].loose {
		return false, nil
	}
	start, err := strconv.ParseInt(k[0], 10, 64)
	if err != nil || start > math.MaxInt64-MaxBatch {
		return false, nil
	}
	var empty int
	var lo, hi sql.NullInt64
	err = j.scan(ctx, fmt.Sprintf("SELECT COUNT(*), MIN(%s), MAX(%[1]s) FROM %s t WHERE %s AND %[1]s < %[4]d AND %s",
		j.keyList(), j.name, from, start+int64(j.Batch), j.isEmpty()), &empty, &lo, &hi)
	if err != nil || 2*empty <= j.Batch {
		return false, err
	}
	for number := lo.Int64; number <= hi.Int64; number++ {
		b.keys = append(b.keys, strconv.FormatInt(number, 10))
	}
	k[0] = b.keys[len(b.keys)-1]
	return true, nil
}

// write stores the batch's IDs in the rows that are still empty, and counts
// those. It yields to other transactions, and comes back for fewer rows at once.
func (j *Job) write(ctx context.Context, b *batch) (written int64, err error) {
	deadline := time.Now().Add(maxLockWait)
	for from, size := 0, b.size(); from < b.size(); {
		to := min(from+size, b.size())
		n, err := j.commit(ctx, b.part(from, to))
		switch {
		case err == nil:
			written, from, size = written+n, to, min(2*size, b.size())
			deadline = time.Now().Add(maxLockWait)
			continue
		case !j.dialect.isContention(err):
			return written, err
		case time.Now().After(deadline):
			return written, fmt.Errorf("another transaction has held its locks for %s: %w", maxLockWait, err)
		}
		size = max(1, size/4)
		if err := wait.For(ctx, retryDelay); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (j *Job) commit(ctx context.Context, b *batch) (int64, error) {
	statement, args := j.rangeUpdate(b)
	if statement == "" {
		statement, args = j.dialect.joinUpdate(j.table, b)
	}
	// Not autocommit: a statement that outlives a killed run must not commit.
	tx, err := j.conn.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback() //nolint:errcheck // the first error is the one to report
	off, on := j.skipTriggers()
	if err := execAll(ctx, tx, off); err != nil {
		return 0, err
	}
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	written, err := result.RowsAffected()
	if err != nil {
		return 0, err
	}
	if err := execAll(ctx, tx, on); err != nil {
		return 0, err
	}
	return written, tx.Commit()
}

func execAll(ctx context.Context, tx *sql.Tx, statements []string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// rangeUpdate serves integer keys that lie close together: one scan of their
// range, with the key as an index into the IDs. For other keys it returns "".
func (j *Job) rangeUpdate(b *batch) (statement string, args []any) {
	if b.width > 1 || !j.key[0].integer {
		return "", nil
	}
	lo, err := strconv.ParseInt(b.keys[0], 10, 64)
	if err != nil {
		return "", nil
	}
	ids := make([]int64, 0, b.size())
	for i, text := range b.keys {
		number, err := strconv.ParseInt(text, 10, 64)
		index := uint64(number - lo)
		if err != nil || index >= uint64(maxSparseness*b.size()) {
			return "", nil
		}
		ids = slices.Grow(ids, int(index)+1-len(ids))[:index+1]
		ids[index] = int64(b.ids[i])
	}
	keyColumn := "t." + j.key[0].quoted
	id, arg := j.dialect.element(ids, fmt.Sprintf("%s - (%d)", keyColumn, lo))
	statement = fmt.Sprintf("UPDATE %s AS t SET %s = %s%s WHERE %s BETWEEN %d AND %d AND %s",
		j.name, j.target.quoted, id, j.keepTimestamps(), keyColumn, lo, lo+int64(len(ids)-1), j.isEmpty())
	if len(ids) == b.size() {
		return statement, []any{arg}
	}
	// A row that has appeared in a gap waits for the next sweep.
	statement += " AND " + id + " <> 0"
	if j.Kind == "mysql" { // whose parameters have no numbers
		return statement, []any{arg, arg}
	}
	return statement, []any{arg}
}

// keepTimestamps returns the assignments that stop MySQL from stamping the rows as changed.
func (t *table) keepTimestamps() (assignments string) {
	for _, c := range t.columns {
		if c.selfTimed {
			assignments += fmt.Sprintf(", t.%s = t.%[1]s", c.quoted)
		}
	}
	return assignments
}
