package ledger

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// PageSize suits a walk over all keys.
	PageSize = 1000

	// readsAtOnce is how many signposts of a page are followed together.
	readsAtOnce = 8
)

func (l *storeLedger) Create(ctx context.Context, key string, start, step int64) error {
	return l.Define(ctx, key, keyspec.Spec{Start: start, Step: step})
}

func (l *storeLedger) Define(ctx context.Context, name string, spec keyspec.Spec) (err error) {
	now := time.Now()
	if spec.Period != "" {
		if now, _, err = l.clock.now(ctx); err != nil {
			return err
		}
	}
	kind, err := keyspec.New(spec, now)
	if err != nil {
		return err
	}
	if _, err := l.member.Enter(ctx, 0); err != nil {
		return err
	}
	rec, err := l.findKey(ctx, name, false)
	switch {
	case err != nil:
		return err
	case rec.exists():
		return existing(rec)
	case spec.Family:
		return l.defineFamily(ctx, name, kind.Spec)
	}
	if family, err := l.familyOf(ctx, name); err != nil || family.Exists() && family.key == name {
		return cmp.Or(err, existing(family))
	}
	rec.Mark = kind.Start
	return l.create(ctx, l.settled(rec, kind.Spec))
}

func (l *storeLedger) create(ctx context.Context, rec record) error {
	_, err := l.write(ctx, rec)
	if errors.Is(err, store.ErrConflict) {
		return Exists(rec.key)
	}
	if err != nil {
		return err
	}
	if err := l.checkNotMoved(ctx); errors.Is(err, firn.ErrMismatch) {
		return err
	}
	return nil
}

// existing returns the error for creating rec again.
func existing(rec record) error {
	if rec.retired() {
		return fmt.Errorf("%w: %q is retired, and keeps its mark; `firn keys retire --undo` brings it back", firn.ErrKeyExists, rec.key)
	}
	return Exists(rec.key)
}

func (l *storeLedger) Describe(ctx context.Context, name string) (Entry, error) {
	rec, err := l.findToManage(ctx, name)
	if err != nil {
		return Entry{}, err
	}
	return l.datedEntry(ctx, rec)
}

// datedEntry is entry with the time, if the key has a use for it.
func (l *storeLedger) datedEntry(ctx context.Context, rec record) (Entry, error) {
	if entry := l.entry(rec); entry.Kind == nil {
		return entry, nil
	}
	return l.usableEntry(ctx, rec)
}

// manage is update for a key or a family that exists.
func (l *storeLedger) manage(ctx context.Context, name string, change func(*record, Entry) error) error {
	return l.update(ctx, nil, func() (record, error) { return l.findToManage(ctx, name) }, func(rec *record) error {
		entry, err := l.usableEntry(ctx, *rec)
		if err != nil {
			return err
		}
		return change(rec, entry)
	})
}

func (l *storeLedger) Change(ctx context.Context, name string, edit func(*Entry)) error {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil {
		return err
	}
	err := l.manage(ctx, name, func(rec *record, entry Entry) error {
		want := entry
		edit(&want)
		spec, err := entry.Spec.Revise(want.Spec, max(entry.Mark, entry.HighestMark))
		spec.Write(rec.Record)
		if want.Retired && !entry.Retired && entry.Halted {
			return Halted(name, entry.HighestMark) // it would keep a mark that is too low
		}
		if delete(rec.Attrs, stored.Retired); want.Retired {
			rec.retire()
		}
		rec.Attrs[stored.Revision] = strconv.FormatInt(rec.Number(stored.Revision)+1, 10)
		return err
	})
	if err != nil {
		return err
	}
	if err := l.member.AnnounceChange(ctx, name); err != nil {
		return fmt.Errorf("key %q is changed, but running processes have not been told; do it again: %w", name, err)
	}
	return nil
}

func (l *storeLedger) Advance(ctx context.Context, key string, to int64) error {
	if _, err := l.member.Enter(ctx, spaceAge); err != nil {
		return err
	}
	tried := false
	return l.manage(ctx, key, func(rec *record, entry Entry) error {
		if tried && !entry.Halted {
			to = max(to, rec.Mark) // our write may have happened, and others have reserved since
		}
		if err := entry.CheckAdvance(to); err != nil {
			return err
		}
		if rec.Mark, tried = to, true; entry.Halted {
			recall(rec.Record)
		}
		return nil
	})
}

// Recover is part of a recovery, which has checked the space itself.
func (l *storeLedger) Recover(ctx context.Context, key string, by int64) (mark int64, err error) {
	err = l.manage(ctx, key, func(rec *record, entry Entry) error {
		mark = entry.Recovered(by)
		if rec.Mark = mark; !entry.Spec.Family {
			recall(rec.Record)
		}
		return nil
	})
	return mark, err
}

func (l *storeLedger) List(ctx context.Context) ([]Entry, error) {
	return Walk(Query{Members: true}, func(q Query) ([]Entry, string, error) { return l.Page(ctx, q) })
}

// Walk gathers every page of a query, in byte order.
func Walk(q Query, page func(Query) ([]Entry, string, error)) ([]Entry, error) {
	var all []Entry
	for q.Limit, q.walking = PageSize, true; ; {
		entries, next, err := page(q)
		if err != nil {
			return nil, err
		}
		if all, q.Cursor = append(all, entries...), next; next == "" {
			slices.SortStableFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
			return all, nil
		}
	}
}

func (l *storeLedger) Page(ctx context.Context, q Query) (entries []Entry, next string, err error) {
	if err := l.lookUnlessEntered(ctx); err != nil && !errors.Is(err, space.ErrEmptied) {
		return nil, "", err
	}
	var families []record
	if q.Prefix == "" && (q.Cursor == "" || !q.Members) {
		if families, err = l.listFamilies(ctx); err != nil {
			return nil, "", err
		}
	}
	query := store.Query{Prefix: l.keys + q.Prefix, Limit: q.Limit}
	if query.Cursor, err = l.nameAt(q.Cursor); err != nil {
		return nil, "", err
	}
	if _, pages := l.store.(store.Pager); !pages && q.walking {
		query.Limit = math.MaxInt // each page would list everything
	}
	for _, family := range families {
		if !q.Members {
			query.Skip = append(query.Skip, l.keys+family.key)
		}
	}
	listed, next, err := store.Page(ctx, l.store, query)
	if err != nil {
		return nil, "", err
	}
	recs, err := recordsOf(listed, l.keys)
	if err == nil {
		err = l.followAll(ctx, recs)
	}
	if q.Cursor == "" {
		recs = append(recs, families...)
	}
	for i := 0; i < len(recs) && err == nil; i++ {
		if recs[i].exists() {
			var entry Entry
			entry, err = l.datedEntry(ctx, recs[i])
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, cursorAt(next), err
}

// cursorAt makes a store's cursor, which is a name, safe in a URL or a shell.
func cursorAt(name string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(name))
}

func (l *storeLedger) nameAt(cursor string) (string, error) {
	name, err := base64.RawURLEncoding.DecodeString(cursor)
	if cursor != "" && (err != nil || !strings.HasPrefix(string(name), l.keys) || len(name) > 2*store.MaxNameBytes) {
		return "", fmt.Errorf("%w: no page of these keys has given that cursor; start again without it", firn.ErrInvalid)
	}
	return string(name), nil
}

func recordsOf(listed []store.Record, prefix string) ([]record, error) {
	recs := make([]record, len(listed))
	for i, rec := range listed {
		recs[i] = record{Record: stored.Record(rec), key: strings.TrimPrefix(rec.Name, prefix)}
		if err := recs[i].RefuseFence(); err != nil {
			return nil, err
		}
	}
	return recs, nil
}

func (l *storeLedger) followAll(ctx context.Context, recs []record) error {
	var (
		errs    [readsAtOnce]error
		reading sync.WaitGroup
	)
	for reader := range errs {
		reading.Go(func() {
			for i := reader; i < len(recs) && errs[reader] == nil; i += readsAtOnce {
				recs[i], errs[reader] = l.follow(ctx, recs[i])
			}
		})
	}
	reading.Wait()
	return cmp.Or(errs[:]...)
}
