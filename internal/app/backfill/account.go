package backfill

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// These are stored, so they never change.
const (
	attrWorker  = "worker"
	attrPending = "pending"
	attrRun     = "run"
)

const (
	storeTimeout = 30 * time.Second
	maxRewrites  = 5 // of one note, over a record whose version keeps changing
)

// An account is the store's record of the worker that fills one column, and of
// how many IDs it has written there: the record's mark.
//
// A later run learns from the column itself which IDs are taken. That is safe
// only if none has gone with a deleted row or a replaced table, so the run keeps
// the worker if the count agrees, and otherwise sets a new one aside.
type account struct {
	name   string
	run    string       // random; tells this run's notes from any other's
	seen   store.Record // as last read or written
	usable bool         // the worker is this column's, and all its IDs are there

	worker  int64
	written int64
	pending int64 // IDs of a batch that may or may not have been committed
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// openAccount reads the record, if there is one, and compares it with the column.
func (p *Plan) openAccount(ctx context.Context) error {
	j, a := p.job, &p.account
	a.name = names.Backfills(p.Namespace) + digest(j.Database, j.identity, j.name, j.target.name)
	a.run = rand.Text()
	getCtx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	record, err := p.Store.Get(getCtx, a.name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("read %s from the store: %w", a.name, err)
	}
	if err == nil {
		var workerErr, pendingErr error
		a.worker, workerErr = strconv.ParseInt(record.Attrs[attrWorker], 10, 64)
		a.pending, pendingErr = strconv.ParseInt(record.Attrs[attrPending], 10, 64)
		a.seen, a.written, a.usable = record, record.Mark, workerErr == nil && pendingErr == nil
	}
	return p.checkAccount(ctx)
}

// checkAccount reads the worker's IDs into the sequencer, and gives the worker up if their count is off.
func (p *Plan) checkAccount(ctx context.Context) error {
	a := &p.account
	present, err := p.resetSequencer(ctx)
	if err != nil || !a.usable {
		return err
	}
	if present == a.written || present == a.written+a.pending {
		a.written, a.pending = present, 0
		return nil
	}
	p.job.Notice(fmt.Sprintf("An earlier run wrote %d IDs of worker %d, and the column now has %d. So that none comes back, this run needs a new worker.",
		a.written, a.worker, present))
	a.usable = false
	_, err = p.resetSequencer(ctx)
	return err
}

// claimAccount sets a worker aside if none can be kept, and readies the sequencer for the fill.
func (p *Plan) claimAccount(ctx context.Context) (err error) {
	a := &p.account
	// Rows may have gone during the survey.
	if err := p.checkAccount(ctx); err != nil {
		return err
	}
	if a.usable {
		p.job.Notice(fmt.Sprintf("Going on with worker %d, which an earlier run set aside.", a.worker))
	} else {
		if a.worker, err = p.SetAside(ctx, fmt.Sprintf("backfill of %.100s", p.job)); err != nil {
			return err
		}
		a.usable = true
		// Even a new worker's bits may occur in values that came from elsewhere.
		if a.written, err = p.resetSequencer(ctx); err != nil {
			return err
		}
	}
	return p.notePending(context.WithoutCancel(ctx), 0)
}

// notePending records that a batch is about to be written. It fails if another run has taken the account over.
func (p *Plan) notePending(ctx context.Context, pending int64) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	a := &p.account
	err := a.write(ctx, p.Store, store.Record{Name: a.name, Mark: a.written, Attrs: map[string]string{
		attrWorker: strconv.FormatInt(a.worker, 10), attrPending: strconv.FormatInt(pending, 10), attrRun: a.run,
	}})
	if err != nil {
		return fmt.Errorf("note the progress in the store: %w", err)
	}
	return nil
}

// write stores the note unless another run has written since. A conflict alone does not
// show that: a mirror's version also changes when one of its stores is repaired or wiped.
func (a *account) write(ctx context.Context, st store.Store, note store.Record) (err error) {
	for range maxRewrites {
		note.Version = a.seen.Version
		if note.Version, err = st.Put(ctx, note); err == nil {
			a.seen = note
		}
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		found, err := st.Get(ctx, a.name)
		if err != nil {
			return err
		}
		if found.Attrs[attrRun] != a.run && !stored.SameContent(stored.Record(found), stored.Record(a.seen)) {
			return fmt.Errorf("another run has taken over this column's backfill: %w", store.ErrConflict)
		}
		a.seen = found
	}
	return err
}

func (p *Plan) noteWritten(ctx context.Context, written int64) error {
	p.account.written += written
	return p.notePending(ctx, 0)
}
