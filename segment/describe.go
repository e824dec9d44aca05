package segment

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

// KeyInfo describes a key as the store has it.
type KeyInfo struct {
	Name string

	// Mark is the first ID that nobody has reserved.
	Mark int64

	// Step is the size of the smallest range that a process reserves.
	Step int64

	// Halted reports that the store lost writes and the key awaits [Allocator.Advance].
	Halted bool

	// HighestMark is the highest mark that a halted key is known to have
	// reached. A process that has ended since may have gone further.
	HighestMark int64
}

// A Description is all that the store has of a key or a family.
type Description struct {
	KeyInfo

	// Spec has the defaults filled in. Its Start is kept only for a key with a Max.
	Spec Spec

	Retired bool

	// Family is the prefix of the family that created the key, if one did.
	Family string

	// Next is the first ID that a reservation would get now, or 0 if none is left.
	// Processes may still hold lower ones.
	Next firn.ID

	// NextLabel is the label of Next, if the key has a format.
	NextLabel string

	// Fullness is the share of its IDs, from 0 to 1, that a bounded key has reserved, or a dated one in the current period.
	Fullness float64
}

// Describe reads one key or family, retired or not, or returns [firn.ErrUnknownKey]. It creates nothing.
func (a *Allocator) Describe(ctx context.Context, name string) (Description, error) {
	if err := keyspec.CheckName(name); err != nil {
		return Description{}, err
	}
	read := a.ledger.Get
	if catalog, ok := a.ledger.(ledger.Catalog); ok {
		read = catalog.Describe
	}
	var described Description
	err := a.call(ctx, func(ctx context.Context) error {
		entry, err := read(ctx, name)
		if err == nil {
			described = a.describe(entry)
		}
		return err
	})
	return described, err
}

func (a *Allocator) describe(entry ledger.Entry) Description {
	entry = a.withOwnHalt(entry)
	described := Description{
		KeyInfo: KeyInfo{Name: entry.Name, Mark: entry.Mark, Step: entry.Step, Halted: entry.Halted, HighestMark: entry.HighestMark},
		Spec:    cmp.Or(specOf(entry.Spec), Spec{Step: entry.Step}), Retired: entry.Retired, Family: entry.Family,
	}
	kind := cmp.Or(entry.Kind, plain)
	if room, err := kind.Room(entry.Name, entry.Mark, entry.At); err == nil {
		described.Next = firn.ID(room.First)
		described.NextLabel, _ = kind.Label(room.First)
	}
	described.Fullness = kind.Fullness(entry.Mark, entry.At)
	return described
}

// List describes every key of the namespace that is not retired, in byte order of their
// names. That includes the keys of families, which [Allocator.Browse] can leave out.
func (a *Allocator) List(ctx context.Context) ([]KeyInfo, error) {
	entries, err := a.walk(ctx, ledger.Query{Members: true})
	if err != nil {
		return nil, err
	}
	infos := make([]KeyInfo, 0, len(entries))
	for _, entry := range entries {
		if !entry.Retired && !entry.Spec.Family {
			infos = append(infos, a.describe(entry).KeyInfo)
		}
	}
	return infos, nil
}

// A Query asks [Allocator.Browse] for a page of keys.
type Query struct {
	// Prefix starts the name of each key. Without it the page has the families,
	// and none of the keys that start with a family's prefix.
	Prefix string

	// Cursor is "" for the first page, and then what the page before returned.
	Cursor string

	// Limit is about the most keys on the page, up to 1,000. Zero means 1,000.
	Limit int
}

// Browse describes one page of keys, retired ones too, and returns the cursor of the
// next page, or "". The first page has every family, and the other keys
// come in byte order. A page may be empty though more follow.
func (a *Allocator) Browse(ctx context.Context, q Query) (page []Description, next string, err error) {
	limit := cmp.Or(q.Limit, ledger.PageSize)
	if err := cmp.Or(checkNumber("limit", int64(limit), 1, ledger.PageSize), keyspec.CheckName(cmp.Or(q.Prefix, "any"))); err != nil {
		return nil, "", err
	}
	entries, next, err := a.page(ctx, ledger.Query{Prefix: q.Prefix, Cursor: q.Cursor, Limit: limit})
	if err != nil {
		return nil, "", err
	}
	for _, entry := range entries {
		page = append(page, a.describe(entry))
	}
	return page, next, nil
}

func (a *Allocator) walk(ctx context.Context, q ledger.Query) ([]ledger.Entry, error) {
	return ledger.Walk(q, func(q ledger.Query) ([]ledger.Entry, string, error) { return a.page(ctx, q) })
}

// page gives all of another system's table at once.
func (a *Allocator) page(ctx context.Context, q ledger.Query) (entries []ledger.Entry, next string, err error) {
	err = a.call(ctx, func(ctx context.Context) (err error) {
		if catalog, ok := a.ledger.(ledger.Catalog); ok {
			entries, next, err = catalog.Page(ctx, q)
			return err
		}
		entries, err = a.ledger.List(ctx)
		entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !strings.HasPrefix(e.Name, q.Prefix) })
		return err
	})
	return entries, next, err
}

// withOwnHalt adds what only this process knows, since another system's table
// has no place to note a halt. It also lets an idle key hear that its halt is over.
func (a *Allocator) withOwnHalt(entry ledger.Entry) ledger.Entry {
	k := a.held.get(entry.Name)
	if k == nil {
		return entry
	}
	if granted := k.haltedAt(); granted > max(entry.Mark, entry.HighestMark) {
		entry.Halted, entry.HighestMark = true, granted
	} else if !entry.Halted {
		k.resume()
	}
	return entry
}
