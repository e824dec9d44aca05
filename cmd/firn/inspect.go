package main

import (
	"bytes"
	"context"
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
	"github.com/firn/firn/internal/app/inspect/idtext"
	"github.com/firn/firn/snowflake"
)

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [ID...]",
		Short: "Decode snowflake IDs",
		Long: `Decode snowflake IDs into their time and fields. An ID may be quoted, grouped, in hex
after 0x, in Firn's base32, or in a link. With no ID, or with -, it reads standard
input: one ID a line, or a column of CSV, TSV, JSON, or mysql or psql output.`,
		Example: `  firn inspect 529448671641604103
  firn inspect --layout discord 175928847299117063
  firn inspect https://x.com/API/status/1050118621198921728
  firn next -n 3 | firn inspect --json
  firn inspect --column order_id < orders.csv`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	options := addReadingFlags(cmd)
	addSettings(cmd, config.StoreFlags|config.LayoutFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && inputIsTerminal(cmd) {
			return usagef("give one or more IDs, or pipe them in, as in: firn next | firn inspect")
		}
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		printer := &inspectionPrinter{w: cmd.OutOrStdout(), asJSON: *asJSON, layouts: newLayoutChooser(cmd, set)}
		each := func(r idtext.Reading) error { return printer.print(cmd.Context(), r) }
		if meansInput(args) {
			return inspectInput(cmd, *options, each)
		}
		return inspectArguments(cmd, args, *options, each)
	}
	return cmd
}

func inspectArguments(cmd *cobra.Command, args []string, options idscan.Options, each func(idtext.Reading) error) (err error) {
	// The shell splits an ID that is pasted as 529 448 671 641 604 103.
	if r, err := idtext.Read(strings.Join(args, " "), options.Base); err == nil && len(args) > 1 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Each argument is read by itself. If together they are the ID %d, put them in quotes.\n", r.ID)
	}
	readings := make([]idtext.Reading, len(args))
	for i, arg := range args {
		if readings[i], err = idtext.ReadPasted(arg, options.Base); err != nil {
			return err
		}
	}
	for _, r := range readings {
		if err := each(r); err != nil {
			return err
		}
		if note := r.Note(); note != "" && (!options.Exact || r.Form != idtext.Decimal) {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
	}
	return nil
}

func inspectInput(cmd *cobra.Command, options idscan.Options, each func(idtext.Reading) error) error {
	var eachErr error // the store's or the output's fault, not the input's
	summary, err := idscan.Scan(standardInput(cmd), options, func(r idtext.Reading) error {
		eachErr = each(r)
		return eachErr
	})
	if eachErr != nil {
		return eachErr
	}
	return reportScan(cmd, summary, err)
}

// meansInput reports whether the IDs are to come from standard input.
func meansInput(args []string) bool { return len(args) == 0 || len(args) == 1 && args[0] == "-" }

// reportScan tells the user what a scan of standard input passed over, or why it failed.
func reportScan(cmd *cobra.Command, summary idscan.Summary, err error) error {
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
	layouts *layoutChooser
	printed int
}

func (p *inspectionPrinter) print(ctx context.Context, r idtext.Reading) error {
	layout, err := p.layouts.choose(ctx, r.Layout)
	if err != nil {
		return err
	}
	var text []byte
	if p.asJSON {
		decoded := inspect.Decode(layout, r.ID)
		if p.layouts.followsLink(r.Layout) {
			decoded.LinkLayout = r.Layout
		}
		if text, err = decoded.MarshalJSON(); err != nil {
			return err
		}
		text = append(text, '\n')
	} else {
		if p.printed > 0 {
			text = append(text, '\n')
		}
		text = append(text, drawID(layout, r.ID, time.Now())...)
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
