package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/sqlfunc"
	"github.com/firn/firn/internal/app/stores"
)

func newSQLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Set a worker aside and print SQL functions that issue IDs inside a database",
		Example: `  firn sql mysql --store mysql://firn@db/firn > firn.sql
  firn sql postgres --store postgres://firn@db/firn > firn.sql`,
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
	format := sqlfunc.Client
	cmd.Flags().Var(&format, "format", "client for psql and mysql, plain for one call of a driver, or json for an array of single statements")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags|config.LeaseFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		if err := set.OpenWorkers(cmd.Context(), stores.Create); err != nil {
			return err
		}
		worker, layout, err := setAside(cmd.Context(), set, cmd.ErrOrStderr(), "SQL function ("+string(dialect)+")")
		if err != nil {
			return err
		}
		warnOfDefaultStore(set.Config, cmd.ErrOrStderr())
		script, err := sqlfunc.Script(dialect, format, sqlfunc.Worker{Number: worker, Layout: layout, Namespace: set.Config.Namespace, Store: set.Main.Name})
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Load this script into one database only; each further database needs a script of its own.")
		_, err = io.WriteString(cmd.OutOrStdout(), script)
		return err
	}
	return cmd
}
