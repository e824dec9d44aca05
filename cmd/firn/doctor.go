package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/doctor"
)

const longestScanTime = time.Hour

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check whether a server with these settings could run safely",
		Long: `Check whether a server with these settings could run safely, and say what to do if not.
It takes the flags, variables and file of 'firn serve', and changes nothing.

It exits with 1 if a check failed. Warnings, and checks that could not be made, leave it at 0.`,
		Example: `  firn doctor --store postgres://firn@db/firn --mirror redis://cache
  firn doctor --config /etc/firn/firn.properties --json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	scanTime := cmd.Flags().Duration("scan-time", 10*time.Second, "`DURATION` to spend on reading keys and on comparing a mirror, up to 1h")
	addSettings(cmd, serverSettings)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *scanTime <= 0 || *scanTime > longestScanTime {
			return usagef("--scan-time must be above 0 and at most 1h, as in 30s")
		}
		cfg, err := config.Load(cmd.Flags(), os.Environ()) // not loadSettings: its warnings become findings
		if err != nil {
			return usageError{err}
		}
		findings, wrongSetting := doctor.Examine(cmd.Context(), cfg, *scanTime)
		if err := cmd.Context().Err(); err != nil || len(findings) == 0 {
			return cmp.Or(err, wrongSetting)
		}
		printErr := printFindings(cmd.OutOrStdout(), findings, *asJSON)
		// The verdict comes first, since a closed pipe would exit with 0.
		return cmp.Or(wrongSetting, verdict(cmd.ErrOrStderr(), findings), printErr)
	}
	return cmd
}

func printFindings(w io.Writer, findings []doctor.Finding, asJSON bool) error {
	if asJSON {
		for _, finding := range findings {
			if err := printJSON(w, finding); err != nil {
				return err
			}
		}
		return nil
	}
	const columns = "%-9s  %-11s  %s\n"
	var text strings.Builder
	for _, f := range findings {
		status, message := string(f.Status), f.Message
		if f.Status == doctor.Failed {
			status = strings.ToUpper(status)
		}
		if f.Subject != "" {
			message = f.Subject + ": " + message
		}
		fmt.Fprintf(&text, columns, status, f.Check, withoutControls(message))
		if f.Fix != "" {
			fmt.Fprintf(&text, columns, "", "", "To do: "+withoutControls(f.Fix))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// withoutControls keeps text from a store from steering the terminal.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// verdict returns an error if Firn could not run safely.
func verdict(messages io.Writer, findings []doctor.Finding) error {
	tally := map[doctor.Status]int{}
	for _, finding := range findings {
		tally[finding.Status]++
	}
	summary := fmt.Sprintf("%d ok, %s, %d unchecked", tally[doctor.OK], count(tally[doctor.Warning], "warning"), tally[doctor.Unchecked])
	if failed := tally[doctor.Failed]; failed > 0 {
		return errors.New("a server with these settings could not run safely: " + strconv.Itoa(failed) + " failed, " + summary)
	}
	fmt.Fprintf(messages, "No check failed: %s.\n", summary)
	return nil
}
