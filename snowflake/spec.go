package snowflake

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn"
)

const (
	maxSpecBytes = 1024
	specExample  = "time:41,worker:10,sequence:12,epoch=2024-01-01,tick=1ms"

	// A numeric epoch from 1 up to this, in March 1973, was surely meant as seconds or as a date.
	earliestNumericEpochMs = 100_000_000_000
)

// ParseLayout reads the name of a preset, or a layout spelled out with its
// fields from high to low:
//
//	time:41,worker:10,sequence:12,epoch=2024-01-01,tick=1ms
//
// The epoch is a date in UTC, an RFC 3339 time or Unix milliseconds. The tick
// defaults to 1ms. Letter case and spaces around the parts do not matter.
func ParseLayout(s string) (Layout, error) {
	if len(s) > maxSpecBytes {
		return Layout{}, fmt.Errorf("%w: a layout may be %d bytes long", firn.ErrInvalid, maxSpecBytes)
	}
	s = strings.ToLower(strings.TrimSpace(s))
	if !strings.Contains(s, ":") {
		return presetNamed(s)
	}
	epoch, tick, fields, err := parseSpec(s)
	if err != nil {
		return Layout{}, fmt.Errorf("%w: layout: %w; write it like %s", firn.ErrInvalid, err, specExample)
	}
	return NewLayout(epoch, tick, fields...)
}

func presetNamed(name string) (Layout, error) {
	for _, p := range presets {
		if p.name == name {
			return p.layout, nil
		}
	}
	return Layout{}, fmt.Errorf("%w: no layout is named %.40q; use one of %s, or spell one out like %s",
		firn.ErrInvalid, name, strings.Join(PresetNames(), ", "), specExample)
}

func parseSpec(s string) (epoch time.Time, tick time.Duration, fields []Field, err error) {
	tick = time.Millisecond
	given := map[string]bool{}
	for part := range strings.SplitSeq(s, ",") {
		name, value, isSetting := strings.Cut(part, "=")
		if !isSetting {
			name, value, _ = strings.Cut(part, ":")
		}
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case given[name]:
			return epoch, tick, nil, fmt.Errorf("%.40q appears twice", name)
		case name == "epoch":
			epoch, err = parseEpoch(value)
		case name == "tick":
			tick, err = time.ParseDuration(value)
		default:
			field := Field{Name: name}
			if field.Bits, err = strconv.Atoi(value); err != nil || isSetting {
				err = fmt.Errorf("%.40q is not name:bits, epoch=… or tick=…", part)
			}
			fields = append(fields, field)
		}
		if err != nil {
			return epoch, tick, nil, err
		}
		given[name] = true
	}
	if !given["epoch"] {
		err = errors.New("the epoch is missing")
	}
	return epoch, tick, fields, err
}

func parseEpoch(s string) (time.Time, error) {
	if ms, err := strconv.ParseInt(s, 10, 64); err == nil {
		if ms > 0 && ms < earliestNumericEpochMs {
			return time.Time{}, fmt.Errorf("epoch %d is too small for Unix milliseconds (seconds?)", ms)
		}
		return time.UnixMilli(ms), nil
	}
	for _, format := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(format, strings.ToUpper(s)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("epoch %.40q is not a date, an RFC 3339 time or Unix milliseconds", s)
}

// Spec spells the layout out, in a form that [ParseLayout] reads.
func (l Layout) Spec() string {
	var b strings.Builder
	for _, f := range l.fields[:l.count] {
		fmt.Fprintf(&b, "%s:%d,", f.Name, f.Bits)
	}
	fmt.Fprintf(&b, "epoch=%s,tick=%s", formatTime(l.Epoch()), l.Tick())
	return b.String()
}

// String returns the name of the first preset that equals the layout, or else [Layout.Spec].
func (l Layout) String() string {
	for _, p := range presets {
		if p.layout == l {
			return p.name
		}
	}
	return l.Spec()
}
