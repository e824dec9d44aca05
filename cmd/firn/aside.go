package main

import (
	"context"
	"fmt"
	"io"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/snowflake"
)

// setAside takes a worker for good, and says where that is recorded.
func setAside(ctx context.Context, set *stores.Set, messages io.Writer, user string) (int64, snowflake.Layout, error) {
	worker, layout, err := set.SetAside(ctx, user)
	if err == nil {
		fmt.Fprintf(messages, "Set worker %d of layout %s aside in namespace %q of store %s.\n", worker, layout, set.Config.Namespace, set.Main.Name)
	}
	return worker, layout, err
}

// warnOfDefaultStore is for commands whose IDs land in a database that other hosts may share.
func warnOfDefaultStore(cfg *config.Config, messages io.Writer) {
	if cfg.Store == "" {
		fmt.Fprintln(messages, "WARNING: no --store was given, so the store is this user's own file on this machine. Servers on any\n"+
			"other store do not know of it and can issue the same IDs. If you have such servers, name their store.")
	}
}
