package service

import (
	"context"
	"errors"
	"log/slog"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// Stores are the open stores of a process. Those of a kind that it does not issue are nil.
type Stores struct {
	Workers     store.Store
	OldMachines lease.Option // keeps clear of another system's machine numbers, or nil

	Keys     store.Store    // nil if KeyTable is not
	KeyTable segment.Option // keeps the keys in another system's table, or nil
}

// LeaseOptions returns the options for package lease that cfg and the stores call for.
func (s Stores) LeaseOptions(cfg *config.Config, logger *slog.Logger) []lease.Option {
	options := append(cfg.LeaseOptions(), lease.WithLogger(logger))
	if s.OldMachines != nil {
		options = append(options, s.OldMachines)
	}
	return options
}

// Lease claims the workers that cfg asks for.
func (s Stores) Lease(ctx context.Context, cfg *config.Config, logger *slog.Logger, more ...lease.Option) (*lease.Generator, error) {
	generator, err := lease.New(ctx, s.Workers, append(s.LeaseOptions(cfg, logger), more...)...)
	switch {
	case errors.Is(err, firn.ErrInvalid):
		err = cfg.Blame(err, "layout", "region", "worker", "workers", "width", "max-window")
	case errors.Is(err, firn.ErrMismatch):
		err = cfg.Blame(err, "layout")
	}
	return generator, err
}

// Allocator returns the allocator of cfg's segment keys.
func (s Stores) Allocator(cfg *config.Config, logger *slog.Logger, more ...segment.Option) (*segment.Allocator, error) {
	options := append([]segment.Option{segment.WithNamespace(cfg.Namespace), segment.WithLogger(logger)}, more...)
	if s.KeyTable != nil {
		options = append(options, s.KeyTable)
	}
	return segment.New(s.Keys, options...)
}
