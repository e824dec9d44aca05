package stores

import (
	"cmp"
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// An Initialized describes the space that [Set.Init] has found or made.
type Initialized struct {
	Name    string
	Created bool
	Layout  *snowflake.Layout   // nil if the first process to take a worker is left to choose
	Workers *config.WorkerRange // nil if any worker may be taken
}

// Init creates the space if there is none. It records the layout and the range
// of workers that the settings give, and refuses to change either.
func (s *Set) Init(ctx context.Context) (Initialized, error) {
	cfg := s.Config
	if cfg.Region != nil && cfg.Workers != nil {
		return Initialized{}, cfg.Refuse("workers", "give either --region or --workers")
	}
	if err := s.openToInit(ctx); err != nil {
		return Initialized{}, err
	}
	before, err := space.Read(ctx, s.Main.Store, cfg.Namespace)
	if err != nil {
		return Initialized{}, err
	}
	layout, workers, err := s.checkInit(ctx, before)
	if err == nil {
		err = s.Join(ctx)
	}
	if err == nil && (cfg.Layout != nil || workers != nil) {
		err = s.recordLayout(ctx, layout)
	}
	if err == nil && workers != nil {
		err = s.bindWorkers(ctx, *workers)
	}
	if err == nil && s.Main.mirror != nil {
		_, err = s.Main.mirror.Sync(ctx, cfg.Namespace, nil)
	}
	if err != nil {
		return Initialized{}, err
	}
	result := Initialized{Name: s.ownMembers().main.Status().Space.Name(), Created: !before.Exists(), Workers: workers}
	if lo, hi, bound := before.Workers(); bound {
		result.Workers = &config.WorkerRange{Lo: lo, Hi: hi}
	}
	meta, err := s.Main.records().Read(ctx, names.Meta(cfg.Namespace))
	if meta.Exists() {
		result.Layout = &layout
	}
	return result, err
}

func (s *Set) openToInit(ctx context.Context) error {
	s.holdsWorkers, s.initializes = true, true
	if err := s.openMain(ctx, Create); err != nil || !s.Config.Issues(config.Segment) {
		return err
	}
	s.Config.Space = "" // the store has passed, and a store for its keys may be new
	return s.OpenKeys(ctx, Create)
}

// checkInit returns the space's layout, and the workers that the settings bind it to, if any.
func (s *Set) checkInit(ctx context.Context, present space.Space) (snowflake.Layout, *config.WorkerRange, error) {
	cfg := s.Config
	registry, err := s.Registry(ctx)
	if err != nil {
		return registry.Layout, nil, cfg.Blame(err, "layout", "region", "workers")
	}
	workers := cfg.Workers
	if cfg.Region != nil {
		perRegion := registry.Layout.Workers() / registry.Layout.Regions()
		workers = &config.WorkerRange{Lo: *cfg.Region * perRegion, Hi: (*cfg.Region+1)*perRegion - 1}
	}
	if workers == nil {
		return registry.Layout, nil, nil
	}
	for _, w := range registry.Workers {
		switch {
		case w.Number >= workers.Lo && w.Number <= workers.Hi:
		case w.State == lease.Held:
			return registry.Layout, nil, fmt.Errorf("%w: worker %d is outside %d-%d, and %q holds it; restart that process with the range first",
				firn.ErrWorkerTaken, w.Number, workers.Lo, workers.Hi, w.Holder)
		case w.State == lease.Aside:
			s.Logger.Warn("a worker outside the range was set aside earlier; no other space may use that number", "worker", w.Number, "user", w.Holder)
		}
	}
	return registry.Layout, workers, refuseOtherRange(present, *workers)
}

func refuseOtherRange(present space.Space, workers config.WorkerRange) error {
	if lo, hi, bound := present.Workers(); bound && (lo != workers.Lo || hi != workers.Hi) {
		return fmt.Errorf("%w: space %s is bound to the workers %d-%d, not %d-%d, and that never changes, since other spaces count on it",
			firn.ErrMismatch, present.Name(), lo, hi, workers.Lo, workers.Hi)
	}
	return nil
}

func (s *Set) recordLayout(ctx context.Context, layout snowflake.Layout) error {
	return s.Main.records().Change(ctx, names.Meta(s.Config.Namespace), func(meta *stored.Record) (bool, error) {
		if !meta.Exists() {
			meta.Mark, meta.Attrs[stored.Layout] = stored.Format, layout.Spec()
			return true, nil
		}
		if recorded, err := snowflake.ParseLayout(meta.Attrs[stored.Layout]); err != nil || recorded != layout {
			return false, fmt.Errorf("%w: another process has just given the namespace layout %.200q", firn.ErrMismatch, meta.Attrs[stored.Layout])
		}
		return false, nil
	})
}

func (s *Set) bindWorkers(ctx context.Context, workers config.WorkerRange) error {
	_, err := space.Update(ctx, s.Main.Store, s.Config.Namespace, func(present space.Space) error {
		err := cmp.Or(present.Usable(), refuseOtherRange(present, workers))
		present.Attrs[stored.Workers] = fmt.Sprintf("%d-%d", workers.Lo, workers.Hi)
		return err
	})
	return err
}
