package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/segment"
)

func newKeysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Create, list and advance segment keys",
		Long: `A segment key is a counter: "order" gives 1, 2, 3, and so does "invoice".
These commands work on the store, so running servers see their effect at once.`,
		Example: `  firn keys create order
  firn keys list
  firn keys advance order --to 5000000`,
	}
	cmd.AddCommand(newKeysCreateCommand(), newKeysListCommand(), newKeysAdvanceCommand())
	return cmd
}

type openKeys struct {
	*segment.Allocator
	set *stores.Set
}

// withKeys completes a command that works on the configured keys.
func withKeys(cmd *cobra.Command, intent stores.Intent, run func(keys openKeys, args []string) error) *cobra.Command {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return withStores(cmd, config.StoreFlags|config.SegmentFlags, func(set *stores.Set, args []string) error {
		if err := set.OpenKeys(cmd.Context(), intent); err != nil {
			return err
		}
		keys, err := set.Allocator()
		if err != nil {
			return err
		}
		defer keys.Close()
		return run(openKeys{keys, set}, args)
	})
}

// findKey says where it looked in vain, since the store is as likely to be mistyped as the key.
func findKey(ctx context.Context, set *stores.Set, keys *segment.Allocator, name string) (*segment.Key, error) {
	key, err := keys.Key(ctx, name)
	if errors.Is(err, firn.ErrUnknownKey) {
		err = fmt.Errorf("in %s: %w", describeKeysPlace(set), err)
	}
	return key, err
}

func describeKeysPlace(set *stores.Set) string {
	if set.KeyTable != nil {
		return set.KeysName()
	}
	return describePlace(set.Config, set.KeysHome())
}

func newKeysCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create KEY [--start N] [--step N]",
		Short: "Create a key",
		Example: `  firn keys create order
  firn keys create invoice --start 100000 --step 50`,
		Args: arguments("KEY"),
	}
	start, step := decimal(1), decimal(segment.DefaultStep)
	cmd.Flags().Var(&start, "start", "the first ID")
	cmd.Flags().Var(&step, "step", "the fewest IDs that a server reserves at a time")
	return withKeys(cmd, stores.Create, func(keys openKeys, args []string) error {
		if err := keys.Create(cmd.Context(), args[0], int64(start), int64(step)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Created key %q. Its first ID is %d.\n", args[0], start)
		warnOfLargeIDs(cmd.ErrOrStderr(), int64(start))
		if args[0] != strings.TrimSpace(args[0]) {
			fmt.Fprintln(cmd.ErrOrStderr(), "The space at its start or end is part of the key: callers must send it too.")
		}
		return nil
	})
}

func newKeysAdvanceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advance KEY --to N",
		Short: "Raise a key's mark, and lift its halt",
		Long: `Raise a key's mark, the first ID that nobody has reserved, and lift its halt.
A mark never goes down. Unless the key was halted, servers first use up the ranges
that they already hold. After a store has lost writes, use 'firn store recover'.`,
		Example: `  firn keys advance order --to 5000000`,
		Args:    arguments("KEY"),
	}
	var to decimal
	cmd.Flags().Var(&to, "to", "the new mark (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return withKeys(cmd, stores.Change, func(keys openKeys, args []string) error {
		if _, err := findKey(cmd.Context(), keys.set, keys.Allocator, args[0]); err != nil {
			return err
		}
		if err := keys.Advance(cmd.Context(), args[0], int64(to)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Advanced key %q to %d. Unless it was halted, running servers first use up the ranges that they hold.\n", args[0], to)
		warnOfLargeIDs(cmd.ErrOrStderr(), int64(to))
		return nil
	})
}

// warnOfLargeIDs also speaks up for a key that is within a trillion IDs of the limit.
func warnOfLargeIDs(messages io.Writer, mark int64) {
	if mark > 1<<53-1e12 {
		fmt.Fprintln(messages, "WARNING: JavaScript rounds numbers above 2^53, and so do ioredis and node-redis in INCR replies. "+
			"Such callers must read this key's IDs as strings, or they will see one ID twice.")
	}
}

type keyRow struct {
	Key         string `json:"key"`
	Mark        int64  `json:"mark,string"`
	Step        int64  `json:"step"`
	Halted      bool   `json:"halted"`
	HighestMark int64  `json:"highest_mark,string,omitempty"`
}

func (r keyRow) cells() []any {
	state := "ok"
	if r.Halted {
		state = fmt.Sprintf("halted: had reached at least %d", r.HighestMark)
	}
	return []any{printable(r.Key), r.Mark, r.Step, state}
}

func newKeysListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the keys, each with its mark: the first ID that nobody has reserved",
		Example: `  firn keys list
  firn keys list --json --store mysql://firn@db/leaf --segment-table leaf_alloc`,
		Args: arguments(),
	}
	asJSON := addJSONFlag(cmd)
	return withKeys(cmd, stores.Look, func(keys openKeys, _ []string) error {
		infos, err := keys.List(cmd.Context())
		if err != nil {
			return err
		}
		if len(infos) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "There are no keys yet in %s. If that is the right place, create one with 'firn keys create KEY'.\n",
				describeKeysPlace(keys.set))
			return nil
		}
		rows := make([]keyRow, len(infos))
		for i, info := range infos {
			rows[i] = keyRow{info.Name, info.Mark, info.Step, info.Halted, info.HighestMark}
		}
		if slices.ContainsFunc(infos, func(info segment.KeyInfo) bool { return info.Halted }) {
			fmt.Fprintf(cmd.ErrOrStderr(), "The store has lost writes: %s.\n", space.Advice)
		}
		return printRows(cmd.OutOrStdout(), *asJSON, []string{"KEY", "MARK", "STEP", "STATE"}, rows)
	})
}
