package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zone names work on Windows and in an empty container
)

func loadZone(name string) (*time.Location, error) {
	switch strings.ToLower(name) {
	case "utc":
		return time.UTC, nil
	case "local":
		return time.Local, nil
	}
	if at, err := time.Parse("Z07:00", name); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%.60q is neither a zone such as UTC, Local or Europe/Paris nor an offset such as +08:00", name)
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
