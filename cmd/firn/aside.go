package main

import (
	"context"
	"fmt"
	"io"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// setAside takes a worker for good, and says where that is recorded.
func setAside(ctx context.Context, set *stores.Set, messages io.Writer, user string) (int64, snowflake.Layout, error) {
	if err := checkSpareWorker(ctx, set, messages); err != nil {
		return 0, snowflake.Layout{}, err
	}
	worker, layout, err := set.SetAside(ctx, user)
	if err == nil {
		fmt.Fprintf(messages, "Set worker %d of layout %s aside in namespace %q of store %s.\n", worker, layout, set.Config.Namespace, set.Main.Name)
	}
	return worker, layout, err
}

// checkSpareWorker fails if setting a worker aside would leave servers no number to lease. It writes nothing.
func checkSpareWorker(ctx context.Context, set *stores.Set, messages io.Writer) error {
	cfg := set.Config
	registry, err := set.Registry(ctx)
	if err != nil {
		return cfg.Blame(err, "layout", "region", "worker", "workers")
	}
	within, err := space.Read(ctx, set.Main.Store, cfg.Namespace)
	if err != nil {
		return err
	}
	layout := registry.Layout
	lo, hi, bound := within.Workers()
	if !bound {
		lo, hi = 0, layout.Workers()-1
	}
	refusal := func(cure string) error {
		return fmt.Errorf("%w: setting a worker aside would leave none to lease in %d..%d of layout %s, for good; %s", firn.ErrWorkerTaken, lo, hi, layout, cure)
	}
	if countNotAside(registry, lo, hi) < 2 {
		return refusal("take IDs from a server, or backfill without --time-column")
	}
	if cfg.Region != nil {
		perRegion := layout.Workers() / layout.Regions()
		lo, hi = max(lo, *cfg.Region*perRegion), min(hi, (*cfg.Region+1)*perRegion-1)
	}
	if cfg.Workers != nil {
		lo, hi = max(lo, cfg.Workers.Lo), min(hi, cfg.Workers.Hi)
	}
	switch namesOne := cfg.Worker != nil || cfg.Workers != nil && lo == hi; {
	case countNotAside(registry, lo, hi) > 1:
	case namesOne:
		fmt.Fprintf(messages, "WARNING: a server that is limited to the workers %d..%d will have none to lease.\n", lo, hi)
	default:
		return refusal("allow more numbers, or if no server leases from these, name one as --workers N-N")
	}
	return nil
}

func countNotAside(registry lease.Registry, lo, hi int64) int64 {
	count := hi - lo + 1
	for _, w := range registry.Workers {
		if w.State == lease.Aside && lo <= w.Number && w.Number <= hi {
			count--
		}
	}
	return count
}

// warnOfDefaultStore is for commands whose IDs land in a database that other hosts may share.
func warnOfDefaultStore(cfg *config.Config, messages io.Writer) {
	if cfg.Store == "" {
		fmt.Fprintln(messages, "WARNING: no --store was given, so the store is this user's own file on this machine. Servers on any\n"+
			"other store do not know of it and can issue the same IDs. If you have such servers, name their store.")
	}
}
