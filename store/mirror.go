package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

// Mirror joins two independent stores, of any kinds, into one. No ID repeats
// while either of them keeps its writes, so either may fail over to a replica
// that lags, be restored from a backup or be wiped. It does not help if both
// lose the same write.
//
// A read asks both stores at once, and a write goes to the first and then to the
// second. So both must answer for anything to be reserved. Each write repairs its
// own record in a store that has gone back; `firn store sync` repairs the rest.
// Until then only one store has those records, and it must not lose them too.
// The same holds for a store that was in use before it was mirrored.
//
// A write that only the first store takes fails, and its range becomes a gap.
// That can also happen when two processes race for one record.
//
// Give every process the same two stores in the same order, and share one mirror
// within a process. The result is a [Pager], and a [Clock] if either store has a
// clock of its own.
func Mirror(first, second Store) Store {
	m := &mirror{stores: [2]Store{first, second}}
	if m.sharedClock() != nil {
		return clockedMirror{m}
	}
	return m
}

// A mirror is safe because each store alone grants disjoint ranges:
//
//  1. A write is acknowledged only when both stores have acknowledged it.
//  2. Each store's write is conditional on that store's version in the read that the caller decided on.
//  3. A read gives the higher mark; see [stored.Merge].
type mirror struct {
	stores   [2]Store
	tokens   tokens
	pairings pairings

	distinct atomic.Bool // both stores have acknowledged one write, which a single store cannot
}

// copies holds what each store has of one record.
type copies [2]stored.Record

var ordinals = [2]string{"first", "second"}

// inStore says which store an error came from.
func inStore(side int, err error) error {
	return fmt.Errorf("the mirror's %s store: %w", ordinals[side], err)
}

func (m *mirror) Get(ctx context.Context, name string) (Record, error) {
	found, err := m.fetchRecord(ctx, name)
	if err != nil {
		return Record{}, err
	}
	records, err := m.mergeAll(found)
	if err != nil || len(records) == 0 {
		return Record{}, cmp.Or(err, ErrNotFound)
	}
	return records[0], nil
}

func (m *mirror) List(ctx context.Context, prefix string) ([]Record, error) {
	found, err := m.fetchCopies(ctx, prefix, func(side int) ([]Record, error) { return m.stores[side].List(ctx, prefix) })
	if err != nil {
		return nil, err
	}
	return m.mergeAll(found)
}

// CheckRoom fails if a store that is still in use has reached its limit.
func (m *mirror) CheckRoom(ctx context.Context) error {
	for side, st := range m.stores {
		if m.pairings.dropped(side) {
			continue
		}
		if err := capacity.Check(ctx, st); err != nil {
			return inStore(side, err)
		}
	}
	return nil
}

// A reading is what the stores had under a name or a prefix.
type reading struct {
	byName map[string]copies
	before pairing // as it was known before they were asked
}

// mergeAll returns the records of a reading in order, each with its token.
func (m *mirror) mergeAll(found reading) (records []Record, _ error) {
	for _, name := range slices.Sorted(maps.Keys(found.byName)) {
		rec, at, err := m.merge(name, found)
		if err != nil {
			return nil, err
		}
		if rec.Exists() {
			rec.Version = m.tokens.issue(name, at)
			records = append(records, Record(rec))
		}
	}
	return records, nil
}

func (m *mirror) fetchRecord(ctx context.Context, name string) (reading, error) {
	if namespace, _ := names.Split(name); name == names.Space(namespace) {
		space, err := m.readSpace(ctx, namespace)
		return reading{byName: map[string]copies{name: space}}, err
	}
	return m.fetchCopies(ctx, name, func(side int) ([]Record, error) { return getIfPresent(ctx, m.stores[side], name) })
}

// fetchCopies reads the stores that the namespace uses. Whatever hints at an
// unmirroring, a fence or a store that failed, makes it read the space's record too.
func (m *mirror) fetchCopies(ctx context.Context, prefix string, fetch func(side int) ([]Record, error)) (reading, error) {
	namespace, _ := names.Split(prefix)
	if m.pairings.of(namespace).inDoubt {
		if _, err := m.readSpace(ctx, namespace); err != nil {
			return reading{}, err
		}
	}

	var (
		before = m.pairings.of(namespace)
		lists  [2][]Record
		errs   [2]error
		asking sync.WaitGroup
	)
	for _, side := range before.sides() {
		asking.Go(func() { lists[side], errs[side] = fetch(side) })
	}
	asking.Wait()
	byName, fencedIn := map[string]copies{}, map[string]bool{}
	for side, list := range lists {
		if errs[side] != nil {
			m.pairings.doubt(namespace)
			return reading{}, inStore(side, errs[side])
		}
		for _, rec := range list {
			both := byName[rec.Name]
			both[side] = stored.Record(rec)
			byName[rec.Name] = both
			if both[side].Fenced() {
				namespace, _ := names.Split(rec.Name)
				fencedIn[namespace] = true
			}
		}
	}
	for namespace := range fencedIn {
		if _, err := m.readSpace(ctx, namespace); err != nil {
			return reading{}, err
		}
	}
	return reading{byName, before}, nil
}

// merge returns the record that the copies amount to, and the versions that a write over it needs.
func (m *mirror) merge(name string, found reading) (stored.Record, versions, error) {
	namespace, kind := names.Split(name)
	both, pairing := found.byName[name], m.pairings.of(namespace)
	at := versions{both[0].Version, both[1].Version}
	if pairing.alone {
		at[pairing.dropped] = unwritten
		kept := both[1-pairing.dropped].Clone()
		if kind == names.SpaceKind {
			kept.Attrs[stored.ViaMirror] = stored.Alone
		}
		return kept, at, nil
	}
	if was := found.before; was.leaving && kind.Counts() && !both[was.dropped].Exists() {
		// The store's space was fenced before this read, so nobody can begin the key there. Nor must
		// we: the fencing would never catch up with a busy family.
		at[was.dropped] = unwritten
	}
	for side, rec := range both {
		if !rec.Fenced() {
			continue
		}
		if !pairing.leaving || pairing.dropped != side {
			return stored.Record{}, at, inStore(side, rec.RefuseFence())
		}
		// A fence is this store's last word on the record, and its own mark means nothing.
		both[side], at[side] = rec.Unfenced(), unwritten
	}
	merged, err := stored.Merge(both[0], both[1])
	if err == nil && kind == names.SpaceKind {
		merged.Attrs[stored.ViaMirror] = stored.True
	}
	return merged, at, err
}

func (m *mirror) Put(ctx context.Context, rec Record) (int64, error) {
	if err := errors.Join(ctx.Err(), names.CheckRecord(rec.Name)); err != nil {
		return 0, err
	}
	at, err := m.versionsFor(ctx, rec)
	if err != nil {
		return 0, err
	}
	namespace, kind := names.Split(rec.Name)
	if kind == names.SpaceKind {
		rec = rec.clone()
		delete(rec.Attrs, stored.ViaMirror)
	}
	// A fixed order lets the first store pick the winner of a race.
	written := at
	for side, st := range m.stores {
		if at[side] == unwritten {
			continue
		}
		rec.Version = at[side]
		if written[side], err = st.Put(ctx, rec); err == nil {
			continue
		}
		if !errors.Is(err, ErrConflict) {
			m.pairings.doubt(namespace)
		}
		if side == 0 || at[0] == unwritten {
			return 0, inStore(side, err)
		}
		if rec.Version = written[0]; errors.Is(err, ErrConflict) && m.isOneStore(ctx, rec) {
			return 0, fmt.Errorf("%w: the mirror's two stores are one and the same; name a second, independent store", firn.ErrInvalid)
		}
		return 0, fmt.Errorf("%w: %w", stored.ErrHalfWritten, inStore(side, err))
	}
	if !slices.Contains(at[:], unwritten) {
		m.distinct.Store(true)
	}
	if kind == names.SpaceKind {
		m.pairings.note(namespace, rec.Attrs[stored.Pair])
	}
	return m.tokens.issue(rec.Name, written), nil
}

// versionsFor returns each store's version in the read that rec comes from. A
// create has had no read, so it gets one here: a store that was wiped would accept it.
func (m *mirror) versionsFor(ctx context.Context, rec Record) (versions, error) {
	if rec.Version != 0 {
		at, known := m.tokens.versions(rec.Name, rec.Version)
		if !known {
			return at, ErrConflict
		}
		return at, nil
	}
	found, err := m.fetchRecord(ctx, rec.Name)
	if err != nil {
		return versions{}, err
	}
	present, at, err := m.merge(rec.Name, found)
	if err == nil && present.Exists() {
		err = ErrConflict
	}
	return at, err
}

func getIfPresent(ctx context.Context, st Store, name string) ([]Record, error) {
	rec, err := st.Get(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return []Record{rec}, err
}

// isOneStore is asked when the second store refuses what the first has just stored as rec.
// It may have rec because a driver repeated our write, so rec is written again to the first store alone.
func (m *mirror) isOneStore(ctx context.Context, rec Record) bool {
	inSecond := func() bool {
		seen, err := m.stores[1].Get(ctx, rec.Name)
		return err == nil && seen.Version == rec.Version && stored.SameContent(stored.Record(seen), stored.Record(rec))
	}
	if m.distinct.Load() || !inSecond() {
		return false
	}
	var err error
	rec.Version, err = m.stores[0].Put(ctx, rec)
	return err == nil && inSecond()
}
