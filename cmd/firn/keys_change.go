package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
)

// fixedSettings are those that 'keys set' takes only to say why they cannot change.
var fixedSettings = []struct{ name, why string }{
	{"start", "IDs may have been issued from it. To raise the mark, use 'firn keys advance'"},
	{"period", "the key's IDs begin with their date, so they could fall or repeat. Create another key"},
	{"digits", "it fixes where the date ends in each ID, so old IDs would be misread. Create another key"},
	{"zone", "servers hold IDs that were reserved for the date in the present zone. Create another key"},
	{"ordered", "servers may hold IDs that were reserved ahead, and callers rely on the order. Create another key"},
	{"family", "a family is a prefix and has no IDs of its own, so it and a key cannot turn into each other. Create another"},
}

func newKeysSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set KEY [--step N] [--max N] [--format FORMAT]",
		Short: "Change a key's step, max or format",
		Long: `Change a key's step, max or format. Its other settings are fixed when it is created.
Running servers follow within seconds. The keys that a family has created keep their settings.`,
		Example: `  firn keys set order --step 5000
  firn keys set legacy --max 4294967295
  firn keys set invoice --format 'INV-{n:8}'`,
		Args: arguments("KEY"),
	}
	flags := cmd.Flags()
	addKeySettings(flags)
	flags.Lookup("step").Usage = "the fewest IDs that a server reserves at a time"
	flags.Lookup("max").Usage = "the highest ID; a plain key cannot gain one"
	flags.Lookup("format").Usage = "the `FORMAT` of labels; '' removes it"
	for _, fixed := range fixedSettings {
		cobra.CheckErr(flags.MarkHidden(fixed.name))
	}
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		change, err := readChange(cmd, args[0])
		if err != nil {
			return err
		}
		apply := func(keys *keyadmin.Keys) error { return blameFlags(cmd, keys.Change(cmd.Context(), change)) }
		return changeKey(cmd, args[0], *asJSON, apply, func(key keyjson.Key) string {
			switch {
			case key.Family:
				return fmt.Sprintf("Changed %s. The keys that it has created keep their settings.", keyNoun(key))
			case change.Format != nil && key.NextLabel != "":
				return fmt.Sprintf("Changed %s. Running servers follow within seconds. Its next unreserved ID is %s.", keyNoun(key), nextText(key))
			}
			return fmt.Sprintf("Changed %s. Running servers follow within seconds.", keyNoun(key))
		})
	}
	return cmd
}

func readChange(cmd *cobra.Command, name string) (keyjson.Change, error) {
	change := keyjson.Change{Key: name}
	for _, fixed := range fixedSettings {
		if cmd.Flags().Changed(fixed.name) {
			return change, usagef("--%s cannot be changed: %s", fixed.name, fixed.why)
		}
	}
	for _, number := range []struct {
		name string
		dst  **keyjson.Whole
	}{{"step", &change.Step}, {"max", &change.Max}} {
		if flag := cmd.Flags().Lookup(number.name); flag.Changed {
			n := keyjson.Whole(*flag.Value.(*decimal))
			if *number.dst = &n; n < 1 {
				return change, usagef("--%s must be 1 or more, not %d", number.name, n)
			}
		}
	}
	if flag := cmd.Flags().Lookup("format"); flag.Changed {
		change.Format = new(flag.Value.String())
	}
	if change == (keyjson.Change{Key: name}) {
		return change, usagef("say what to change, with --step, --max or --format")
	}
	return change, nil
}

func newKeysRetireCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retire KEY [--undo]",
		Short: "Stop and hide a key, which keeps its mark",
		Long: `Stop a key, and hide it from 'firn keys list'. It keeps its mark, so its name cannot be
created again, and after --undo it goes on above all of its earlier IDs.
A retired family creates no more keys, and those that it has created go on.`,
		Example: `  firn keys retire order
  firn keys retire order --undo`,
		Args: arguments("KEY"),
	}
	undo := cmd.Flags().Bool("undo", false, "bring a retired key back")
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		apply := func(keys *keyadmin.Keys) error { return keys.SetRetired(cmd.Context(), args[0], !*undo) }
		return changeKey(cmd, args[0], *asJSON, apply, func(key keyjson.Key) string {
			switch {
			case *undo && key.Family:
				return fmt.Sprintf("Brought back %s. It creates keys again.", keyNoun(key))
			case *undo:
				return fmt.Sprintf("Brought back %s. It goes on above all of its earlier IDs.", keyNoun(key))
			case key.Family:
				return fmt.Sprintf("Retired %s. It creates no more keys, and those that it has created go on.", keyNoun(key))
			}
			return fmt.Sprintf("Retired %s. Running servers stop within seconds. It keeps its mark, and --undo brings it back.", keyNoun(key))
		})
	}
	return cmd
}

// changeKey applies a change, and tells of the key as it then is.
func changeKey(cmd *cobra.Command, name string, asJSON bool, apply func(*keyadmin.Keys) error, tell func(keyjson.Key) string) error {
	return useKeys(cmd, stores.Change, func(keys *keyadmin.Keys) error {
		if err := apply(keys); err != nil {
			return err
		}
		key, err := keys.Describe(cmd.Context(), name)
		if err != nil {
			return fmt.Errorf("key %q is changed, but could not be read again: %w", name, err)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), tell(key))
		if asJSON {
			return printJSON(cmd.OutOrStdout(), key)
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
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return useKeys(cmd, stores.Change, func(keys *keyadmin.Keys) error {
			if *asJSON { // a server that cannot show the key must refuse before it is changed
				if _, err := keys.Describe(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			if err := keys.Advance(cmd.Context(), args[0], int64(to)); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Advanced key %q to %d. Unless it was halted, running servers first use up the ranges that they hold.\n", args[0], to)
			warnOfLargeIDs(cmd.ErrOrStderr(), int64(to))
			if *asJSON {
				return showKey(cmd, keys, args[0], true)
			}
			return nil
		})
	}
	return cmd
}
