package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/space"
)

func newKeysListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the keys, each with its mark: the first ID that nobody has reserved",
		Long: `List the keys and the families, each with its mark: the first ID that nobody has reserved.
The keys under a family's prefix are listed only with --prefix.`,
		Example: `  firn keys list
  firn keys list --prefix ticket: --limit 100
  firn keys list --json --store mysql://firn@db/leaf --segment-table leaf_alloc`,
		Args: arguments(),
	}
	var (
		listing keyadmin.Listing
		limit   decimal
	)
	cmd.Flags().StringVar(&listing.Prefix, "prefix", "", "list the keys that start with `TEXT`, those of families too")
	cmd.Flags().BoolVar(&listing.Retired, "retired", false, "list retired keys too")
	cmd.Flags().Var(&limit, "limit", "list at most N keys, and print the cursor for the rest")
	cmd.Flags().StringVar(&listing.Cursor, "cursor", "", "go on from the `CURSOR` that --limit printed")
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if listing.Limit = int(min(limit, math.MaxInt32)); cmd.Flags().Changed("limit") && limit < 1 {
			return usagef("--limit must be 1 or more, not %d", limit)
		}
		return useKeys(cmd, stores.Look, func(keys *keyadmin.Keys) error { return listKeys(cmd, keys, listing, *asJSON) })
	}
	return cmd
}

func listKeys(cmd *cobra.Command, keys *keyadmin.Keys, listing keyadmin.Listing, asJSON bool) error {
	var (
		out                     = bufio.NewWriter(cmd.OutOrStdout())
		table                   keyTable
		found, halted, families bool
	)
	cursor, err := keys.List(cmd.Context(), listing, func(page []keyjson.Key) error {
		found = true
		for _, key := range page {
			halted, families = halted || key.Halted, families || key.Family
		}
		if !asJSON {
			table.print(out, page)
			return out.Flush()
		}
		for _, key := range page {
			if key.Settings == (keyjson.Settings{}) {
				key.Next, key.Fullness = 0, 0 // the mark says it all, and scripts know the line without them
			}
			if err := printJSON(out, key); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	if err != nil {
		return err
	}
	messages := cmd.ErrOrStderr()
	if halted {
		fmt.Fprintf(messages, "The store has lost writes: %s.\n", space.Advice)
	}
	if families {
		fmt.Fprintln(messages, "To list the keys of a family, give its name with --prefix.")
	}
	switch {
	case cursor != "" && asJSON:
		return printJSON(cmd.OutOrStdout(), map[string]string{"next_cursor": cursor})
	case cursor != "":
		fmt.Fprintf(messages, "More keys follow. To list them, add --cursor %s\n", cursor)
	case found || listing.Cursor != "":
	case listing.Prefix != "":
		fmt.Fprintf(messages, "No key starts with %q in %s.\n", listing.Prefix, keys.Place)
	default:
		fmt.Fprintf(messages, "There are no keys yet in %s. If that is the right place, create one with 'firn keys create KEY'.\n", keys.Place)
	}
	return nil
}

// A keyTable prints keys page by page, where a tabwriter would hold them all. A plain
// key's line ends after its state, so that scripts find the four columns that they know.
type keyTable struct {
	widths [4]int // they only grow
	begun  bool
}

// print leaves errors to the Flush of w.
func (t *keyTable) print(w *bufio.Writer, keys []keyjson.Key) {
	heading := [5]string{"KEY", "MARK", "STEP", "STATE"}
	if slices.ContainsFunc(keys, func(key keyjson.Key) bool { return keyKinds(key) != "" }) {
		heading[4] = "KIND"
	}
	t.fit(heading)
	for _, key := range keys {
		t.fit(keyCells(key))
	}
	if !t.begun {
		t.begun = true
		t.printLine(w, heading)
	}
	for _, key := range keys {
		t.printLine(w, keyCells(key))
	}
}

func keyCells(key keyjson.Key) [5]string {
	return [5]string{printable(key.Key), strconv.FormatInt(int64(key.Mark), 10), strconv.FormatInt(key.Step, 10), keyState(key), keyKinds(key)}
}

func (t *keyTable) fit(cells [5]string) {
	for i := range t.widths {
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cells[i]))
	}
}

func (t *keyTable) printLine(w io.Writer, cells [5]string) {
	last := len(cells) - 1
	if cells[last] == "" {
		last--
	}
	for i, cell := range cells[:last] {
		fmt.Fprintf(w, "%-*s  ", t.widths[i], cell)
	}
	fmt.Fprintln(w, cells[last])
}
