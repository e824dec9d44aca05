package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

var (
	// ErrNotMirrored reports a namespace that is not mirrored in the two stores, and never was.
	ErrNotMirrored = errors.New("is not mirrored")

	// ErrNotWhole reports that the kept store may lack writes, which the other cannot supply.
	ErrNotWhole = errors.New("has not been synced since it was last empty")
)

// An Unmirroring ends a mirror, and goes on with one of its stores.
type Unmirroring struct {
	Kept     records.Store
	Dropped  *records.Store // nil if it cannot be reached
	Progress records.Progress
	Logger   *slog.Logger

	// Recover, if set, is run before the kept store is used without having been compared with the other.
	Recover func(context.Context) error
}

// An Outcome says how a namespace was unmirrored.
type Outcome struct {
	Whole  bool // the kept store got all that the dropped one had
	Fenced bool
}

// Run unmirrors one namespace. After an earlier run, it does what that one could not.
func (u Unmirroring) Run(ctx context.Context, namespace string) (Outcome, error) {
	kept, dropped, err := u.readSpaces(ctx, namespace)
	if err != nil {
		return Outcome{}, err
	}
	if dropped.Exists() && !dropped.Fenced() && (kept.Mirrored() || dropped.Mirrored() && kept.Attrs[stored.Follows] != dropped.Attrs[stored.Pair]) {
		if kept, dropped, err = u.sync(ctx, namespace); err != nil {
			return Outcome{}, err
		}
	}

	h := handover{to: u.Kept, namespace: namespace, id: cmp.Or(kept.Attrs[stored.Pair], kept.Attrs[stored.Follows]), progress: u.Progress}
	inUse := !kept.Mirrored()
	droppedID := cmp.Or(dropped.Attrs[stored.MoveID], dropped.Attrs[stored.Pair])
	switch {
	case dropped.Fenced() && droppedID != h.id:
		return Outcome{}, fmt.Errorf("store %s: %w", u.Dropped.Name, dropped.RefuseFence())
	case h.id == "" || inUse && u.Dropped != nil && droppedID != h.id:
		return Outcome{}, fmt.Errorf("%w: namespace %q %w", firn.ErrMismatch, namespace, ErrNotMirrored)
	case inUse && u.Dropped == nil:
		return Outcome{}, nil
	}
	outcome := Outcome{Whole: dropped.Unfenced().Exists(), Fenced: u.Dropped != nil}
	if !outcome.Whole && !inUse {
		if err := u.vouchFor(ctx, kept, namespace); err != nil {
			return outcome, err
		}
	}

	var last stored.Record
	if u.Dropped != nil {
		h.from = *u.Dropped
		if _, last, err = h.transfer(ctx, inUse); err != nil {
			return outcome, err
		}
	}
	return outcome, h.open(ctx, last)
}

func (u Unmirroring) readSpaces(ctx context.Context, namespace string) (kept, dropped space.Space, err error) {
	if kept.Record, err = u.Kept.Read(ctx, names.Space(namespace)); err == nil {
		err = kept.Usable()
	}
	if err == nil && u.Dropped != nil {
		dropped.Record, err = u.Dropped.Read(ctx, names.Space(namespace))
	}
	return kept, dropped, err
}

// sync also makes sure that the stores are two, and of one space, before one is fenced.
func (u Unmirroring) sync(ctx context.Context, namespace string) (kept, dropped space.Space, err error) {
	pair := mirroring.NewPair(u.Kept, *u.Dropped)
	if _, err = space.NewMember(pair, namespace, "", u.Logger).Enter(ctx, 0); err == nil {
		_, err = pair.Sync(ctx, namespace, u.Progress)
	}
	if err != nil {
		return kept, dropped, err
	}
	return u.readSpaces(ctx, namespace)
}

// vouchFor decides whether the kept store may go on without the other's records.
func (u Unmirroring) vouchFor(ctx context.Context, kept space.Space, namespace string) error {
	switch {
	case u.Recover != nil:
		return u.Recover(ctx)
	case !kept.Synced():
		return fmt.Errorf("namespace %q of store %s %w", namespace, u.Kept.Name, ErrNotWhole)
	}
	return nil
}
