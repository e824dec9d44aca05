// Package timetext reads dates, times and zones as people type them, the same way in every command and route.
package timetext

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zone names work on Windows and in an empty container
)

// LoadZone takes a name such as Europe/Paris, an offset such as +08:00, UTC or Local.
func LoadZone(name string) (*time.Location, error) {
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

// A Moment is an instant, or all of a day.
type Moment struct {
	First, Last time.Time
	AssumedZone bool
}

// clockSeparator is the T of RFC 3339, or the space that SQL clients print in its place.
var clockSeparator = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ]`)

// ParseMoment reads a date or a time. One that has no offset of its own is in the zone.
func ParseMoment(text string, zone *time.Location) (Moment, error) {
	spelled := clockSeparator.ReplaceAllString(strings.ToUpper(strings.TrimSpace(text)), "${1}T")
	if day, err := time.Parse(time.DateOnly, spelled); err == nil {
		return Moment{startOfDay(day, zone), startOfDay(day.AddDate(0, 0, 1), zone).Add(-time.Nanosecond), true}, nil
	}
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if at, err := time.ParseInLocation(time.DateOnly+clock+offset, spelled, zone); err == nil {
				return Moment{at, at, offset == ""}, nil
			}
		}
	}
	return Moment{}, fmt.Errorf("%.40q is not a date or a time: want 2024-01-31, or RFC 3339 such as 2024-01-31T09:30:00Z", text)
}

// startOfDay allows for zones that skip midnight when summer time begins.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}
