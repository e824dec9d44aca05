package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// longestConflictDelay keeps a stale replica or many writers from being polled in a tight loop.
	longestConflictDelay = 50 * time.Millisecond

	maxKinds = 1000
)

// A record holds the mark of a key or a family.
//
// A plain key's is under names.Keys. Any key that an older release would misuse
// has a signpost there, which that release takes for a key with no IDs left, and
// its record under names.Counters. The signpost is acknowledged first.
type record struct {
	stored.Record
	key string

	// A record that is not stored can be implied: by its family, or by the signpost of a plain key that was retired.
	unborn bool
	last   int64

	whyAbsent error // set if a family has that name, or would have created the key
}

func (r record) exists() bool  { return r.Exists() || r.unborn || r.last > 0 }
func (r record) retired() bool { return r.Attrs[stored.Retired] != "" }

func (r record) is(kind names.Kind) bool {
	_, own := names.Split(r.Name)
	return own == kind
}

// read returns a record of its own, which may be absent, and refuses a fence.
func (l *storeLedger) read(ctx context.Context, prefix, key string) (record, error) {
	rec, err := l.store.Get(ctx, prefix+key)
	if errors.Is(err, store.ErrNotFound) {
		rec, err = store.Record{Name: prefix + key}, nil
	}
	return record{Record: stored.Record(rec).Clone(), key: key}, cmp.Or(err, stored.Record(rec).RefuseFence())
}

// findKey returns a key's record, which may be absent. Knowing that the key is apart saves a read.
func (l *storeLedger) findKey(ctx context.Context, key string, apart bool) (record, error) {
	if apart {
		if rec, err := l.read(ctx, l.counters, key); err != nil || rec.Exists() {
			return rec, err
		}
	}
	rec, err := l.read(ctx, l.keys, key)
	if err != nil {
		return rec, err
	}
	return l.follow(ctx, rec)
}

// follow returns the record that a signpost leads to, or rec if it is none.
func (l *storeLedger) follow(ctx context.Context, signpost record) (record, error) {
	if signpost.Attrs[stored.Apart] == "" {
		return signpost, nil
	}
	rec, err := l.read(ctx, l.counters, signpost.key)
	if last := signpost.Number(stored.Last); err == nil && !rec.Exists() && last > 0 {
		rec.last, rec.Mark, rec.Attrs = last, last, signpost.Clone().Attrs
		rec.Attrs[stored.Retired], rec.Attrs[stored.Since] = stored.True, strconv.FormatInt(last, 10)
		for _, attr := range []string{stored.Apart, stored.Last, stored.Grants} {
			delete(rec.Attrs, attr)
		}
	}
	return rec, err
}

// findToIssue is findKey, but also finds a key that its family has yet to create.
func (l *storeLedger) findToIssue(ctx context.Context, key string, kind *keyspec.Kind) (record, error) {
	rec, err := l.findKey(ctx, key, kind != nil && kind.Apart())
	if err != nil || rec.exists() {
		return rec, err
	}
	family, err := l.familyOf(ctx, key)
	switch {
	case err != nil || !family.Exists():
		return rec, err
	case family.key == key:
		rec.whyAbsent = fmt.Errorf("%w %q: that is the prefix of a family; ask for a longer key that starts with it", firn.ErrUnknownKey, key)
		return rec, nil
	case family.retired():
		rec.whyAbsent = fmt.Errorf("%w %q: its family, %q, is retired and creates no more keys", firn.ErrUnknownKey, key, family.key)
		return rec, nil
	}
	rec = l.settled(rec, keyspec.Read(family.Record))
	rec.unborn, rec.Mark, rec.Attrs[stored.Family] = true, family.Mark, family.key
	return rec, nil
}

// findToManage is findKey, but also finds the family of that name.
func (l *storeLedger) findToManage(ctx context.Context, name string) (record, error) {
	rec, err := l.findKey(ctx, name, false)
	if err == nil && !rec.exists() {
		rec, err = l.read(ctx, l.families, name)
	}
	if err == nil && !rec.exists() {
		err = cmp.Or(l.lookUnlessEntered(ctx), Unknown(name))
	}
	return rec, err
}

// settled gives an absent record its settings, and the name that goes with them.
func (l *storeLedger) settled(rec record, spec keyspec.Spec) record {
	if spec.Write(rec.Record); spec.Apart() {
		rec.Name = l.counters + rec.key
	}
	return rec
}

// update finds a record, lets change edit it and writes it back, until a write is acknowledged.
// A write that seemed to conflict may have happened; then its range is a gap, as it must be.
// Turn may be nil.
func (l *storeLedger) update(ctx context.Context, turn *Turn, find func() (record, error), change func(*record) error) error {
	for conflicts := 0; ; conflicts++ {
		rec, known := turn.recall()
		var err error
		if !known {
			rec, err = findBetweenWrites(ctx, turn, find)
		}
		if err == nil {
			err = change(&rec)
		}
		if err != nil && known {
			continue // the settings may have changed since
		}
		if err != nil {
			return err
		}
		began := time.Now()
		rec.Version, err = l.write(ctx, rec)
		turn.note(rec, began, err)
		// A lost race for a signpost burns nothing, wherever it was lost.
		if !errors.Is(err, store.ErrConflict) || errors.Is(err, stored.ErrHalfWritten) && rec.Attrs[stored.Apart] == "" {
			l.halfWritten.Store(err != nil && l.member.Status().Space.ViaMirror())
		}
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		if err := wait.For(ctx, turn.retryDelay(conflicts)); err != nil {
			return fmt.Errorf("key %q changed under %d writes in a row: %w", rec.key, conflicts+1, err)
		}
	}
}

func findBetweenWrites(ctx context.Context, turn *Turn, find func() (record, error)) (record, error) {
	for tries := 0; ; tries++ {
		rec, err := find()
		if err != nil || !turn.defersTo(rec) {
			return rec, err
		}
		if err := wait.For(ctx, max(turn.retryDelay(tries), pollDelay)); err != nil {
			return rec, fmt.Errorf("key %q is being written by another process: %w", rec.key, err)
		}
	}
}

func (l *storeLedger) write(ctx context.Context, rec record) (version int64, err error) {
	if rec.unborn {
		err = capacity.Check(ctx, l.store)
	}
	if err == nil && rec.is(names.CounterKind) && !rec.Exists() {
		err = l.writeSignpost(ctx, rec)
	}
	if err != nil {
		return 0, err
	}
	return l.store.Put(ctx, store.Record(rec.Record))
}

// writeSignpost writes even one that is there already: a mirror may have it in only one store.
func (l *storeLedger) writeSignpost(ctx context.Context, to record) error {
	return l.update(ctx, nil, func() (record, error) { return l.read(ctx, l.keys, to.key) }, func(signpost *record) error {
		if signpost.Exists() && signpost.Attrs[stored.Apart] == "" || signpost.Number(stored.Last) != to.last {
			return store.ErrConflict
		}
		signpost.Mark, signpost.Attrs[stored.Apart] = math.MaxInt64, stored.True
		return nil
	})
}

// retire marks a record. That of a plain key becomes a signpost, so that older releases stop too.
func (r *record) retire() {
	if r.Attrs[stored.Retired] = stored.True; r.is(names.KeyKind) {
		r.Attrs[stored.Apart], r.Attrs[stored.Last] = stored.True, strconv.FormatInt(max(r.Mark, 1), 10)
		r.Mark = math.MaxInt64
	}
}

// checkNotMoved follows a write to a record that may be new. A move fences the
// space first, and may have ended without seeing that record.
func (l *storeLedger) checkNotMoved(ctx context.Context) error {
	_, err := l.read(ctx, names.Space(l.namespace), "")
	if err != nil && !errors.Is(err, firn.ErrMismatch) { // giving up would burn the write's range
		_, err = l.read(ctx, names.Space(l.namespace), "")
	}
	if errors.Is(err, firn.ErrMismatch) {
		_, _ = l.member.Enter(ctx, 0) // so that it refuses the next call too
	}
	return err
}

// entry reads a record leniently, since a DBA may have written it: an unreadable
// step is the default one, and a halt with an unreadable mark is still a halt.
func (l *storeLedger) entry(rec record) Entry {
	spec := keyspec.Read(rec.Record)
	entry := Entry{Name: rec.key, Mark: rec.Mark, Step: max(spec.Step, 1), Retired: rec.retired(), Family: rec.Attrs[stored.Family], Unborn: rec.unborn}
	spec.Family = rec.is(names.FamilyKind)
	entry.Spec = spec
	entry.Kind, _ = l.kinds.get(spec)
	if _, halted := rec.Attrs[stored.Halted]; halted {
		entry.Halted, entry.HighestMark = true, max(rec.Number(stored.Halted), rec.Mark)
	}
	return entry
}

// usableEntry is entry for one who must understand the settings, with the time if they need it.
func (l *storeLedger) usableEntry(ctx context.Context, rec record) (entry Entry, err error) {
	switch entry = l.entry(rec); {
	case entry.Kind == nil:
		_, err = l.kinds.get(entry.Spec)
		cause := strings.TrimPrefix(fmt.Sprint(err), firn.ErrInvalid.Error()+": ")
		err = fmt.Errorf("%w: this process cannot use the settings of key %q: %s", firn.ErrMismatch, rec.key, cause)
	case entry.Spec.Period != "":
		entry.At, entry.hostAt, err = l.clock.now(ctx)
	}
	return entry, err
}

// kinds lets all keys with the same settings share one Kind.
type kinds struct {
	mu    sync.Mutex
	known map[keyspec.Spec]*keyspec.Kind
}

func (k *kinds) get(spec keyspec.Spec) (*keyspec.Kind, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if kind := k.known[spec]; kind != nil {
		return kind, nil
	}
	kind, err := keyspec.Compile(spec)
	if err != nil {
		return nil, err
	}
	if k.known == nil || len(k.known) == maxKinds {
		k.known = map[keyspec.Spec]*keyspec.Kind{}
	}
	k.known[spec] = kind
	return kind, nil
}
