package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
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
	storeName string
}

// withKeys completes a command that works on the configured keys.
func withKeys(cmd *cobra.Command, run func(keys openKeys, args []string) error) *cobra.Command {
	addSettings(cmd, config.StoreFlags|config.SegmentFlags)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		if err := set.OpenKeys(cmd.Context()); err != nil {
			return err
		}
		keys, err := set.Allocator()
		if err != nil {
			return err
		}
		defer keys.Close()
		return run(openKeys{keys, set.String()}, args)
	}
	return cmd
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
	return withKeys(cmd, func(keys openKeys, args []string) error {
		if err := keys.Create(cmd.Context(), args[0], int64(start), int64(step)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Created key %q. Its first ID is %d.\n", args[0], start)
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
A mark never goes down. Servers first use up the ranges that they already hold.`,
		Example: `  firn keys advance order --to 5000000`,
		Args:    arguments("KEY"),
	}
	var to decimal
	cmd.Flags().Var(&to, "to", "the new mark (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return withKeys(cmd, func(keys openKeys, args []string) error {
		if err := keys.Advance(cmd.Context(), args[0], int64(to)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Advanced key %q to %d. Running servers first use up the ranges that they hold.\n", args[0], to)
		return nil
	})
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
		state = fmt.Sprintf("halted: advance it above %d", r.HighestMark)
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
	return withKeys(cmd, func(keys openKeys, _ []string) error {
		infos, err := keys.List(cmd.Context())
		if err != nil {
			return err
		}
		if len(infos) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "There are no keys yet in store %s. Create one with 'firn keys create KEY'.\n", keys.storeName)
			return nil
		}
		rows := make([]keyRow, len(infos))
		for i, info := range infos {
			rows[i] = keyRow{info.Name, info.Mark, info.Step, info.Halted, info.HighestMark}
		}
		return printRows(cmd.OutOrStdout(), *asJSON, []string{"KEY", "MARK", "STEP", "STATE"}, rows)
	})
}
