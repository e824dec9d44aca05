package stores

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/handover"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
)

// PlanMove opens the store and the one at url, and checks every namespace's move. It fences nothing yet.
func (s *Set) PlanMove(ctx context.Context, url string, progress records.Progress) (move handover.Move, _ []handover.Plan, _ error) {
	cfg := s.Config
	if cfg.Mirror != "" {
		return move, nil, cfg.Refuse("mirror", "a move starts from one store: to leave a mirror for one of its stores, run `firn store unmirror`")
	}
	sources, err := s.mainSources()
	if err != nil {
		return move, nil, err
	}
	if storeurl.SameStore(sources[0].url, url) {
		return move, nil, fmt.Errorf("%w: --to names the store itself", firn.ErrInvalid)
	}
	// Whatever its faults, the old store is being left.
	if move.From, err = s.openExisting(ctx, sources[0], true); err != nil {
		return move, nil, err
	}
	if cfg.Space != "" {
		// An earlier run may have fenced the record.
		rec, err := move.From.Read(ctx, names.Space(cfg.Namespace))
		if err != nil {
			return move, nil, err
		}
		if was := (space.Space{Record: rec.Unfenced()}); was.Name() != cfg.Space && !slices.Contains(was.PartOf(), cfg.Space) {
			return move, nil, fmt.Errorf("%w: namespace %q of store %s is not space %s; check the store and the namespace",
				firn.ErrMismatch, cfg.Namespace, move.From.Name, cfg.Space)
		}
	}
	if all, err := move.From.Namespaces(ctx); err != nil || len(all) == 0 {
		return move, nil, cmp.Or(err, fmt.Errorf("store %s is empty, so there is nothing to move; check its URL", move.From.Name))
	}
	target, err := s.openStore(ctx, source{"to", url}, storeurl.Options{})
	if err != nil {
		return move, nil, fmt.Errorf("--to: %w", err)
	}
	move.To, move.Progress = records.Store{Store: target.Store, Name: target.String()}, progress
	plans, err := move.Plan(ctx)
	return move, plans, err
}
