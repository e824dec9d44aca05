package segment

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

var errPlainTable = fmt.Errorf("%w: in another system's table Firn only creates and advances plain keys; keep other keys in Firn's own store", firn.ErrInvalid)

// Create adds a key whose first ID is start, 1 or more, or returns
// [firn.ErrKeyExists]. A key is 1 to [MaxKeyBytes] bytes of UTF-8 without
// control characters. The step, 1 to [MaxRange], is the size of the smallest
// range that a process reserves; if in doubt use [DefaultStep].
func (a *Allocator) Create(ctx context.Context, name string, start, step int64) error {
	if err := keyspec.CheckName(name); err != nil {
		return err
	}
	if err := checkNumber("start", start, 1, math.MaxInt64-1); err != nil {
		return err
	}
	if err := checkNumber("step", step, 1, MaxRange); err != nil {
		return err
	}
	err := a.call(ctx, func(ctx context.Context) error { return a.ledger.Create(ctx, name, start, step) })
	if err == nil {
		a.finder.learn(name)
	}
	return err
}

// Advance raises a key's mark, so that ranges reserved from now on start at to
// or above, and lifts a halt. Unless it was halted, ranges that processes already
// hold are still issued. It returns [firn.ErrInvalid] if to is below the mark, or if the key is
// halted and to is not above [KeyInfo.HighestMark]. A dated key stays within its
// current period, and a bounded one within its max. For a family, the mark is the first ID of its future keys.
func (a *Allocator) Advance(ctx context.Context, name string, to int64) error {
	if err := keyspec.CheckName(name); err != nil {
		return err
	}
	if err := checkNumber("the new mark", to, 1, math.MaxInt64); err != nil {
		return err
	}
	if err := a.withOwnHalt(ledger.Entry{Name: name}).CheckAdvance(to); err != nil {
		return err
	}
	err := a.call(ctx, func(ctx context.Context) error { return a.ledger.Advance(ctx, name, to) })
	if k := a.held.get(name); k != nil && err == nil {
		k.resume()
	}
	return err
}

// Define adds a key or a family with any settings, or returns [firn.ErrKeyExists].
// Settings that contradict each other are [firn.ErrInvalid], and create nothing.
func (a *Allocator) Define(ctx context.Context, name string, spec Spec) error {
	catalog, ok := a.ledger.(ledger.Catalog)
	if !ok {
		if spec != (Spec{Start: spec.Start, Step: spec.Step}) {
			return errPlainTable
		}
		return a.Create(ctx, name, cmp.Or(spec.Start, 1), cmp.Or(spec.Step, DefaultStep))
	}
	if err := keyspec.CheckName(name); err != nil {
		return err
	}
	if err := a.call(ctx, func(ctx context.Context) error { return catalog.Define(ctx, name, spec.internal()) }); err != nil {
		return err
	}
	if !spec.Family {
		a.finder.learn(name)
	} else if a.finder.learnFamily(name); a.member == nil || !a.member.Status().Space.ViaMirror() {
		a.logger.Warn("this family has no mirror: if the store loses one of its keys, that key starts again, and may repeat IDs with no alarm", "family", name)
	}
	return nil
}

// Change lets edit change a key's Step, Format or Max, and stores the result. It returns
// [firn.ErrInvalid] for any other setting, for a Max below IDs that have been reserved, and for a
// Format that could give an ID the label that another has had. It may call edit more than once.
//
// Processes that use the key follow within seconds. A family's keys keep the settings
// that they were created with.
func (a *Allocator) Change(ctx context.Context, name string, edit func(*Spec)) error {
	return a.change(ctx, name, func(entry *ledger.Entry) {
		spec := specOf(entry.Spec)
		edit(&spec)
		entry.Spec = spec.internal()
	})
}

// Retire stops a key, and hides it from [Allocator.List]. It keeps its mark, so its name
// cannot be created again. Calls for its IDs get [firn.ErrUnknownKey]: at once in this
// process, and within seconds in others. A retired family creates no more keys. A halted key
// gives [firn.ErrHalted], since its mark is too low to keep.
func (a *Allocator) Retire(ctx context.Context, name string) error {
	return a.change(ctx, name, func(entry *ledger.Entry) { entry.Retired = true })
}

// Revive undoes [Allocator.Retire]. The key goes on above all of its earlier IDs.
func (a *Allocator) Revive(ctx context.Context, name string) error {
	return a.change(ctx, name, func(entry *ledger.Entry) { entry.Retired = false })
}

func (a *Allocator) change(ctx context.Context, name string, edit func(*ledger.Entry)) error {
	catalog, ok := a.ledger.(ledger.Catalog)
	if !ok {
		return errPlainTable
	}
	if err := keyspec.CheckName(name); err != nil {
		return err
	}
	return a.call(ctx, func(ctx context.Context) error {
		err := catalog.Change(ctx, name, edit)
		if k := a.held.get(name); k != nil && err == nil {
			k.check(ctx, true)
		}
		return err
	})
}
