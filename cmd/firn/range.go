package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // --zone works on Windows and in an empty container

	"github.com/spf13/cobra"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/internal/server/service"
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
	zoneName := cmd.Flags().String("zone", "UTC", "`ZONE` of a date or time that has none: Local, or a name such as Asia/Shanghai")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		zone, err := loadZone(*zoneName)
		if err != nil {
			return err
		}
		span, err := parseSpan(args[0], args[1], zone)
		if err != nil {
			return err
		}
		cfg, logger, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		layout, err := decodingLayout(cmd.Context(), cfg, logger)
		if err != nil {
			return err
		}
		lo, hi, err := layout.Bounds(span.from, span.to)
		if err != nil {
			return err
		}
		from, to := span.from.Format(service.TimeFormat), span.to.Format(service.TimeFormat)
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

func loadZone(name string) (*time.Location, error) {
	switch strings.ToLower(name) {
	case "utc":
		return time.UTC, nil
	case "local":
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, usagef("--zone: %.40q is not a zone: want UTC, Local, or a name such as Asia/Shanghai", name)
	}
	return zone, nil
}

// A span runs from one moment through another.
type span struct {
	from, to    time.Time
	assumedZone bool
}

func parseSpan(fromText, toText string, zone *time.Location) (span, error) {
	from, err := parseMoment(fromText, zone)
	if err != nil {
		return span{}, usagef("FROM: %w", err)
	}
	to, err := parseMoment(toText, zone)
	if err != nil {
		return span{}, usagef("TO: %w", err)
	}
	if to.last.Before(from.first) {
		return span{}, usagef("TO (%s) is before FROM (%s): swap them", toText, fromText)
	}
	return span{from.first, to.last, from.assumedZone || to.assumedZone}, nil
}

// A moment is an instant, or all of a day.
type moment struct {
	first, last time.Time
	assumedZone bool
}

// clockSeparator is the T of RFC 3339, or the space that SQL clients print in its place.
var clockSeparator = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ]`)

func parseMoment(text string, zone *time.Location) (moment, error) {
	spelled := clockSeparator.ReplaceAllString(strings.ToUpper(strings.TrimSpace(text)), "${1}T")
	if day, err := time.Parse(time.DateOnly, spelled); err == nil {
		return moment{startOfDay(day, zone), startOfDay(day.AddDate(0, 0, 1), zone).Add(-time.Nanosecond), true}, nil
	}
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if at, err := time.ParseInLocation(time.DateOnly+clock+offset, spelled, zone); err == nil {
				return moment{at, at, offset == ""}, nil
			}
		}
	}
	return moment{}, fmt.Errorf("%.40q is not a date or a time: want 2024-01-31, or RFC 3339 such as 2024-01-31T09:30:00Z", text)
}

// startOfDay allows for zones that skip midnight when summer time begins.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}
