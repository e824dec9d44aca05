package main

import (
	"context"
	"fmt"
	"io"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// setAside takes a worker for good, and says where that is recorded.
func (s *stores) setAside(ctx context.Context, messages io.Writer, user string) (int64, snowflake.Layout, error) {
	worker, layout, err := lease.SetAside(ctx, s.Workers, user, s.LeaseOptions(s.cfg, s.logger)...)
	if err != nil {
		return 0, layout, s.cfg.Blame(err, "layout", "region", "worker", "workers")
	}
	fmt.Fprintf(messages, "Set worker %d of layout %s aside in namespace %q of store %s.\n", worker, layout, s.cfg.Namespace, s.firstName())
	return worker, layout, nil
}

// warnOfDefaultStore is for commands whose IDs land in a database that other hosts may share.
func (s *stores) warnOfDefaultStore(messages io.Writer) {
	if s.cfg.Store == "" {
		fmt.Fprintln(messages, "WARNING: no --store was given, so the store is this user's own file on this machine. Servers on any\n"+
			"other store do not know of it and can issue the same IDs. If you have such servers, name their store.")
	}
}
