package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
)

// keyPlaceSettings say where the keys are, unless --server does.
const keyPlaceSettings = config.StoreFlags | config.SegmentFlags

func newKeysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Create and manage segment keys",
		Long: `A segment key is a counter: "order" gives 1, 2, 3, and so does "invoice".
These commands work on the store, or with --server through a server's admin routes.
Either way, all running servers see their effect.`,
		Example: `  firn keys create order
  firn keys list
  firn keys show order --server http://ids:6707 --admin-token-file token
  firn keys advance order --to 5000000`,
	}
	cmd.AddCommand(newKeysCreateCommand(), newKeysListCommand(), newKeysShowCommand(), newKeysSetCommand(), newKeysRetireCommand(), newKeysAdvanceCommand())
	return cmd
}

// addKeysFlags adds the flags that all of the commands end with, and returns that of --json.
func addKeysFlags(cmd *cobra.Command) (asJSON *bool) {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	asJSON = addJSONFlag(cmd)
	addSettings(cmd, keyPlaceSettings|config.AdminFlags)
	return asJSON
}

// useKeys runs a command's work on the configured keys.
func useKeys(cmd *cobra.Command, intent stores.Intent, work func(*keyadmin.Keys) error) error {
	set, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	defer set.Close()
	if name := firstGivenFlag(cmd, keyPlaceSettings); name != "" && set.Config.AdminURL != nil {
		return set.Config.Blame(usagef("the server decides what --%s would, so give only one of the two", name), "server")
	}
	keys, err := keyadmin.Open(cmd.Context(), set, intent)
	if err != nil {
		return err
	}
	defer keys.Close()
	return work(keys)
}

var (
	quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	word       = regexp.MustCompile(`\w+`)
)

// blameFlags puts in front of a refusal the flags that gave the settings it speaks of.
func blameFlags(cmd *cobra.Command, err error) error {
	if exitCode(err) != 2 {
		return err
	}
	var flags []string
	for _, name := range word.FindAllString(quotedText.ReplaceAllString(err.Error(), ""), -1) {
		if slices.Contains(keyfile.Settings, name) && cmd.Flags().Changed(name) && !slices.Contains(flags, "--"+name) {
			flags = append(flags, "--"+name)
		}
	}
	if len(flags) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(flags, ", "), err)
}

// keyNoun names a key or a family in a sentence.
func keyNoun(key keyjson.Key) string {
	if key.Family {
		return fmt.Sprintf("family %q", key.Key)
	}
	return fmt.Sprintf("key %q", key.Key)
}

// nextText gives a key's next ID, with its label if it has one.
func nextText(key keyjson.Key) string {
	if key.NextLabel == "" {
		return fmt.Sprint(key.Next)
	}
	return fmt.Sprintf("%d, with the label %s", key.Next, printable(key.NextLabel))
}

// warnOfLargeIDs also speaks up for a key that is within a trillion IDs of the limit.
func warnOfLargeIDs(messages io.Writer, mark int64) {
	if mark > 1<<53-1e12 {
		fmt.Fprintln(messages, "WARNING: JavaScript rounds numbers above 2^53, and so do ioredis and node-redis in INCR replies. "+
			"Such callers must read this key's IDs as strings, or they will see one ID twice.")
	}
}
