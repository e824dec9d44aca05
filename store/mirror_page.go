package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store/internal/paging"
)

// Two stores that page in byte order are walked side by side, as are any two
// whose records fit on one page. Other pairs are walked one store after the other,
// and each record is looked up in the store that is not being walked.
//
// A repair may copy a record into the first store behind the first pass, and the
// second would then take it as listed. Such a record's two versions differ. So
// both passes sum up the names with differing versions, and if their sums disagree,
// a third pass lists those records again.
type pass byte

const (
	allOfFirst   pass = 'a'
	onlyInSecond pass = 'b'
	maybeCopied  pass = 'c'

	// These are for a namespace that uses just one of the stores.
	firstAlone  pass = 'x'
	secondAlone pass = 'y'
)

const (
	// lookupsAtOnce leaves half of a process's connections to its leases and keys.
	lookupsAtOnce = 4

	// lookupsPerPage keeps a page to 64 round trips.
	lookupsPerPage = 256
)

// A walk is what the cursor holds while the stores are walked one after the other.
type walk struct {
	pass   pass
	sum    uint64 // that of the first pass, less that of the second
	cursor string // of the store that is being walked
}

func (w walk) String() string { return fmt.Sprintf("%c.%x.%s", w.pass, w.sum, w.cursor) }

func parseWalk(cursor string) (walk, error) {
	parts := strings.SplitN(cursor, ".", 3)
	if len(parts) != 3 || len(parts[0]) != 1 {
		return walk{}, paging.ErrCursor
	}
	sum, err := strconv.ParseUint(parts[1], 16, 64)
	w := walk{pass(parts[0][0]), sum, parts[2]}
	if err != nil || !slices.Contains([]pass{allOfFirst, onlyInSecond, maybeCopied, firstAlone, secondAlone}, w.pass) {
		return walk{}, paging.ErrCursor
	}
	return w, nil
}

func (m *mirror) Page(ctx context.Context, q Query) (records []Record, next string, err error) {
	if q.Limit, err = paging.Limit(q.Limit); err != nil {
		return nil, "", err
	}
	namespace, _ := names.Split(q.Prefix)
	if m.pairings.of(namespace).inDoubt {
		if _, err := m.readSpace(ctx, namespace); err != nil {
			return nil, "", err
		}
	}
	lists, next, err := m.pageCopies(ctx, q, m.pairings.of(namespace))
	if err != nil {
		if !errors.Is(err, firn.ErrInvalid) {
			m.pairings.doubt(namespace)
		}
		return nil, "", err
	}
	byName, err := m.pairUp(ctx, lists)
	if err != nil {
		return nil, "", err
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rec, at, err := m.merge(name, byName[name])
		if err != nil {
			return nil, "", err
		}
		if rec.Exists() {
			rec.Version = m.tokens.issueForPage(name, at)
			records = append(records, Record(rec))
		}
	}
	return records, next, nil
}

// pageCopies returns what each store has of one page's records.
func (m *mirror) pageCopies(ctx context.Context, q Query, p pairing) (lists [2][]Record, next string, err error) {
	start := walk{pass: allOfFirst}
	if p.alone {
		start.pass = [2]pass{secondAlone, firstAlone}[p.dropped]
	}
	w := start
	if _, notInOrder := paging.Position(q.Cursor); notInOrder != nil {
		if w, err = parseWalk(q.Cursor); err != nil {
			return lists, "", err
		}
	} else if lists, next, err = m.pageSideBySide(ctx, q, p); q.Cursor != "" || !errors.Is(err, paging.ErrCursor) {
		return lists, next, err
	}
	if wasAlone := w.pass == firstAlone || w.pass == secondAlone; (wasAlone || p.alone) && w.pass != start.pass {
		w = start // the stores in use have changed, and one's cursor means nothing to the other
	}
	return m.pageInTurn(ctx, q, w)
}

// pageSideBySide fails with [paging.ErrCursor] if more pages follow and a store is not known to page in byte order.
func (m *mirror) pageSideBySide(ctx context.Context, q Query, p pairing) (lists [2][]Record, next string, _ error) {
	var (
		nexts   [2]string
		errs    [2]error
		reading sync.WaitGroup
	)
	for _, side := range p.sides() {
		reading.Go(func() { lists[side], nexts[side], errs[side] = m.pageOf(ctx, side, q) })
	}
	reading.Wait()
	if err := cmp.Or(errs[:]...); err != nil || nexts == [2]string{} {
		return lists, "", err
	}
	var ends []string
	for _, side := range p.sides() {
		end, err := paging.Position(nexts[side])
		if err != nil || nexts[side] == "" && q.Cursor == "" {
			return lists, "", paging.ErrCursor
		}
		if nexts[side] != "" {
			ends = append(ends, end)
		}
	}
	// Beyond the nearer end, only one store has been heard.
	end := slices.Min(ends)
	for side := range lists {
		lists[side] = slices.DeleteFunc(lists[side], func(rec Record) bool { return rec.Name >= end })
	}
	return lists, paging.Cursor(end), nil
}

func (m *mirror) pageOf(ctx context.Context, side int, q Query) ([]Record, string, error) {
	records, next, err := Page(ctx, m.stores[side], q)
	if err != nil {
		return nil, "", inStore(side, err)
	}
	return records, next, nil
}

func (m *mirror) pageInTurn(ctx context.Context, q Query, w walk) (lists [2][]Record, next string, _ error) {
	side, alone := 1, w.pass == firstAlone || w.pass == secondAlone
	if w.pass == allOfFirst || w.pass == firstAlone {
		side = 0
	}
	if q.Cursor = w.cursor; !alone {
		q.Limit = min(q.Limit, lookupsPerPage)
	}
	page, cursor, err := m.pageOf(ctx, side, q)
	if err != nil {
		return lists, "", err
	}
	if alone {
		lists[side] = page
	} else {
		others, err := m.lookUp(ctx, 1-side, page)
		if err != nil {
			return lists, "", err
		}
		for i, rec := range page {
			if !w.takes(rec, others[i]) {
				continue
			}
			if lists[side] = append(lists[side], rec); others[i].Version != 0 {
				lists[1-side] = append(lists[1-side], others[i])
			}
		}
	}
	switch w.cursor = cursor; {
	case cursor != "":
	case w.pass == allOfFirst:
		w.pass = onlyInSecond
	case w.pass == onlyInSecond && w.sum != 0:
		w.pass = maybeCopied
	default:
		return lists, "", nil
	}
	return lists, w.String(), nil
}

// takes reports whether this pass lists a record, given the other store's copy, and keeps the sum.
func (w *walk) takes(rec, other Record) bool {
	var term uint64
	uneven := other.Version != 0 && other.Version != rec.Version
	if uneven {
		hash := fnv.New64a() // the same in every process, since any may get the cursor
		hash.Write([]byte(rec.Name))
		term = hash.Sum64()
	}
	switch w.pass {
	case allOfFirst:
		w.sum += term
		return true
	case onlyInSecond:
		w.sum -= term
		return other.Version == 0
	}
	return uneven
}

// lookUp returns one store's copy of each record, which is the zero Record if it has none.
func (m *mirror) lookUp(ctx context.Context, side int, page []Record) ([]Record, error) {
	var (
		found   = make([]Record, len(page))
		errs    [lookupsAtOnce]error
		reading sync.WaitGroup
	)
	for first := range min(lookupsAtOnce, len(page)) {
		reading.Go(func() {
			for i := first; i < len(page) && errs[first] == nil; i += lookupsAtOnce {
				if rec, err := m.stores[side].Get(ctx, page[i].Name); err == nil {
					found[i] = rec
				} else if !errors.Is(err, ErrNotFound) {
					errs[first] = inStore(side, err)
				}
			}
		})
	}
	reading.Wait()
	return found, cmp.Or(errs[:]...)
}
