package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
)

func newKeysCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create {KEY | --file FILE}",
		Short: "Create a key or a family, or all those in a file",
		Long: `Create a key or a family. The settings combine. Later, 'firn keys set' can change
only the step, the max and the format.

A --file has one name a line, or is CSV with a header such as key,start,step. Flags give
the settings that it leaves out. Nothing is created unless the whole file is right, and
keys that exist with the same settings are passed over, so it can be run again.`,
		Example: `  firn keys create user --start 100000 --step 50
  firn keys create order --period day --digits 6 --zone Asia/Shanghai --format 'ORD-{yyyy}{mm}{dd}-{n}'
  firn keys create invoice --ordered
  firn keys create ticket: --family
  firn keys create legacy --max 2147483647
  firn keys create --file keys.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("file") && len(args) > 0 {
				return fmt.Errorf("'%s' takes KEY or --file, but not both", cmd.CommandPath())
			} else if cmd.Flags().Changed("file") {
				return nil
			}
			return arguments("KEY")(cmd, args)
		},
	}
	addKeySettings(cmd.Flags())
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("period", cobra.FixedCompletions([]string{"day", "month", "year"}, cobra.ShellCompDirectiveNoFileComp)))
	file := cmd.Flags().String("file", "", "create the keys in `FILE`, or in standard input for -")
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var def keyjson.Definition
		for _, name := range keyfile.Settings {
			if flag := cmd.Flags().Lookup(name); flag.Changed {
				if err := keyfile.Set(&def, name, flag.Value.String()); err != nil {
					return usagef("--%w", err)
				}
			}
		}
		if len(args) == 0 {
			return createFromFile(cmd, *file, def, *asJSON)
		}
		def.Key = args[0]
		return createKey(cmd, def, *asJSON)
	}
	return cmd
}

// addKeySettings defines a flag for each of [keyfile.Settings].
func addKeySettings(flags *pflag.FlagSet) {
	flags.Var(new(decimal), "start", "the first ID (default 1)")
	flags.Var(new(decimal), "step", "the fewest IDs that a server reserves at a time (default 1000, or less in a small key or a family)")
	flags.Var(new(decimal), "max", "the highest ID; past it comes an error")
	flags.String("period", "", "start each ID with the date, and count afresh each `PERIOD`: day, month or year")
	flags.Var(new(decimal), "digits", "the length of the number after the date (default 6)")
	flags.String("zone", "", "the time `ZONE` of the date, such as Asia/Shanghai (default UTC)")
	flags.String("format", "", "give each ID a label in this `FORMAT`, with {yyyy}, {mm}, {dd} and {n}")
	flags.Bool("ordered", false, "a later call gets a higher ID on any server, at the cost of a write to the store")
	flags.Bool("family", false, "KEY is a prefix, and any key that starts with it is created at its first use")
}

func createKey(cmd *cobra.Command, def keyjson.Definition, asJSON bool) error {
	// Wrong settings must not even set up a store.
	if _, err := keyfile.Preview(def); err != nil {
		return blameFlags(cmd, err)
	}
	return useKeys(cmd, stores.Create, func(keys *keyadmin.Keys) error {
		key, unmirrored, err := keys.Create(cmd.Context(), def)
		if err != nil {
			return err
		}
		messages := cmd.ErrOrStderr()
		if key.Family {
			fmt.Fprintf(messages, "Created %s. Any key that starts with it is created at its first use, and its first ID is %s.\n", keyNoun(key), nextText(key))
		} else {
			fmt.Fprintf(messages, "Created %s. Its first ID is %s.\n", keyNoun(key), nextText(key))
		}
		warnOfLargeIDs(messages, int64(cmp.Or(key.Next, key.Mark)))
		if unmirrored {
			warnOfNoMirror(messages)
		}
		warnOfFamilySettings(cmd.Context(), messages, keys, key)
		if def.Key != strings.TrimSpace(def.Key) {
			fmt.Fprintln(messages, "The space at its start or end is part of the key: callers must send it too.")
		}
		if asJSON {
			return printJSON(cmd.OutOrStdout(), key)
		}
		return nil
	})
}

func warnOfNoMirror(messages io.Writer) {
	fmt.Fprintln(messages, "WARNING: the keys have no mirror. If the store loses a key of a family, that key starts again, "+
		"and may repeat IDs with no alarm. To prevent that, run with --mirror.")
}

// warnOfFamilySettings names the first new key that is of another kind than the family around it.
func warnOfFamilySettings(ctx context.Context, messages io.Writer, keys *keyadmin.Keys, created ...keyjson.Key) {
	families, _ := keys.Families(ctx) // the keys exist by now, so a failure must not fail the command
	for _, key := range created {
		family, found := families.Creator(key.Key)
		if family.Family = false; found && key.Settings != family.Settings {
			fmt.Fprintf(messages, "WARNING: key %q starts with the prefix of family %q, but has only the settings given here, and not the family's.\n", key.Key, family.Key)
			return
		}
	}
}
