package handover

import (
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

// A Move carries namespaces from one store into another that does not have them.
type Move struct {
	From, To records.Store
	Progress records.Progress
}

// A Plan is the move of one namespace, checked and not begun.
type Plan struct {
	Namespace string
	Elsewhere string // if set, the namespace left for that store long ago, and stays there

	handover
	begun bool // an earlier run has fenced the old store for this one
	inUse bool // an earlier run has finished it
}

// Plan checks every namespace of the old store against the new one. It writes nothing.
func (m Move) Plan(ctx context.Context) ([]Plan, error) {
	namespaces, err := m.From.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	plans := make([]Plan, len(namespaces))
	for i, namespace := range namespaces {
		if plans[i], err = m.plan(ctx, namespace); err != nil {
			return nil, err
		}
	}
	return plans, m.checkRoom(ctx, plans)
}

// checkRoom covers only moves that have not begun. The others must be finished, whatever their size.
func (m Move) checkRoom(ctx context.Context, plans []Plan) error {
	var arriving []string
	for _, p := range plans {
		if p.Elsewhere == "" && !p.begun {
			arriving = append(arriving, p.Namespace)
		}
	}
	return m.To.CheckHolds(ctx, m.From, arriving...)
}

func (m Move) plan(ctx context.Context, namespace string) (Plan, error) {
	p := Plan{Namespace: namespace, handover: handover{from: m.From, to: m.To, namespace: namespace, id: space.NewName(), progress: m.Progress}}
	if err := space.CheckFormat(ctx, m.From, namespace); err != nil {
		return p, err
	}
	old, err := m.From.Read(ctx, p.spaceName())
	if err != nil {
		return p, err
	}
	occupied, err := m.To.Any(ctx, names.All(namespace))
	if err != nil {
		return p, err
	}
	target, err := m.To.Read(ctx, p.spaceName())
	if err != nil {
		return p, err
	}
	was, fencedBy := space.Space{Record: old.Unfenced()}, old.Attrs[stored.MoveID]
	arriving := target.Attrs[stored.Arriving]
	switch {
	case old.Fenced() && !target.Fenced() && target.Attrs[stored.Follows] == fencedBy:
		p.id, p.inUse = fencedBy, true
	case old.Attrs[stored.MoveDone] != "" && arriving != fencedBy:
		p.Elsewhere = old.Attrs[stored.MovedTo]
	case was.Mirrored():
		return p, fmt.Errorf("%w: namespace %q is mirrored, so one store alone may lack writes; run `firn store unmirror` first", firn.ErrMismatch, namespace)
	case was.Usable() != nil:
		return p, was.Usable()
	case arriving != "" && target.Attrs[stored.SpaceName] == was.Name():
		p.id = arriving
	case occupied:
		return p, fmt.Errorf("%w: store %s already has records of namespace %q, so it is the same store, a copy of it or another ID space; move into an empty one",
			firn.ErrMismatch, m.To.Name, namespace)
	}
	p.begun = p.id == fencedBy
	return p, nil
}

// Run moves the namespace, and returns how many records that covers.
func (p Plan) Run(ctx context.Context) (int, error) {
	if !p.inUse {
		if err := p.closeTarget(ctx); err != nil {
			return 0, err
		}
	}
	count, last, err := p.transfer(ctx, p.inUse)
	if err != nil {
		return 0, err
	}
	return count, p.open(ctx, last)
}

// closeTarget makes the new store refuse every process until the move is complete.
func (p Plan) closeTarget(ctx context.Context) error {
	var name string
	err := p.from.Change(ctx, p.spaceName(), func(rec *stored.Record) (bool, error) {
		if name = rec.Unfenced().Attrs[stored.SpaceName]; name != "" {
			return false, nil
		}
		name = space.NewName() // only older releases have used the namespace
		rec.Mark, rec.Attrs[stored.SpaceName] = 1, name
		return true, nil
	})
	if err != nil {
		return err
	}
	err = p.to.Change(ctx, p.spaceName(), func(rec *stored.Record) (bool, error) {
		if rec.Exists() && rec.Attrs[stored.Arriving] != p.id {
			return false, fmt.Errorf("%w: a process has begun to use namespace %q in store %s; stop it, and move into an empty store",
				firn.ErrMismatch, p.namespace, p.to.Name)
		}
		rec.Attrs[stored.SpaceName], rec.Attrs[stored.Arriving] = name, p.id
		return true, nil
	})
	if err != nil {
		return err
	}
	meta, err := p.from.Read(ctx, p.metaName())
	if err != nil || !meta.Unfenced().Exists() {
		return err
	}
	return p.to.Change(ctx, p.metaName(), func(rec *stored.Record) (bool, error) {
		// Older releases refuse a layout that they cannot read, and quote it.
		rec.Mark, rec.Attrs[stored.Layout], rec.Attrs[stored.Arriving] = stored.Format, "(this space is still being moved here)", p.id
		return !rec.Exists(), nil
	})
}
