package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/keyadmin"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
)

// A fileOutcome is the JSON for one key of a file.
type fileOutcome struct {
	Key     string `json:"key"`
	Line    int    `json:"line"`
	Created bool   `json:"created"`
}

func createFromFile(cmd *cobra.Command, path string, defaults keyjson.Definition, asJSON bool) error {
	rows, err := readKeyFile(cmd, path, defaults)
	if err != nil {
		return err
	}
	return useKeys(cmd, stores.Create, func(keys *keyadmin.Keys) error {
		missing, err := keys.Missing(cmd.Context(), rows)
		if err != nil {
			return refuseKeyFile(path, err)
		}
		created, err := createRows(cmd.Context(), cmd.ErrOrStderr(), keys, missing)
		if err != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Stopped after creating at least %s of %d. It is safe to run the command again.\n", count(len(created), "key"), len(missing))
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Created %s.", count(len(created), "key"))
		if existed := len(rows) - len(created); existed > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), " Passed over %s that existed with the same settings.", count(existed, "key"))
		}
		fmt.Fprintln(cmd.ErrOrStderr())
		for i := 0; asJSON && i < len(rows) && err == nil; i++ {
			err = printJSON(cmd.OutOrStdout(), fileOutcome{rows[i].Key, rows[i].Line, created[rows[i].Line]})
		}
		return err
	})
}

func readKeyFile(cmd *cobra.Command, path string, defaults keyjson.Definition) ([]keyfile.Row, error) {
	var input io.Reader
	switch {
	case path == "" || strings.Contains(path, "://"): // not quoted, since it may hold a password
		return nil, usagef("--file takes the path of a file, or - for standard input")
	case path == "-":
		if input = standardInput(cmd); inputIsTerminal(cmd) {
			fmt.Fprintln(cmd.ErrOrStderr(), "Type one name a line, and end with Ctrl-D.")
		}
	default:
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("--file: %w", err)
		}
		defer file.Close()
		input = file
	}
	rows, err := keyfile.Read(input, defaults)
	if err != nil {
		return nil, usageError{refuseKeyFile(path, err)}
	}
	return rows, nil
}

func refuseKeyFile(path string, err error) error {
	if path == "-" {
		path = "standard input"
	}
	if errors.As(err, new(*keyfile.Faults)) {
		return fmt.Errorf("nothing was created from %s:\n%w", path, err)
	}
	return fmt.Errorf("nothing was created from %s: %w", path, err)
}

// createRows shows progress and warnings, and returns the lines whose keys it created.
func createRows(ctx context.Context, messages io.Writer, keys *keyadmin.Keys, rows []keyfile.Row) (map[int]bool, error) {
	var (
		created       = map[int]bool{}
		shown         = progress{out: messages, total: int64(len(rows))}
		newKeys       []keyjson.Key
		highest       keyjson.Whole
		anyUnmirrored bool
	)
	err := keys.CreateAll(ctx, rows, func(row keyfile.Row, unmirrored bool) {
		created[row.Line], newKeys = true, append(newKeys, row.New)
		highest, anyUnmirrored = max(highest, row.New.Next), anyUnmirrored || unmirrored
		if len(rows) >= fewRecords {
			shown.add(1)
		}
	})
	shown.end()
	warnOfLargeIDs(messages, int64(highest))
	if anyUnmirrored {
		warnOfNoMirror(messages)
	}
	if err == nil {
		warnOfFamilySettings(ctx, messages, keys, newKeys...)
	}
	return created, err
}
