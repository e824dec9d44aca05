package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/segment"
)

const (
	maxNextCount = 1_000_000_000

	// storeSettings are those that --server leaves to the servers.
	storeSettings = config.StoreFlags | config.LayoutFlags | config.LeaseFlags | config.SegmentFlags
)

// nextRequest says which IDs to print.
type nextRequest struct {
	count  decimal
	key    string // empty for snowflake IDs
	labels bool
}

func newNextCommand() *cobra.Command {
	request := nextRequest{count: 1}
	cmd := &cobra.Command{
		Use:   "next [KEY] [-n N] [--labels]",
		Short: "Print new IDs, one a line",
		Long: `Print new IDs, one a line: snowflake IDs, or a KEY's segment IDs.
It needs no server, and is safe beside servers that use the same store. With
--server it asks those servers over gRPC, and opens no store.`,
		Example: `  firn next
  firn next -n 1000 > ids.txt
  firn next order --store postgres://firn@db/firn
  firn next order --labels
  firn next --server ids-1:7442,ids-2:7442 --space k3v7q2xw5mzr4t6a`,
		Args: func(cmd *cobra.Command, args []string) error {
			// A store's URL that lost its flag must not be repeated as an unknown key.
			if len(args) > 1 || len(args) == 1 && (cmd.Flags().Changed("key") || strings.Contains(args[0], "://")) {
				return errors.New("'firn next' takes one KEY or --key, and otherwise only flags; a store's URL goes in --store")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				request.key = args[0]
			}
			if request.count < 1 || request.count > maxNextCount {
				return usagef("-n must be 1 to %d, not %d", maxNextCount, request.count)
			}
			if cmd.Flags().Changed("key") && request.key == "" {
				return usagef("--key is empty: name a key, or leave the flag out for snowflake IDs")
			}
			if len(args) > 0 && request.key == "" {
				return usagef("KEY is empty: name a key, or leave it out for snowflake IDs")
			}
			if request.labels && request.key == "" {
				return usagef("--labels needs a KEY: snowflake IDs have no labels")
			}
			set, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			defer set.Close()
			if len(set.Config.Servers) > 0 {
				err = request.fromServers(cmd, set.Config, set.Logger)
			} else {
				err = request.fromStore(cmd.Context(), cmd.OutOrStdout(), set)
			}
			if len(args) > 0 && strings.Trim(args[0], "0123456789") == "" && errors.Is(err, firn.ErrUnknownKey) {
				return usagef("there is no key %q; for that many IDs, write -n %[1]s", args[0])
			}
			return err
		},
	}
	cmd.Flags().VarP(&request.count, "count", "n", "how many IDs to print")
	cmd.Flags().StringVar(&request.key, "key", "", "print the segment IDs of `KEY`; the same as the argument")
	cmd.Flags().BoolVar(&request.labels, "labels", false, "print each ID's label, in the key's format")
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
	take := idLines(servers)
	if r.labels {
		take = labelLines(func(ctx context.Context, n int) ([]string, error) {
			_, labels, err := servers.NextLabels(ctx, r.key, n)
			return labels, err
		})
	} else if r.key != "" {
		take = idLines(servers.Key(r.key))
	}
	err = printLines(cmd.Context(), cmd.OutOrStdout(), take, int(r.count))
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
	err = printLines(ctx, w, idLines(generator), int(r.count))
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
	key, err := keys.Key(ctx, r.key)
	switch {
	case err != nil:
		return keyadmin.Locate(keyadmin.Place(set), err)
	case !r.labels:
		return printLines(ctx, w, idLines(key), int(r.count))
	case key.Spec().Format == "":
		return usagef("--labels: key %q has no format; give it one with 'firn keys set'", r.key)
	}
	return printLines(ctx, w, labelLines(func(ctx context.Context, n int) ([]string, error) { return takeLabels(ctx, key, n) }), int(r.count))
}

func takeLabels(ctx context.Context, key *segment.Key, n int) ([]string, error) {
	ids, err := key.AppendIDs(ctx, nil, n)
	labels := make([]string, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		labels[i], err = key.Label(ids[i])
	}
	return labels, err
}
