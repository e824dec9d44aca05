package main

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/audit/idscan"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/snowflake"
)

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [ID...]",
		Short: "Decode snowflake IDs",
		Long: `Decode snowflake IDs into their time and fields. With no ID, or with -, it reads
standard input: one ID a line, or a column of CSV, TSV, JSON, or mysql or psql output.`,
		Example: `  firn inspect 529448671641604103
  firn inspect --layout discord 175928847299117063
  firn next -n 3 | firn inspect --json
  firn inspect --column order_id < orders.csv`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	column := cmd.Flags().String("column", "", "`NAME` or number of the column of standard input that holds the IDs")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fromInput := len(args) == 0 || len(args) == 1 && args[0] == "-"
		if len(args) == 0 && inputIsTerminal(cmd) {
			return usagef("give one or more IDs, or pipe them in, as in: firn next | firn inspect")
		}
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		// The layout is read at the first ID, by when "firn next |" has recorded it.
		printer := &inspectionPrinter{w: cmd.OutOrStdout(), asJSON: *asJSON}
		each := func(id uint64) (err error) {
			if printer.printed == 0 {
				if printer.layout, err = set.DecodingLayout(cmd.Context()); err != nil {
					return err
				}
			}
			return printer.print(id)
		}
		if fromInput {
			return inspectInput(cmd, *column, each)
		}
		return inspectArguments(args, each)
	}
	return cmd
}

func inspectArguments(args []string, each func(id uint64) error) error {
	ids := make([]uint64, len(args))
	for i, arg := range args {
		// An ID copied from JSON or a list brings its quotes or its comma along.
		arg = strings.Trim(arg, " \t\r\n\"',")
		err := idscan.CheckRounded([]byte(arg))
		if err != nil {
			return usageError{err}
		}
		if ids[i], err = inspect.ParseID(arg); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := each(id); err != nil {
			return err
		}
	}
	return nil
}

func inspectInput(cmd *cobra.Command, column string, each func(id uint64) error) error {
	var eachErr error // the store's or the output's fault, not the input's
	summary, err := idscan.Scan(standardInput(cmd), column, func(id uint64) error {
		eachErr = each(id)
		return eachErr
	})
	if eachErr != nil {
		return eachErr
	}
	if err != nil {
		return usagef("standard input: %w", err)
	}
	for _, note := range summary.Notes() {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
	if summary.IDs == 0 {
		return usagef("standard input holds no ID: give one a line, or name them as arguments")
	}
	return nil
}

type inspectionPrinter struct {
	w       io.Writer
	asJSON  bool
	layout  snowflake.Layout
	printed int
}

func (p *inspectionPrinter) print(id uint64) (err error) {
	var text []byte
	if p.asJSON {
		if text, err = inspect.Decode(p.layout, id).MarshalJSON(); err != nil {
			return err
		}
		text = append(text, '\n')
	} else {
		if p.printed > 0 {
			text = append(text, '\n')
		}
		text = append(text, drawID(p.layout, id, time.Now())...)
	}
	p.printed++
	_, err = p.w.Write(text)
	return err
}

// drawID shows an ID's bits field by field, with each field's name and value beneath.
func drawID(layout snowflake.Layout, id uint64, now time.Time) []byte {
	at := layout.Decode(id).Time.UTC()
	var names, bits, values []string
	width := 0
	fields := layout.Fields()
	for i, value := range layout.Values(id) {
		names = append(names, fmt.Sprintf("%s:%d", fields[i].Name, fields[i].Bits))
		bits = append(bits, fmt.Sprintf("%0*b", fields[i].Bits, value))
		values = append(values, strconv.FormatUint(value, 10))
		width += fields[i].Bits
	}
	values[0] = at.Format(inspect.TimeFormat)

	var out bytes.Buffer
	fmt.Fprintf(&out, "%d  (layout %s)\n", id, layout)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, line := range [][]string{bits, names, values} {
		fmt.Fprintf(table, "  %s\n", strings.Join(line, "\t"))
	}
	table.Flush()
	switch {
	case id>>width != 0:
		fmt.Fprintf(&out, "  This ID has more than the layout's %d bits: is --layout right?\n", width)
	case at.After(now.Add(24 * time.Hour)):
		fmt.Fprintln(&out, "  That time is in the future: is --layout right?")
	}
	return out.Bytes()
}
