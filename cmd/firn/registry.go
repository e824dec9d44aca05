package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// readRegistry reads the layout and the workers of the configured namespace.
func readRegistry(ctx context.Context, cfg *config.Config, logger *slog.Logger) (lease.Registry, error) {
	stores := newStores(cfg, logger)
	defer stores.close()
	if err := stores.openWorkers(ctx); err != nil {
		return lease.Registry{}, err
	}
	return lease.List(ctx, stores.Workers, cfg.LeaseOptions()...)
}

// decodingLayout returns the layout in which to read IDs: the one that is named,
// or else the namespace's. It does not create the default store.
func decodingLayout(ctx context.Context, cfg *config.Config, logger *slog.Logger) (snowflake.Layout, error) {
	if cfg.Layout != nil {
		return *cfg.Layout, nil
	}
	if cfg.Store == "" && !defaultStoreExists() {
		return snowflake.DefaultLayout(), nil
	}
	registry, err := readRegistry(ctx, cfg, logger)
	if err != nil {
		return snowflake.Layout{}, errors.Join(err, errors.New("only the layout is needed from the store: give --layout to do without it"))
	}
	return registry.Layout, nil
}

func defaultStoreExists() bool {
	path, err := config.DefaultStoreFile()
	if err != nil {
		return false
	}
	_, err = os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
