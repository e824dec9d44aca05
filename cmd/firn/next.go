package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/segment"
)

const (
	maxNextCount = 1_000_000_000
	printBatch   = 100_000

	// storeSettings are those that --server leaves to the servers.
	storeSettings = config.StoreFlags | config.LayoutFlags | config.LeaseFlags | config.SegmentFlags
)

// nextRequest says which IDs to print.
type nextRequest struct {
	count decimal
	key   string // empty for snowflake IDs
}

func newNextCommand() *cobra.Command {
	request := nextRequest{count: 1}
	cmd := &cobra.Command{
		Use:   "next [-n N] [--key KEY]",
		Short: "Print new IDs, one a line",
		Long: `Print new IDs, one a line: snowflake IDs, or with --key that key's segment IDs.
It needs no server, and is safe beside servers that use the same store. With
--server it asks those servers over gRPC, and opens no store.`,
		Example: `  firn next
  firn next -n 1000 > ids.txt
  firn next --key order --store postgres://firn@db/firn
  firn next --server ids-1:7442,ids-2:7442 --space k3v7q2xw5mzr4t6a`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if request.count < 1 || request.count > maxNextCount {
				return usagef("-n must be 1 to %d, not %d", maxNextCount, request.count)
			}
			if cmd.Flags().Changed("key") && request.key == "" {
				return usagef("--key is empty: name a key, or leave the flag out for snowflake IDs")
			}
			set, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			defer set.Close()
			if len(set.Config.Servers) > 0 {
				return request.fromServers(cmd, set.Config, set.Logger)
			}
			return request.fromStore(cmd.Context(), cmd.OutOrStdout(), set)
		},
	}
	cmd.Flags().VarP(&request.count, "count", "n", "how many IDs to print")
	cmd.Flags().StringVar(&request.key, "key", "", "print the segment IDs of `KEY`")
	addSettings(cmd, storeSettings|config.ClientFlags)
	return cmd
}

func (r nextRequest) fromServers(cmd *cobra.Command, cfg *config.Config, logger *slog.Logger) error {
	if name := firstGivenFlag(cmd, storeSettings); name != "" {
		return cfg.Blame(usagef("the servers decide what --%s would, so give only one of the two", name), "server")
	}
	options := []client.Option{client.WithToken(cfg.Token), client.WithLogger(logger)}
	if cfg.Space != "" {
		options = append(options, client.WithSpace(cfg.Space))
	}
	if cfg.RootCAs != nil {
		options = append(options, client.WithTLS(&tls.Config{RootCAs: cfg.RootCAs}))
	}
	servers, err := client.New(cfg.Servers, options...)
	if err != nil {
		return cfg.Blame(err, "server")
	}
	defer servers.Close()
	var source firn.Source = servers
	if r.key != "" {
		source = servers.Key(r.key)
	}
	err = printIDs(cmd.Context(), cmd.OutOrStdout(), source, int(r.count))
	if errors.Is(err, firn.ErrMismatch) {
		return fmt.Errorf("%w; check --server and --space", err)
	}
	switch status.Code(err) {
	case codes.Unauthenticated:
		return errors.New("the server wants its token: give the right one with --token or --token-file")
	case codes.Unavailable:
		return fmt.Errorf("%w; check that --server names a gRPC listener, and that --tls-ca is given just if it has TLS", err)
	}
	return err
}

// firstGivenFlag returns the name of a flag on the command line that belongs to the groups alone, or "".
func firstGivenFlag(cmd *cobra.Command, groups config.Group) (name string) {
	var inGroups, others pflag.FlagSet
	config.AddFlags(&inGroups, groups)
	config.AddFlags(&others, config.ClientFlags)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if name == "" && inGroups.Lookup(flag.Name) != nil && others.Lookup(flag.Name) == nil {
			name = flag.Name
		}
	})
	return name
}

func (r nextRequest) fromStore(ctx context.Context, w io.Writer, set *stores.Set) error {
	if r.key != "" {
		return r.fromKey(ctx, w, set)
	}
	if err := set.OpenWorkers(ctx, stores.Create); err != nil {
		return err
	}
	generator, err := set.LeaseRetrying(ctx)
	if err != nil {
		return err
	}
	err = printIDs(ctx, w, generator, int(r.count))
	if closeErr := generator.Close(); closeErr != nil {
		set.Logger.Warn("could not release the worker, which is free again once its ceiling passes", "error", closeErr)
	}
	return err
}

func (r nextRequest) fromKey(ctx context.Context, w io.Writer, set *stores.Set) error {
	if err := set.OpenKeys(ctx, stores.Change); err != nil {
		return err
	}
	keys, err := set.Allocator(segment.WithoutPrefetch())
	if err != nil {
		return err
	}
	defer keys.Close()
	key, err := findKey(ctx, set, keys, r.key)
	if err != nil {
		return err
	}
	return printIDs(ctx, w, key, int(r.count))
}

// printIDs works in batches, so that any count takes little memory and can be interrupted.
func printIDs(ctx context.Context, w io.Writer, source firn.Source, count int) (err error) {
	var (
		ids  []firn.ID
		text []byte
	)
	for ; count > 0; count -= len(ids) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if ids, err = source.AppendIDs(ctx, ids[:0], min(count, printBatch)); err != nil {
			return err
		}
		text = text[:0]
		for _, id := range ids {
			text, _ = id.AppendText(text)
			text = append(text, '\n')
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}
