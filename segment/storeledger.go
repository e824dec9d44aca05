package segment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/store"
)

// The attributes of a key's record. They are stored, so they never change.
const (
	attrStep   = "step"
	attrHalted = "halted" // present on a halted key: the highest mark that any process has noted
)

// longestConflictDelay keeps a stale replica or many writers from being polled in a tight loop.
const longestConflictDelay = 50 * time.Millisecond

// storeLedger keeps each key in one record of a store.
type storeLedger struct {
	store  store.Store
	prefix string
}

func (l storeLedger) Get(ctx context.Context, key string) (ledger.Entry, error) {
	rec, err := l.store.Get(ctx, l.prefix+key)
	if errors.Is(err, store.ErrNotFound) {
		return ledger.Entry{}, ledger.Unknown(key)
	}
	return l.entry(rec), err
}

func (l storeLedger) List(ctx context.Context) ([]ledger.Entry, error) {
	recs, err := l.store.List(ctx, l.prefix)
	if err != nil {
		return nil, err
	}
	entries := make([]ledger.Entry, len(recs))
	for i, rec := range recs {
		entries[i] = l.entry(rec)
	}
	return entries, nil
}

func (l storeLedger) Create(ctx context.Context, key string, start, step int64) error {
	rec := store.Record{Name: l.prefix + key, Mark: start, Attrs: map[string]string{attrStep: strconv.FormatInt(step, 10)}}
	_, err := l.store.Put(ctx, rec)
	if errors.Is(err, store.ErrConflict) {
		return ledger.Exists(key)
	}
	return err
}

func (l storeLedger) Advance(ctx context.Context, key string, to int64) error {
	tried := false
	return l.update(ctx, key, func(rec *store.Record) error {
		if rec.Version == 0 {
			return ledger.Unknown(key)
		}
		entry := l.entry(*rec)
		if tried && !entry.Halted {
			to = max(to, rec.Mark) // our write may have happened, and others have reserved since
		}
		if err := entry.CheckAdvance(to); err != nil {
			return err
		}
		rec.Mark, tried = to, true
		delete(rec.Attrs, attrHalted)
		return nil
	})
}

func (l storeLedger) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	var (
		grant   ledger.Grant
		entry   ledger.Entry // as last read
		halting bool
	)
	err := l.update(ctx, req.Key, func(rec *store.Record) (err error) {
		entry = l.entry(*rec)
		halting = entry.Halted || max(rec.Mark, 0) < req.Granted
		switch {
		case rec.Version == 0 && req.Granted == 0:
			return ledger.Unknown(req.Key)
		case req.Halted && entry.Halted && entry.HighestMark >= req.Granted:
			return ledger.Halted(req.Key, entry.HighestMark)
		case halting:
			// The read may merely be stale. If so this write conflicts, and we read again.
			if rec.Version == 0 {
				rec.Attrs[attrStep] = strconv.FormatInt(req.Step, 10)
			}
			rec.Attrs[attrHalted] = strconv.FormatInt(max(entry.HighestMark, req.Granted), 10)
			return nil
		}
		grant.Step = entry.Step
		grant.Range, err = ledger.Cut(req.Key, rec.Mark, req.Count)
		rec.Mark = grant.End()
		return err
	})
	switch {
	case entry.Halted || halting && err == nil: // a noted halt holds even if the store now refuses writes
		return ledger.Grant{}, ledger.Halted(req.Key, max(entry.HighestMark, req.Granted))
	case err != nil:
		return ledger.Grant{}, err
	}
	return grant, nil
}

// update reads a key's record, lets change edit it and writes it back, until a
// write is acknowledged. A missing record has version 0 and mark 0. A write that
// seemed to conflict may have happened; then its range is a gap, as it must be.
func (l storeLedger) update(ctx context.Context, key string, change func(*store.Record) error) error {
	for conflicts := 0; ; conflicts++ {
		read, err := l.store.Get(ctx, l.prefix+key)
		if errors.Is(err, store.ErrNotFound) {
			read = store.Record{}
		} else if err != nil {
			return err
		}
		rec := store.Record{Name: l.prefix + key, Mark: read.Mark, Version: read.Version, Attrs: map[string]string{}}
		maps.Copy(rec.Attrs, read.Attrs)
		if err := change(&rec); err != nil {
			return err
		}
		if _, err = l.store.Put(ctx, rec); !errors.Is(err, store.ErrConflict) {
			return err
		}
		if err := wait.For(ctx, min(time.Duration(conflicts)*time.Millisecond, longestConflictDelay)); err != nil {
			return fmt.Errorf("key %q changed under %d writes in a row: %w", key, conflicts+1, err)
		}
	}
}

// entry reads a record leniently, since a DBA may have written it: an unreadable
// step is the default one, and a halt with an unreadable mark is still a halt.
func (l storeLedger) entry(rec store.Record) ledger.Entry {
	entry := ledger.Entry{Name: strings.TrimPrefix(rec.Name, l.prefix), Mark: rec.Mark, Step: DefaultStep}
	if step, err := strconv.ParseInt(rec.Attrs[attrStep], 10, 64); err == nil && step > 0 {
		entry.Step = step
	}
	if noted, halted := rec.Attrs[attrHalted]; halted {
		highest, _ := strconv.ParseInt(noted, 10, 64)
		entry.Halted, entry.HighestMark = true, max(highest, rec.Mark)
	}
	return entry
}
