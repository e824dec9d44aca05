package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/audit"
	"github.com/firn/firn/internal/app/audit/idscan"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect/idtext"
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
	options := addReadingFlags(cmd)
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
		input, err := collectIDs(cmd, paths, *options)
		if err != nil {
			return err
		}
		found := auditFindings{empty: input.empty, exact: options.Exact, doubles: input.doubles}
		if found.layout, err = newLayoutChooser(cmd, set).choose(cmd.Context(), input.linkLayout); err != nil {
			return err
		}
		found.Report = input.Report(found.layout)
		if found.IDs == 0 {
			return usagef("the input holds no ID: give one a line, or a column of them")
		}
		if found.Last.After(time.Now().Add(24 * time.Hour)) {
			fmt.Fprintf(cmd.ErrOrStderr(), "In layout %s some of these IDs lie in the future: is --layout right?\n", found.layout)
		}
		if found.Repeated == 0 && input.doubles != "" && len(paths) > 1 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: its IDs may have been rounded by floating point, and would then not match those of another file\n", input.doubles)
		}
		return found.print(cmd.OutOrStdout(), *asJSON)
	}
	return cmd
}

// An auditInput is what all the files hold.
type auditInput struct {
	audit.Set
	started    bool
	linkLayout string // if every ID came in a link to one site
	empty      int64  // NULL and empty cells
	doubles    string // the name of a file whose IDs all look like floating-point numbers
}

func (in *auditInput) add(r idtext.Reading) error {
	if !in.started {
		in.started, in.linkLayout = true, r.Layout
	} else if r.Layout != in.linkLayout {
		in.linkLayout = ""
	}
	return in.Add(r.ID)
}

func collectIDs(cmd *cobra.Command, paths []string, options idscan.Options) (*auditInput, error) {
	var input auditInput
	for _, path := range paths {
		name := printable(path)
		if path == "-" {
			name = "standard input"
		} else if strings.Contains(path, "://") {
			name = idtext.Quote(path)
		}
		summary, err := scanFile(cmd, path, options, input.add)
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
		if input.empty += summary.Empty; summary.LooksLikeDoubles() {
			input.doubles = name
		}
	}
	return &input, nil
}

func scanFile(cmd *cobra.Command, path string, options idscan.Options, each func(idtext.Reading) error) (idscan.Summary, error) {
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
	return idscan.Scan(input, options, each)
}
