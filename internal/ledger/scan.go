package ledger

import (
	"context"
	"time"

	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// scanPageSize is large, since a scan follows no signposts.
const scanPageSize = 5000

// Scan visits the keys in a store, in no order, and reports whether it got to all of them.
// After the deadline it only reads the first page of each of its four rounds.
//
// The keys that people created come before those of families, which can be millions.
func Scan(ctx context.Context, st store.Store, namespace string, deadline time.Time, visit func(Entry)) (complete bool, _ error) {
	l := InStore(st, namespace, nil).(*storeLedger)
	families, err := l.listFamilies(ctx)
	if err != nil {
		return false, err
	}
	complete = true
	for _, ofFamilies := range []bool{false, true} {
		for _, prefix := range []string{l.counters, l.keys} {
			own := store.Query{Prefix: prefix, Limit: scanPageSize}
			for _, family := range families {
				own.Skip = append(own.Skip, prefix+family.key)
			}
			query := own
			if ofFamilies {
				if len(families) == 0 {
					return complete, nil
				}
				query.Skip = nil
			}
			ended, err := l.scanRound(ctx, query, deadline, func(rec record) {
				if rec.Attrs[stored.Apart] == "" && own.Wants(rec.Name) != ofFamilies {
					visit(l.entry(rec))
				}
			})
			if err != nil {
				return false, err
			}
			complete = complete && ended
		}
	}
	return complete, nil
}

func (l *storeLedger) scanRound(ctx context.Context, query store.Query, deadline time.Time, visit func(record)) (ended bool, _ error) {
	for {
		listed, next, err := store.Page(ctx, l.store, query)
		if err != nil {
			return false, err
		}
		recs, err := recordsOf(listed, query.Prefix)
		if err != nil {
			return false, err
		}
		for _, rec := range recs {
			visit(rec)
		}
		if query.Cursor = next; next == "" || time.Now().After(deadline) {
			return next == "", nil
		}
	}
}
