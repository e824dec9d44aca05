package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/ledger"
)

const (
	// maxReported is how many keys and families a report describes.
	maxReported = 200

	// maxChases is how often keys that have been halted meanwhile are looked for.
	maxChases = 10
)

// A KeyReport says what a recovery did to the keys of one namespace.
type KeyReport struct {
	KeyCount, Families int
	Spent              int // keys and families that are left with no IDs

	// Keys holds the changes that most need a look, in order of their names.
	Keys []KeyChange
}

// A KeyChange is the move of one key's mark, or of a family's start.
type KeyChange struct {
	ledger.Entry // before
	To           int64
	Spent        bool // To leaves no IDs, at least in this period
}

// rank is lower for a change that an operator has more cause to see.
func (c KeyChange) rank() int {
	return slices.Index([]bool{c.Spec.Family, c.Halted, c.Spent && c.Family == "", c.Family == "", c.Spent, true}, true)
}

func (k *KeyReport) add(change KeyChange) {
	if change.Spec.Family {
		k.Families++
	} else {
		k.KeyCount++
	}
	if change.Spent {
		k.Spent++
	}
	if k.Keys = append(k.Keys, change); len(k.Keys) > 2*maxReported {
		k.trim()
	}
}

func (k *KeyReport) trim() {
	slices.SortFunc(k.Keys, func(a, b KeyChange) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Name, b.Name)) })
	k.Keys = k.Keys[:min(len(k.Keys), maxReported)]
	slices.SortFunc(k.Keys, func(a, b KeyChange) int { return cmp.Compare(a.Name, b.Name) })
}

// raiseFamilies comes well before raiseKeys. Then each key is either in the
// store in time to be raised, or is created above what a lost one can have reached.
func (r Recovery) raiseFamilies(ctx context.Context, n Namespace, report *KeyReport) error {
	catalog, ok := n.Keys.(ledger.Catalog)
	if !ok {
		return nil
	}
	entries, _, err := catalog.Page(ctx, ledger.Query{Limit: 1}) // the first page has every family
	if err != nil {
		return err
	}
	families := slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !e.Spec.Family })
	return records.Each(ctx, families, "raising families", r.Progress, r.raiser(n, report))
}

// raiseKeys looks again until no key is halted, since a slow holder may still be bringing back one that was lost whole.
func (r Recovery) raiseKeys(ctx context.Context, n Namespace, report *KeyReport) error {
	if n.Keys == nil {
		return nil
	}
	defer report.trim()
	for chase := range maxChases + 1 {
		due := func(visit func(ledger.Entry) error) error {
			return walkKeys(ctx, n.Keys, func(entry ledger.Entry) error {
				if entry.Spec.Family || chase > 0 && !entry.Halted {
					return nil
				}
				return visit(entry)
			})
		}
		count, err := records.Sweep(ctx, due, "raising keys", r.Progress, r.raiser(n, report))
		if err != nil || r.DryRun || count == 0 {
			return err
		}
	}
	return fmt.Errorf("%w: keys of namespace %q keep halting, so its store may still be losing writes", firn.ErrUnavailable, n.Name)
}

func (r Recovery) raiser(n Namespace, report *KeyReport) func(context.Context, ledger.Entry) error {
	var mu sync.Mutex
	return func(ctx context.Context, entry ledger.Entry) (err error) {
		change := KeyChange{Entry: entry, To: entry.Recovered(r.By)}
		if !r.DryRun {
			change.To, err = n.Keys.Recover(ctx, entry.Name, r.By)
		}
		if entry.Kind != nil && !entry.Retired {
			_, noRoom := entry.Kind.Room(entry.Name, change.To, entry.At)
			change.Spent = noRoom != nil
		}
		mu.Lock()
		defer mu.Unlock()
		report.add(change)
		return err
	}
}

// walkKeys holds one page at a time. Another system's table is one page.
func walkKeys(ctx context.Context, keys ledger.Ledger, visit func(ledger.Entry) error) (err error) {
	for q := (ledger.Query{Members: true, Limit: ledger.PageSize}); ; {
		var page []ledger.Entry
		if catalog, ok := keys.(ledger.Catalog); ok {
			page, q.Cursor, err = catalog.Page(ctx, q)
		} else {
			page, err = keys.List(ctx)
		}
		for i := 0; i < len(page) && err == nil; i++ {
			err = visit(page[i])
		}
		if err != nil || q.Cursor == "" {
			return err
		}
	}
}
