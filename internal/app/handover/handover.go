// Package handover takes a space out of a store for good: into an empty store,
// or into the other store of its mirror.
//
// Every record of the old store is first fenced, by a conditional write that keeps
// its last value. Nobody can reserve from it afterwards, so that value is final,
// and the new store is raised to it. Each stage can be run again after a kill.
package handover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// maxListings ends the chase of an older release that keeps creating keys.
const maxListings = 10

// carriedAttrs count even where the mark is no higher.
var carriedAttrs = []string{stored.Aside, stored.Halted, stored.Revision, stored.Apart, stored.Last}

// A handover is that of one namespace.
type handover struct {
	from, to  records.Store
	namespace string
	id        string // of the move, or of the pair that ends
	progress  records.Progress
}

func (h handover) spaceName() string { return names.Space(h.namespace) }
func (h handover) metaName() string  { return names.Meta(h.namespace) }

// fenceAll fences every record in the old store that an ID depends on.
func (h handover) fenceAll(ctx context.Context) error {
	// These two come first: they stop any process that has not begun to claim or create.
	for _, name := range []string{h.spaceName(), h.metaName()} {
		if err := h.fence(ctx, name); err != nil {
			return err
		}
	}
	for range maxListings {
		unfenced := func(visit func(name string) error) error { return h.walkUnfenced(ctx, visit) }
		if count, err := records.Sweep(ctx, unfenced, "fencing", h.progress, h.fence); count == 0 || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: new records keep appearing in store %s; stop whatever creates keys there, and run this again", firn.ErrUnavailable, h.from.Name)
}

// walkUnfenced names the records that still need a fence. That includes workers that
// have no record, since a process that read the layout in time may yet claim one.
func (h handover) walkUnfenced(ctx context.Context, visit func(name string) error) error {
	unused := map[string]bool{}
	err := h.from.Walk(ctx, store.Query{Prefix: names.All(h.namespace)}, func(rec stored.Record) error {
		if delete(unused, rec.Name); rec.Name == h.metaName() { // which sorts before the workers
			if layout, err := snowflake.ParseLayout(rec.Unfenced().Attrs[stored.Layout]); err == nil && layout.Workers() <= stored.MaxUnusedFences {
				for worker := range layout.Workers() {
					unused[names.Workers(h.namespace)+strconv.FormatInt(worker, 10)] = true
				}
			}
		}
		if h.isOwnFence(rec) || names.IsSignOfLife(rec.Name) {
			return nil
		}
		return visit(rec.Name)
	})
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		if err == nil {
			err = visit(name)
		}
	}
	return err
}

func (h handover) isOwnFence(rec stored.Record) bool {
	return rec.Fenced() && rec.Attrs[stored.MoveID] == h.id
}

// fence also takes over the fence of a move that was given up, as long as its target never came into use.
func (h handover) fence(ctx context.Context, name string) error {
	return h.from.Change(ctx, name, func(rec *stored.Record) (bool, error) {
		if h.isOwnFence(*rec) {
			return false, nil
		}
		if rec.Attrs[stored.MoveDone] != "" {
			return false, rec.RefuseFence()
		}
		*rec = rec.Unfenced().Fence(h.id, h.to.Name)
		return true, nil
	})
}

// transfer fences the old store and then raises the new one. It returns how many records that
// covers, and the space's last record in the old store.
func (h handover) transfer(ctx context.Context, inUse bool) (count int, last stored.Record, err error) {
	if err = h.fenceAll(ctx); err == nil {
		count, err = h.carryAll(ctx, inUse)
	}
	if err == nil {
		last, err = h.finish(ctx)
	}
	return count, last, err
}

// carryAll raises the new store to the fenced values, and returns how many records that covers.
// Families follow their keys, which they would otherwise start afresh. The layout comes
// last, since older releases wait for nothing else. The space's record is left out.
func (h handover) carryAll(ctx context.Context, inUse bool) (int, error) {
	var families, meta []stored.Record // a namespace has few
	others := func(visit func(stored.Record) error) error {
		families, meta = nil, nil
		return h.from.Walk(ctx, store.Query{Prefix: names.All(h.namespace)}, func(fence stored.Record) error {
			if names.IsSignOfLife(fence.Name) {
				return nil // its server cannot follow, and so would seem to have died in the new store
			}
			rec, err := h.finalValue(ctx, fence)
			if err != nil {
				return err
			}
			switch _, kind := names.Split(rec.Name); {
			case !rec.Exists() || kind == names.SpaceKind:
			case kind == names.MetaKind:
				meta = append(meta, rec)
			case kind == names.FamilyKind || kind == names.FamilyIndexKind:
				families = append(families, rec)
			// Once the new store is in use, its workers may have been released below their old ceilings.
			case !inUse || kind.Counts() || rec.Attrs[stored.Aside] != "":
				return visit(rec)
			}
			return nil
		})
	}
	count, err := records.Sweep(ctx, others, "copying", h.progress, h.carry)
	if err == nil {
		err = records.Each(ctx, families, "", nil, h.carry)
	}
	if err == nil {
		err = records.Each(ctx, meta, "", nil, h.carry)
	}
	return count + len(families) + len(meta), err
}

// finalValue returns what a fence replaced. The record may still lack one, if it is new or the store has lost that write.
func (h handover) finalValue(ctx context.Context, listed stored.Record) (_ stored.Record, err error) {
	if listed.Fenced() && !h.isOwnFence(listed) {
		return listed, h.errTakenOver()
	}
	for err == nil && !h.isOwnFence(listed) {
		if err = h.fence(ctx, listed.Name); err == nil {
			listed, err = h.from.Read(ctx, listed.Name)
		}
	}
	return listed.Unfenced(), err
}

func (h handover) errTakenOver() error {
	return fmt.Errorf("%w: another command has taken over the move of namespace %q", firn.ErrMismatch, h.namespace)
}

func (h handover) carry(ctx context.Context, last stored.Record) error {
	return h.to.Change(ctx, last.Name, func(rec *stored.Record) (bool, error) {
		if err := rec.RefuseFence(); err != nil {
			return false, err
		}
		if rec.Attrs[stored.Arriving] != "" {
			*rec = stored.Record{} // only a placeholder
		}
		merged, err := stored.Merge(*rec, last)
		_, kind := names.Split(last.Name)
		gains := !rec.Exists() || merged.Mark > rec.Mark || kind == names.FamilyIndexKind && len(merged.Attrs) > len(rec.Attrs) ||
			slices.ContainsFunc(carriedAttrs, func(attr string) bool { return merged.Attrs[attr] != rec.Attrs[attr] })
		*rec = merged
		return gains, err
	})
}

// finish notes in the old store that the new one may be in use, and returns the space's last record there.
func (h handover) finish(ctx context.Context) (last stored.Record, err error) {
	err = h.from.Change(ctx, h.spaceName(), func(rec *stored.Record) (bool, error) {
		if !h.isOwnFence(*rec) {
			return false, h.errTakenOver()
		}
		last, rec.Attrs[stored.MoveDone] = rec.Unfenced(), stored.True
		return true, nil
	})
	return last, err
}

// open lets processes use the new store by itself. The old store's record of the space may be absent.
func (h handover) open(ctx context.Context, old stored.Record) error {
	return h.to.Change(ctx, h.spaceName(), func(rec *stored.Record) (bool, error) {
		if rec.Attrs[stored.Follows] == h.id {
			return false, nil
		}
		if rec.Fenced() || rec.Attrs[stored.Arriving] != h.id && rec.Attrs[stored.Pair] != h.id {
			return false, fmt.Errorf("%w: store %s has changed meanwhile, and may have lost writes; run this again", firn.ErrMismatch, h.to.Name)
		}
		merged, err := stored.Merge(*rec, old)
		if err != nil {
			return false, err
		}
		for _, attr := range []string{stored.Arriving, stored.Pair, stored.Synced, stored.Syncing} {
			delete(merged.Attrs, attr)
		}
		merged.Attrs[stored.Follows] = h.id
		merged.Mark++
		*rec = merged
		return true, nil
	})
}
