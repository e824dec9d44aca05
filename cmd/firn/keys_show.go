package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
)

func newKeysShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show KEY",
		Short: "Describe a key or a family",
		Long: `Describe a key or a family, retired or not. It takes no ID and creates nothing.
"next" is the first ID that a reservation would get now; servers may hold lower ones.`,
		Example: `  firn keys show order
  firn keys show ticket:acme --json`,
		Args: arguments("KEY"),
	}
	asJSON := addKeysFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return useKeys(cmd, stores.Look, func(keys *keyadmin.Keys) error { return showKey(cmd, keys, args[0], *asJSON) })
	}
	return cmd
}

func showKey(cmd *cobra.Command, keys *keyadmin.Keys, name string, asJSON bool) error {
	key, err := keys.Describe(cmd.Context(), name)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), key)
	}
	var text strings.Builder
	for _, line := range []struct {
		name  string
		value any
		shown bool
	}{
		{"key", printable(key.Key), true},
		{"kind", cmp.Or(keyKinds(key), "plain"), true},
		{"state", keyState(key), true},
		{"family", printable(key.CreatedBy), key.CreatedBy != ""},
		{"mark", key.Mark, true},
		{"next", key.Next, key.Next != 0},
		{"label", printable(key.NextLabel), key.NextLabel != ""},
		{"step", key.Step, !key.Ordered},
		{"max", key.Max, key.Max != 0},
		{"period", printable(key.Period), key.Period != ""},
		{"digits", key.Digits, key.Period != ""},
		{"zone", printable(key.Zone), key.Period != ""},
		{"format", printable(key.Format), key.Format != ""},
		{"used", fmt.Sprintf("%.1f%%", math.Floor(key.Fullness*1000)/10), (key.Max != 0 || key.Period != "") && !key.Family},
	} {
		if line.shown {
			fmt.Fprintf(&text, "%-8s%v\n", line.name, line.value)
		}
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

// keyKinds returns one word, which is empty for a plain key.
func keyKinds(key keyjson.Key) string {
	var kinds []string
	for _, kind := range []struct {
		name string
		is   bool
	}{{"family", key.Family}, {"dated", key.Period != ""}, {"ordered", key.Ordered}, {"bounded", key.Max != 0}, {"labelled", key.Format != ""}} {
		if kind.is {
			kinds = append(kinds, kind.name)
		}
	}
	return strings.Join(kinds, ",")
}

func keyState(key keyjson.Key) string {
	switch {
	case key.Retired:
		return "retired"
	case key.Halted:
		return fmt.Sprintf("halted: had reached at least %d", key.HighestMark)
	case key.Fullness >= 1 && (key.Max != 0 || key.Period != ""):
		return "full"
	case key.Next == 0 && (key.Max != 0 || key.Period != ""):
		return "stopped" // its mark is in a later period
	}
	return "ok"
}
