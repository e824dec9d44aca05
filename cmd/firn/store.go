package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
)

func newStoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Set up, mirror, move and recover the store",
		Example: `  firn store init --store postgres://firn@db/firn
  firn store sync --store postgres://firn@db/firn --mirror redis://cache
  firn store move --store sqlite:firn.db --to postgres://firn@db/firn
  firn store recover --store postgres://firn@db/firn --by 1000000000`,
	}
	cmd.AddCommand(newInitCommand(), newSyncCommand(), newUnmirrorCommand(), newMoveCommand(), newRecoverCommand())
	for _, child := range cmd.Commands() {
		child.Args, child.ValidArgsFunction = arguments(), cobra.NoFileCompletions
	}
	return cmd
}

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [--layout LAYOUT] [--region N | --workers LO-HI]",
		Short: "Create the ID space if there is none, and print its name",
		Long: `Create the ID space if there is none, and print its name. Give that name to every
process as --space, and each refuses a mistyped, foreign or emptied store.

A layout or a range of workers that is given here binds every process of the space, for good.`,
		Example: `  firn store init --store postgres://firn@db/firn
  firn store init --store postgres://firn@db-eu/firn --region 1 --json`,
	}
	asJSON := addJSONFlag(cmd)
	return withStores(cmd, config.StoreFlags|config.LayoutFlags|config.RangeFlags|config.SegmentFlags, func(set *stores.Set, _ []string) error {
		space, err := set.Init(cmd.Context())
		if err != nil {
			return err
		}
		note := "Found the space in "
		if space.Created {
			note = "Created the space in "
		}
		note += describePlace(set.Config, set.Main) + "."
		if space.Layout != nil {
			note += fmt.Sprintf(" Its layout is %s.", space.Layout)
		}
		if space.Workers != nil {
			note += fmt.Sprintf(" Its workers are %d-%d.", space.Workers.Lo, space.Workers.Hi)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), note)
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{"space": space.Name})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), space.Name)
		return err
	})
}

func newMoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move --to URL",
		Short: "Carry every namespace to another store, and close this one for good",
		Long: `Carry every namespace to another store, of any kind, with its layout, workers and keys.
The old store is fenced first, so that no process can reserve there any more. Running
servers issue what they hold and then fail, until they are restarted on the new store.
After an interruption, run the same command again.

To move with no failed call, use --mirror, 'firn store sync' and 'firn store unmirror'.`,
		Example: `  firn store move --store sqlite:/var/lib/firn/firn.db --to postgres://firn@db/firn`,
	}
	to := cmd.Flags().String("to", "", "`URL` of the new store (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return withStores(cmd, config.StoreFlags, func(set *stores.Set, _ []string) error {
		messages := cmd.ErrOrStderr()
		shown := &stages{out: messages}
		move, plans, err := set.PlanMove(cmd.Context(), *to, shown.report)
		if err != nil {
			return err
		}
		moved := 0
		for _, plan := range plans {
			if plan.Elsewhere != "" {
				fmt.Fprintf(messages, "Namespace %q has already moved to %s.\n", plan.Namespace, printable(plan.Elsewhere))
				continue
			}
			fmt.Fprintf(messages, "Moving namespace %q from %s to %s.\n", plan.Namespace, move.From.Name, move.To.Name)
			records, err := plan.Run(cmd.Context())
			if shown.end(); err != nil {
				fmt.Fprintln(messages, "The move has not finished, and nothing is lost. The same command goes on from here.")
				return err
			}
			fmt.Fprintf(messages, "Moved %s.\n", count(records, "record"))
			moved++
		}
		if moved == 0 {
			return fmt.Errorf("store %s has nothing left to move", move.From.Name)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Moved %s to %s. Start every process with that store. "+
			"Keep the old one while any process may still name it, since an empty store would start afresh.\n", count(moved, "namespace"), move.To.Name)
		return err
	})
}
