package ledger

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// spaceAge is how old the last read of the space may be when a range is reserved.
	spaceAge = time.Second

	holderBytes = 8
)

// storeLedger keeps each key's mark in one record of a store.
type storeLedger struct {
	store  store.Store
	member *space.Member
	holder string // what its grants are listed under

	namespace                string
	keys, counters, families string // prefixes

	clock storeClock
	kinds kinds
	index atomic.Pointer[familyIndex]

	looked atomic.Bool // the store was found to be the right one

	// A write that only half of a mirror takes burns its range. So after one, a
	// write that reserves nothing must be acknowledged before the next range is tried.
	halfWritten atomic.Bool
}

// InStore returns a ledger of a namespace's keys in Firn's own records. Each
// holder of ranges needs a ledger of its own.
func InStore(st store.Store, namespace string, member *space.Member) Catalog {
	l := &storeLedger{
		store: st, member: member, holder: space.NewName()[:holderBytes], namespace: namespace,
		keys: names.Keys(namespace), counters: names.Counters(namespace), families: names.Families(namespace),
	}
	if shared, ok := clock.Shared(st); ok {
		l.clock.remote = shared
	}
	return l
}

func (l *storeLedger) Get(ctx context.Context, key string) (Entry, error) {
	rec, err := l.findToIssue(ctx, key, nil)
	switch {
	case err != nil:
		return Entry{}, err
	case !rec.exists():
		return Entry{}, cmp.Or(l.lookUnlessEntered(ctx), rec.whyAbsent, Unknown(key))
	case rec.retired():
		return Entry{}, Retired(key)
	}
	return l.entry(rec), nil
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

func (l *storeLedger) Reserve(ctx context.Context, req Request) (Grant, error) {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil {
		return Grant{}, err
	}
	if err := req.Turn.await(ctx); err != nil {
		return Grant{}, err
	}
	for {
		var grant Grant
		var mayBeNew bool
		err := l.updateUnlessLost(ctx, req, func(rec *record) (err error) {
			mayBeNew = req.Granted == 0 && rec.Attrs[stored.Family] != ""
			switch grant = (Grant{}); {
			case !rec.exists():
				return cmp.Or(rec.whyAbsent, Unknown(req.Key))
			case rec.retired():
				return Retired(req.Key)
			case l.halfWritten.Load():
				return nil
			}
			grant, err = l.cut(ctx, rec, req)
			return err
		})
		if err == nil && grant.Count > 0 && mayBeNew {
			err = l.checkNotMoved(ctx)
		}
		if err != nil {
			return Grant{}, err
		}
		if grant.Count > 0 {
			return grant, nil
		}
	}
}

// cut moves the mark of rec over the range that answers req.
func (l *storeLedger) cut(ctx context.Context, rec *record, req Request) (Grant, error) {
	entry, err := l.usableEntry(ctx, *rec)
	if err != nil {
		return Grant{}, err
	}
	room, err := entry.Kind.Room(req.Key, rec.Mark, entry.At)
	if err != nil {
		return Grant{}, err
	}
	count := min(req.Count, room.Left)
	if entry.Kind.Apart() && req.Size != nil {
		if count = req.Size(entry.Kind, room); count == 0 {
			return Grant{}, ErrNotNeeded
		}
	}
	grant := Grant{Range: Range{room.First, count}, Step: entry.Step, Recalled: isRecalled(*rec, req), Kind: entry.Kind}
	if room.Lasts > 0 {
		grant.Until = Until(entry.hostAt, room.Lasts)
	}
	rec.Mark = grant.End()
	grant.Fullness = entry.Kind.Fullness(rec.Mark, entry.At)
	noteGrant(rec.Record, l.holder, rec.Mark)
	return grant, nil
}

var errNoWrite = errors.New("nothing to write")

func (l *storeLedger) Check(ctx context.Context, req Request) (found Grant, err error) {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil && !errors.Is(err, space.ErrEmptied) {
		return found, err
	}
	req.Turn = nil
	err = l.updateUnlessLost(ctx, req, func(rec *record) error {
		entry, err := l.datedEntry(ctx, *rec)
		if found = (Grant{Recalled: isRecalled(*rec, req), Retired: rec.retired(), Kind: entry.Kind}); entry.Kind != nil && !rec.retired() {
			found.Fullness = entry.Kind.Fullness(rec.Mark, entry.At)
		}
		return cmp.Or(err, errNoWrite)
	})
	if errors.Is(err, errNoWrite) {
		return found, nil
	}
	return Grant{}, err
}

func isRecalled(rec record, req Request) bool {
	return req.Granted > 0 && req.Granted <= rec.Number(stored.Recalled)
}

// updateUnlessLost is update for a key that is not halted and still has the
// caller's last grant. Any other key it halts, noting how far that grant reached.
func (l *storeLedger) updateUnlessLost(ctx context.Context, req Request, change func(*record) error) error {
	var (
		entry Entry // as last read
		lost  bool
	)
	find := func() (record, error) { return l.findToIssue(ctx, req.Key, req.Kind) }
	err := l.update(ctx, req.Turn, find, func(rec *record) error {
		if rec.unborn && req.Granted > 0 && req.Granted <= rec.Mark {
			recall(rec.Record) // the key was lost whole, and a recovery has raised its family since
		}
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
		if !rec.exists() {
			*rec = l.settled(*rec, cmp.Or(req.Kind, &keyspec.Kind{Spec: keyspec.Spec{Step: req.Step}}).Spec)
		}
		rec.Attrs[stored.Halted] = strconv.FormatInt(max(entry.HighestMark, req.Granted), 10)
		if req.Granted > 0 && !req.Secondhand {
			noteGrant(rec.Record, l.holder, req.Granted) // or it would halt again after an advance by an older release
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
func (l *storeLedger) hasLost(rec record, req Request) bool {
	return req.IsAbove(rec.Mark) || !req.Secondhand && readGrants(rec.Record).lacks(l.holder, req.Granted)
}
