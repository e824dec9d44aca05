package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/audit"
	"github.com/firn/firn/internal/app/audit/idscan"
	"github.com/firn/firn/internal/app/config"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [FILE...]",
		Short: "Find repeated IDs in exported files",
		Long: `Find repeated IDs, with their worker and time, and count the IDs of each worker.

A file has one ID a line, or a column of CSV, TSV, JSON, or mysql or psql output.
All files are checked as one set. With no FILE, or with -, it reads standard input.

The exit code is 0 if no ID repeats, 1 if one does, and 2 if the input cannot be read.`,
		Example: `  firn audit orders.csv payments.csv
  firn audit --layout twitter --column tweet_id tweets.jsonl
  psql -c 'SELECT id FROM orders' | firn audit --json`,
	}
	asJSON := addJSONFlag(cmd)
	column := cmd.Flags().String("column", "", "`NAME` or number of the column that holds the IDs")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			if inputIsTerminal(cmd) {
				return usagef("name one or more files, or pipe IDs in, as in: firn next -n 1000 | firn audit")
			}
			paths = []string{"-"}
		}
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		var found auditFindings
		ids, err := collectIDs(cmd, paths, *column, &found.empty)
		if err != nil {
			return err
		}
		// Only now has "firn next |" recorded its layout.
		if found.layout, err = set.DecodingLayout(cmd.Context()); err != nil {
			return err
		}
		found.Report = ids.Report(found.layout)
		if found.IDs == 0 {
			return usagef("the input holds no ID: give one a line, or a column of them")
		}
		if found.Last.After(time.Now().Add(24 * time.Hour)) {
			fmt.Fprintf(cmd.ErrOrStderr(), "In layout %s some of these IDs lie in the future: is --layout right?\n", found.layout)
		}
		return found.print(cmd.OutOrStdout(), *asJSON)
	}
	return cmd
}

// collectIDs reads every file, and adds the number of NULL and empty cells to empty.
func collectIDs(cmd *cobra.Command, paths []string, column string, empty *int64) (*audit.Set, error) {
	var set audit.Set
	for _, path := range paths {
		name := printable(path)
		if path == "-" {
			name = "standard input"
		}
		summary, err := scanFile(cmd, path, column, set.Add)
		if cmd.Context().Err() != nil {
			return nil, cmd.Context().Err()
		}
		if err != nil {
			return nil, usagef("%s: %w", name, err)
		}
		notes := summary.Notes()
		if summary.IDs == 0 && len(paths) > 1 {
			notes = append(notes, "holds no ID")
		}
		for _, note := range notes {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", name, note)
		}
		*empty += summary.Empty
	}
	return &set, nil
}

func scanFile(cmd *cobra.Command, path, column string, each func(uint64) error) (idscan.Summary, error) {
	var input io.Reader
	if path == "-" {
		input = standardInput(cmd)
	} else {
		file, err := os.Open(path)
		if err != nil {
			return idscan.Summary{}, errors.Unwrap(err) // the caller names the file
		}
		defer file.Close()
		defer context.AfterFunc(cmd.Context(), func() { file.Close() })() // Ctrl-C ends the read
		input = file
	}
	return idscan.Scan(input, column, each)
}
