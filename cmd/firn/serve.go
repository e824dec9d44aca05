package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server"
)

const serverSettings = config.StoreFlags | config.LayoutFlags | config.LeaseFlags | config.SegmentFlags | config.ServeFlags

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server. With no flags it listens on loopback and keeps its marks in a
SQLite file in your data directory. For several servers, give all the same --store.

Each flag is also a variable, such as FIRN_STORE, and a key in the --config file.
A flag beats a variable, which beats the file.

On SIGTERM or Ctrl-C it finishes the requests in progress and releases its workers.
It reloads its tokens and certificate when their files change, and on SIGHUP.`,
		Example: `  firn serve
  firn serve --store postgres://firn@db/firn --http :6707 --grpc :7442
  firn serve --resp 127.0.0.1:6380 --token-file /run/secrets/firn
  firn serve --config snowflake.properties`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              runServe,
	}
	addSettings(cmd, serverSettings)
	return cmd
}

func runServe(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	set, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	defer set.Close()
	if err := set.OpenAll(ctx); err != nil {
		return err
	}
	return server.Run(ctx, server.Options{
		Config:  set.Config,
		Stores:  set,
		Version: buildVersion(),
		Logger:  set.Logger,
		Stdout:  cmd.OutOrStdout(),
		Reload:  hangups,
	})
}
