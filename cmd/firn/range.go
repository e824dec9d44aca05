package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/inspect/timetext"
)

func newRangeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "range FROM TO",
		Short: "Print the lowest and highest ID of a time span, for WHERE id BETWEEN",
		Long: `Print the lowest ID of FROM and the highest of TO, for WHERE id BETWEEN.

Each is an RFC 3339 time or a plain date. A plain date as TO reaches to the end of
that day. What has no zone of its own is in UTC, unless --zone says otherwise.`,
		Example: `  firn range 2024-01-01 2024-01-31
  firn range --zone Europe/Berlin 2024-01-01 2024-01-01
  firn range --json 2024-01-01T09:00:00+08:00 2024-01-01T17:00:00+08:00`,
		Args:              arguments("FROM", "TO"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	zoneName := cmd.Flags().String("zone", "UTC", "`ZONE` of a date or time that has none: Local, a name such as Asia/Shanghai, or an offset such as +08:00")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		zone, err := timetext.LoadZone(*zoneName)
		if err != nil {
			return usagef("--zone: %w", err)
		}
		span, err := parseSpan(args[0], args[1], zone)
		if err != nil {
			return err
		}
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		layout, err := set.DecodingLayout(cmd.Context())
		if err != nil {
			return err
		}
		lo, hi, err := layout.Bounds(span.from, span.to)
		if err != nil {
			return err
		}
		from, to := span.from.Format(inspect.TimeFormat), span.to.Format(inspect.TimeFormat)
		note := fmt.Sprintf("Layout %s, from %s through %s.", layout, from, to)
		if span.assumedZone {
			note += fmt.Sprintf(" Assumed the zone %s; --zone changes that.", zone)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), note)
		if !*asJSON {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d\n%d\n", lo, hi)
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
			Lo     firn.ID `json:"lo"`
			Hi     firn.ID `json:"hi"`
			From   string  `json:"from"`
			To     string  `json:"to"`
			Layout string  `json:"layout"`
		}{lo, hi, from, to, layout.String()})
	}
	return cmd
}

// A span runs from one moment through another.
type span struct {
	from, to    time.Time
	assumedZone bool
}

func parseSpan(fromText, toText string, zone *time.Location) (span, error) {
	from, err := timetext.ParseMoment(fromText, zone)
	if err != nil {
		return span{}, usagef("FROM: %w", err)
	}
	to, err := timetext.ParseMoment(toText, zone)
	if err != nil {
		return span{}, usagef("TO: %w", err)
	}
	if to.Last.Before(from.First) {
		return span{}, usagef("TO (%s) is before FROM (%s): swap them", toText, fromText)
	}
	return span{from.First, to.Last, from.AssumedZone || to.AssumedZone}, nil
}
