package stores

import (
	"context"
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

func (s *Set) leaseOptions() []lease.Option {
	cfg := s.Config
	options := []lease.Option{lease.WithNamespace(cfg.Namespace), lease.WithLogger(s.Logger)}
	if cfg.Layout != nil {
		options = append(options, lease.WithLayout(*cfg.Layout))
	}
	if cfg.Region != nil {
		options = append(options, lease.WithRegion(*cfg.Region))
	}
	if cfg.Worker != nil {
		options = append(options, lease.WithWorker(*cfg.Worker))
	}
	if cfg.Workers != nil {
		options = append(options, lease.WithWorkers(cfg.Workers.Lo, cfg.Workers.Hi))
	}
	if cfg.Width != 0 {
		options = append(options, lease.WithWidth(cfg.Width))
	}
	if cfg.MaxWindow != 0 {
		options = append(options, lease.WithMaxWindow(cfg.MaxWindow))
	}
	if s.OldMachines != nil {
		options = append(options, leaseopt.Beside(s.OldMachines))
	}
	return options
}

// Lease claims the workers that the settings ask for.
func (s *Set) Lease(ctx context.Context, more ...lease.Option) (*lease.Generator, error) {
	generator, err := lease.New(ctx, s.Workers, append(s.leaseOptions(), more...)...)
	switch {
	case errors.Is(err, firn.ErrInvalid):
		err = s.Config.Blame(err, "layout", "region", "worker", "workers", "width", "max-window")
	case errors.Is(err, firn.ErrMismatch):
		err = s.Config.Blame(err, "layout")
	}
	return generator, err
}

// SetAside takes a worker out of leasing for good; see [lease.SetAside].
func (s *Set) SetAside(ctx context.Context, user string) (int64, snowflake.Layout, error) {
	worker, layout, err := lease.SetAside(ctx, s.Workers, user, s.leaseOptions()...)
	if err != nil {
		err = s.Config.Blame(err, "layout", "region", "worker", "workers")
	}
	return worker, layout, err
}

// Registry reads the namespace's layout and workers.
func (s *Set) Registry(ctx context.Context) (lease.Registry, error) {
	return lease.List(ctx, s.Workers, s.leaseOptions()...)
}

// DecodingLayout returns the layout in which to read IDs: the one that is named,
// or else the namespace's, for which it opens the store. It does not create the default one.
func (s *Set) DecodingLayout(ctx context.Context) (snowflake.Layout, error) {
	if s.Config.Layout != nil {
		return *s.Config.Layout, nil
	}
	var err error
	if s.Config.Store == "" {
		if _, err := defaultFile(); err != nil {
			return snowflake.DefaultLayout(), nil // this user can have no store
		}
		_, err = s.OpenWorkersIfUsed(ctx)
	} else {
		err = s.OpenWorkers(ctx)
	}
	var registry lease.Registry
	if err == nil {
		registry, err = s.Registry(ctx)
	}
	if err != nil {
		err = errors.Join(err, errors.New("only the layout is needed from the store: give --layout to do without it"))
	}
	return registry.Layout, err
}

// Allocator returns an allocator of the segment keys.
func (s *Set) Allocator(more ...segment.Option) (*segment.Allocator, error) {
	options := append([]segment.Option{segment.WithNamespace(s.Config.Namespace), segment.WithLogger(s.Logger)}, more...)
	if s.KeyTable != nil {
		options = append(options, ledger.Use(s.KeyTable))
	}
	return segment.New(s.Keys, options...)
}
