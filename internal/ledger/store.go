package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// longestConflictDelay keeps a stale replica or many writers from being polled in a tight loop.
	longestConflictDelay = 50 * time.Millisecond

	// spaceAge is how old the last read of the space may be when a range is reserved.
	spaceAge = time.Second

	holderBytes = 8
)

// storeLedger keeps each key in one record of a store.
type storeLedger struct {
	store  store.Store
	member *space.Member
	prefix string
	holder string // what its grants are listed under

	looked atomic.Bool // the store was found to be the right one

	// A write that only half of a mirror takes burns its range. So after one, a
	// write that reserves nothing must be acknowledged before the next range is tried.
	halfWritten atomic.Bool
}

// InStore returns a ledger of a namespace's keys in Firn's own records. Each
// holder of ranges needs a ledger of its own.
func InStore(st store.Store, namespace string, member *space.Member) Ledger {
	return &storeLedger{store: st, member: member, prefix: names.Keys(namespace), holder: space.NewName()[:holderBytes]}
}

func (l *storeLedger) Get(ctx context.Context, key string) (Entry, error) {
	rec, err := l.read(ctx, key)
	if err == nil && !rec.Exists() {
		err = cmp.Or(l.lookUnlessEntered(ctx), Unknown(key))
	}
	return l.entry(rec), err
}

// lookUnlessEntered finds a wrong store, which would otherwise just seem to lack keys.
func (l *storeLedger) lookUnlessEntered(ctx context.Context) error {
	if status := l.member.Status(); status.Space.Exists() || l.looked.Load() {
		return status.Refusal
	}
	_, err := l.member.Look(ctx)
	l.looked.Store(err == nil)
	return err
}

func (l *storeLedger) List(ctx context.Context) ([]Entry, error) {
	if err := l.lookUnlessEntered(ctx); err != nil && !errors.Is(err, space.ErrEmptied) {
		return nil, err
	}
	recs, err := l.store.List(ctx, l.prefix)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(recs))
	for i, rec := range recs {
		if err := stored.Record(rec).RefuseFence(); err != nil {
			return nil, err
		}
		entries[i] = l.entry(stored.Record(rec))
	}
	return entries, nil
}

func (l *storeLedger) Create(ctx context.Context, key string, start, step int64) error {
	if _, err := l.member.Enter(ctx, 0); err != nil {
		return err
	}
	rec := store.Record{Name: l.prefix + key, Mark: start, Attrs: map[string]string{stored.Step: strconv.FormatInt(step, 10)}}
	_, err := l.store.Put(ctx, rec)
	if errors.Is(err, store.ErrConflict) {
		return Exists(key)
	}
	if err != nil {
		return err
	}
	// A move fences the space first, and may have ended without seeing this key.
	if _, err := l.member.Enter(ctx, 0); errors.Is(err, firn.ErrMismatch) {
		return err
	}
	return nil
}

func (l *storeLedger) Advance(ctx context.Context, key string, to int64) error {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil {
		return err
	}
	tried := false
	return l.update(ctx, key, func(rec *stored.Record) error {
		if !rec.Exists() {
			return Unknown(key)
		}
		entry := l.entry(*rec)
		if tried && !entry.Halted {
			to = max(to, rec.Mark) // our write may have happened, and others have reserved since
		}
		if err := entry.CheckAdvance(to); err != nil {
			return err
		}
		if rec.Mark, tried = to, true; entry.Halted {
			recall(*rec)
		}
		return nil
	})
}

// Recover is part of a recovery, which has checked the space itself.
func (l *storeLedger) Recover(ctx context.Context, key string, by int64) (mark int64, err error) {
	err = l.update(ctx, key, func(rec *stored.Record) error {
		if !rec.Exists() {
			return Unknown(key)
		}
		rec.Mark = l.entry(*rec).Recovered(by)
		mark = rec.Mark
		recall(*rec)
		return nil
	})
	return mark, err
}

func (l *storeLedger) Reserve(ctx context.Context, req Request) (Grant, error) {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil {
		return Grant{}, err
	}
	for {
		var grant Grant
		err := l.updateUnlessLost(ctx, req, func(rec *stored.Record) (err error) {
			if !rec.Exists() {
				return Unknown(req.Key)
			}
			if grant = (Grant{}); l.halfWritten.Load() {
				return nil
			}
			grant.Step, grant.Recalled = l.entry(*rec).Step, isRecalled(*rec, req)
			grant.Range, err = Cut(req.Key, rec.Mark, req.Count)
			rec.Mark = grant.End()
			noteGrant(*rec, l.holder, grant.End())
			return err
		})
		if err != nil {
			return Grant{}, err
		}
		if grant.Count > 0 {
			return grant, nil
		}
	}
}

var errNoWrite = errors.New("nothing to write")

func (l *storeLedger) Check(ctx context.Context, req Request) (recalled bool, err error) {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil && !errors.Is(err, space.ErrEmptied) {
		return false, err
	}
	err = l.updateUnlessLost(ctx, req, func(rec *stored.Record) error {
		recalled = isRecalled(*rec, req)
		return errNoWrite
	})
	if errors.Is(err, errNoWrite) {
		return recalled, nil
	}
	return false, err
}

func isRecalled(rec stored.Record, req Request) bool {
	return req.Granted > 0 && req.Granted <= rec.Number(stored.Recalled)
}

// updateUnlessLost is update for a key that is not halted and still has the
// caller's last grant. Any other key it halts, noting how far that grant reached.
func (l *storeLedger) updateUnlessLost(ctx context.Context, req Request, change func(*stored.Record) error) error {
	var (
		entry Entry // as last read
		lost  bool
	)
	err := l.update(ctx, req.Key, func(rec *stored.Record) error {
		entry, lost = l.entry(*rec), l.hasLost(*rec, req)
		switch {
		case !entry.Halted && !lost:
			return change(rec)
		case req.Halted && entry.Halted && entry.HighestMark >= req.Granted:
			return errNoWrite
		}
		if !entry.Halted {
			// Another space's store must not be halted for lacking our ranges.
			if _, err := l.member.Enter(ctx, 0); err != nil && !errors.Is(err, space.ErrEmptied) {
				return err
			}
		}
		// The read may merely be stale. If so this write conflicts, and we read again.
		if !rec.Exists() {
			rec.Attrs[stored.Step] = strconv.FormatInt(req.Step, 10)
		}
		rec.Attrs[stored.Halted] = strconv.FormatInt(max(entry.HighestMark, req.Granted), 10)
		if req.Granted > 0 && !req.Secondhand {
			noteGrant(*rec, l.holder, req.Granted) // or it would halt again after an advance by an older release
		}
		return nil
	})
	highest := max(entry.HighestMark, req.Granted)
	switch {
	case err != nil && !errors.Is(err, errNoWrite) && l.member.Status().Space.ViaMirror():
		// A stale read can leave a halt in one store, which counts for nothing until both have taken it.
	case entry.Halted: // a noted halt holds even if the store now refuses writes
		return Halted(req.Key, highest)
	case lost && err == nil:
		return Lost(req.Key, highest)
	}
	return err
}

// hasLost reports whether rec cannot stem from the write that made the caller's last grant.
func (l *storeLedger) hasLost(rec stored.Record, req Request) bool {
	return req.IsAbove(rec.Mark) || !req.Secondhand && readGrants(rec).lacks(l.holder, req.Granted)
}

// update reads a key's record, lets change edit it and writes it back, until a
// write is acknowledged. A missing record has version 0 and mark 0. A write that
// seemed to conflict may have happened; then its range is a gap, as it must be.
func (l *storeLedger) update(ctx context.Context, key string, change func(*stored.Record) error) error {
	for conflicts := 0; ; conflicts++ {
		read, err := l.read(ctx, key)
		if err != nil {
			return err
		}
		rec := read.Clone()
		if err := change(&rec); err != nil {
			return err
		}
		_, err = l.store.Put(ctx, store.Record(rec))
		if !errors.Is(err, store.ErrConflict) || errors.Is(err, stored.ErrHalfWritten) {
			l.halfWritten.Store(err != nil && l.member.Status().Space.ViaMirror())
		}
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		if err := wait.For(ctx, min(time.Duration(conflicts)*time.Millisecond, longestConflictDelay)); err != nil {
			return fmt.Errorf("key %q changed under %d writes in a row: %w", key, conflicts+1, err)
		}
	}
}

// read returns a key's record, which may be absent, and refuses a fence.
func (l *storeLedger) read(ctx context.Context, key string) (stored.Record, error) {
	rec, err := l.store.Get(ctx, l.prefix+key)
	if errors.Is(err, store.ErrNotFound) {
		return stored.Record{Name: l.prefix + key}, nil
	}
	return stored.Record(rec), cmp.Or(err, stored.Record(rec).RefuseFence())
}

// entry reads a record leniently, since a DBA may have written it: an unreadable
// step is the default one, and a halt with an unreadable mark is still a halt.
func (l *storeLedger) entry(rec stored.Record) Entry {
	entry := Entry{Name: strings.TrimPrefix(rec.Name, l.prefix), Mark: rec.Mark, Step: DefaultStep}
	if step := rec.Number(stored.Step); step > 0 {
		entry.Step = step
	}
	if _, halted := rec.Attrs[stored.Halted]; halted {
		entry.Halted, entry.HighestMark = true, max(rec.Number(stored.Halted), rec.Mark)
	}
	return entry
}
