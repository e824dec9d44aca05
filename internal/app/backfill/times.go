package backfill

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A flaw is why a row's time cannot go into its ID.
type flaw int

const (
	noFlaw flaw = iota
	missing
	unreadable
	beforeEpoch
	inFuture
	flawCount
)

// textForms are tried in order. Fractions of a second are always accepted.
var textForms = []string{
	time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + "Z0700",
	time.DateTime + " Z07:00", time.DateTime + " -0700", time.DateTime + " UTC",
	time.DateOnly, "2006-01-02 15:04", "2006-01-02 15:04Z07:00",
}

// readTime interprets a value as a driver returned it. A time that has no zone is in zone.
func readTime(value any, zoned bool, zone *time.Location) (time.Time, flaw) {
	switch v := value.(type) {
	case nil:
		return time.Time{}, missing
	case time.Time:
		if !zoned {
			v = time.Date(v.Year(), v.Month(), v.Day(), v.Hour(), v.Minute(), v.Second(), v.Nanosecond(), zone)
		}
		return v, noFlaw
	case int64:
		return readCount(v, 0)
	case uint64:
		return readCount(int64(min(v, math.MaxInt64)), 0)
	case float64:
		return readFloat(v)
	case []byte:
		return readText(string(v), zone)
	case string:
		return readText(v, zone)
	}
	return time.Time{}, unreadable
}

// readCount tells Unix seconds, milliseconds, microseconds and nanoseconds
// apart by size, which is unambiguous from 1974 to 5138.
func readCount(whole int64, fraction float64) (time.Time, flaw) {
	switch {
	case whole == 0:
		return time.Time{}, missing
	case whole < 1e11:
		return time.Unix(max(whole, -1e11), int64(math.Round(fraction*1e6))*1e3), noFlaw
	case whole < 1e14:
		return time.UnixMilli(whole), noFlaw
	case whole < 1e17:
		return time.UnixMicro(whole), noFlaw
	}
	return time.Unix(0, whole), noFlaw
}

func readFloat(number float64) (time.Time, flaw) {
	const unixEpochJulianDay = 2440587.5
	switch {
	case !(math.Abs(number) < math.MaxInt64): // also NaN
		return time.Time{}, unreadable
	case number > unixEpochJulianDay && number < 2.6e6: // SQLite's julianday()
		return time.UnixMilli(int64(math.Round((number - unixEpochJulianDay) * 86400e3))), noFlaw
	}
	whole, fraction := math.Modf(number)
	return readCount(int64(whole), fraction)
}

func readText(text string, zone *time.Location) (time.Time, flaw) {
	const dateBytes = len(time.DateOnly)
	text = strings.ToUpper(strings.TrimSpace(text))
	switch {
	case text == "" || strings.HasPrefix(text, "0000-00-00"):
		return time.Time{}, missing
	case text == "-INFINITY":
		return time.Time{}, beforeEpoch
	case text == "INFINITY":
		return time.Time{}, inFuture
	case len(text) < dateBytes || text[4] != '-':
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return readCount(whole, 0)
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return readFloat(number)
		}
		return time.Time{}, unreadable
	case len(text) > dateBytes && text[dateBytes] == 'T':
		text = text[:dateBytes] + " " + text[dateBytes+1:]
	case strings.Count(text, " ") > 2: // Go's Time.String adds the zone's name to the offset
		text = strings.Join(strings.SplitN(text, " ", 4)[:3], " ")
	}
	if strings.HasSuffix(text, " UTC") {
		zone = time.UTC
	}
	for _, form := range textForms {
		if moment, err := time.ParseInLocation(form, text, zone); err == nil {
			return moment, noFlaw
		}
	}
	return time.Time{}, unreadable
}
