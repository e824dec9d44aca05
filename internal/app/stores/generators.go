package stores

import (
	"context"
	"errors"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

func (s *Set) leaseOptions() []lease.Option {
	cfg := s.Config
	options := []lease.Option{lease.WithNamespace(cfg.Namespace), lease.WithLogger(s.Logger), leaseopt.As(s.ownMembers().main)}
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
	generator, err := lease.New(ctx, s.Main.Store, append(s.leaseOptions(), more...)...)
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
	worker, layout, err := lease.SetAside(ctx, s.Main.Store, user, s.leaseOptions()...)
	if err != nil {
		err = s.Config.Blame(err, "layout", "region", "worker", "workers")
	}
	return worker, layout, err
}

// Registry reads the namespace's layout and workers.
func (s *Set) Registry(ctx context.Context) (lease.Registry, error) {
	return lease.List(ctx, s.Main.Store, s.leaseOptions()...)
}

// DecodingLayout returns the layout in which to read IDs: the one that is named,
// or else the namespace's, for which it opens the store. It creates nothing.
func (s *Set) DecodingLayout(ctx context.Context) (snowflake.Layout, error) {
	if s.Config.Layout != nil {
		return *s.Config.Layout, nil
	}
	if _, err := defaultFile(); err != nil && s.Config.Store == "" {
		return snowflake.DefaultLayout(), nil // this user can have no store
	}
	err := s.OpenWorkers(ctx, Look)
	if s.Main.Absent && s.Config.Store != "" {
		s.Logger.Warn("the store does not exist, so the layout is the default one", "store", s.Main.Name)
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
	options := []segment.Option{segment.WithLogger(s.Logger), ledger.Use(s.keyLedger()), ledger.As(s.ownMembers().keys)}
	return segment.New(nil, append(options, more...)...)
}

func (s *Set) keyLedger() ledger.Ledger {
	if s.KeyTable != nil {
		return s.KeyTable
	}
	return ledger.InStore(s.KeysHome().Store, s.Config.Namespace, s.ownMembers().keys)
}

// CheckRange takes a client's word that it was granted IDs of the key below end.
// If the store knows of no such range, it halts the key and returns [firn.ErrHalted].
func (s *Set) CheckRange(ctx context.Context, key string, end int64) error {
	_, err := s.keyLedger().Check(ctx, ledger.Request{Key: key, Granted: end, Step: ledger.DefaultStep, Secondhand: true})
	if member := s.ownMembers().keys; member != nil && errors.Is(err, ledger.ErrLost) {
		member.Report(ctx, fmt.Sprintf("a client holds a range of key %q that the store does not know", key))
	}
	return err
}
