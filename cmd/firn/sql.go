package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/internal/sqlfunc"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

func newSQLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Set a worker aside and print SQL functions that issue IDs inside a database",
	}
	cmd.AddCommand(
		newDialectCommand(sqlfunc.MySQL, "MySQL and MariaDB", "mysql shop < firn.sql", "mariadb"),
		newDialectCommand(sqlfunc.Postgres, "PostgreSQL", "psql -v ON_ERROR_STOP=1 -f firn.sql shop", "postgresql"),
	)
	return cmd
}

func newDialectCommand(dialect sqlfunc.Dialect, products, load, alias string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     string(dialect),
		Aliases: []string{alias},
		Short:   "Print the functions for " + products,
		Long: `Print a script that defines GENERATE_SNOWFLAKE_ID(), SNOWFLAKE_TIME(id) and
LOWEST_SNOWFLAKE_ID(time) in ` + products + `.

Each run takes one worker number out of the namespace for good, so keep the script.
Name the store that your servers use, and load the script into one database only.`,
		Example:           fmt.Sprintf("  firn sql %s --store %[1]s://firn@db/firn > firn.sql\n  %s", dialect, load),
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	addSettings(cmd, config.StoreFlags|config.LayoutFlags|config.LeaseFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, logger, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		stores := newStores(cfg, logger)
		defer stores.close()
		if err := stores.openWorkers(cmd.Context()); err != nil {
			return err
		}
		worker, layout, err := stores.setAside(cmd.Context(), cmd.ErrOrStderr(), "SQL function ("+string(dialect)+")")
		if err != nil {
			return err
		}
		stores.warnOfDefaultStore(cmd.ErrOrStderr())
		script, err := sqlfunc.Script(dialect, sqlfunc.Worker{Number: worker, Layout: layout, Namespace: cfg.Namespace, Store: stores.workerStoreName()})
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Load this script into one database only; each further database needs a script of its own.")
		_, err = io.WriteString(cmd.OutOrStdout(), script)
		return err
	}
	return cmd
}

// setAside takes a worker for good, and says where that is recorded.
func (s *stores) setAside(ctx context.Context, messages io.Writer, user string) (int64, snowflake.Layout, error) {
	worker, layout, err := lease.SetAside(ctx, s.Workers, user, s.LeaseOptions(s.cfg, s.logger)...)
	if err != nil {
		return 0, layout, s.cfg.Blame(err, "layout", "region", "worker", "workers")
	}
	fmt.Fprintf(messages, "Set worker %d of layout %s aside in namespace %q of store %s.\n", worker, layout, s.cfg.Namespace, s.workerStoreName())
	return worker, layout, nil
}

// workerStoreName relies on openWorkers having made the first connection.
func (s *stores) workerStoreName() string { return s.conns[0].String() }

// warnOfDefaultStore is for commands whose IDs land in a database that other hosts may share.
func (s *stores) warnOfDefaultStore(messages io.Writer) {
	if s.cfg.Store == "" {
		fmt.Fprintln(messages, "WARNING: no --store was given, so the store is this user's own file on this machine. Servers on any\n"+
			"other store do not know of it and can issue the same IDs. If you have such servers, name their store.")
	}
}
