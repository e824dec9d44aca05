// Package keyspec says what the settings of a segment key mean: which of them go
// together, which IDs they leave room for, and what label an ID has. It does no I/O.
package keyspec

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
)

const (
	// DefaultStep is the step of a plain key that names none.
	DefaultStep = 1000

	// MaxStep is the largest step.
	MaxStep = 100_000_000

	// familyStep is small, since an idle key of a family is dropped with what it holds.
	familyStep = 10

	defaultDigits = 6
)

// A Spec is a key's settings. Package segment documents them.
type Spec struct {
	Start, Step, Max int64

	Period string
	Digits int
	Zone   string

	Format         string
	EarlierFormats string // one a line

	Ordered, Family bool
}

// Apart reports whether a release that knows only plain keys would break the key's promises.
func (s Spec) Apart() bool { return s.Ordered || s.Limited() }

// Limited reports whether the key can run out in practice.
func (s Spec) Limited() bool { return s.Period != "" || s.Max != 0 }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", firn.ErrInvalid, fmt.Sprintf(format, args...))
}

// New fills in the defaults of a key that is created now, or says which settings are wrong.
func New(s Spec, now time.Time) (*Kind, error) {
	s.Period, s.Zone = strings.ToLower(strings.TrimSpace(s.Period)), strings.TrimSpace(s.Zone)
	s.Start = cmp.Or(s.Start, 1)
	if s.Period != "" {
		s.Digits, s.Zone = cmp.Or(s.Digits, defaultDigits), cmp.Or(s.Zone, "UTC")
	}
	k, err := Compile(s)
	if err != nil {
		return nil, err
	}
	if s.Start < 1 || s.Start == math.MaxInt64 {
		return nil, invalid("start must be 1 to %d, not %d", int64(math.MaxInt64-1), s.Start)
	}
	if opening := k.opening(now); s.Period != "" && s.Start != 1 && (s.Start < opening || s.Start >= k.closing(opening)) {
		return nil, invalid("with period %s, start must be a whole ID of the current %[1]s, such as %d, not %d", s.Period, opening, s.Start)
	}
	if first := max(s.Start, k.opening(now)); s.Max != 0 && s.Max < first {
		if s.Period != "" {
			return nil, invalid("max %d is below %d, the first ID with period %s and %d digits", s.Max, first, s.Period, s.Digits)
		}
		return nil, invalid("max %d is below start %d", s.Max, s.Start)
	}
	if !s.Ordered && s.Step == 0 {
		k.Step = min(k.size()/DefaultStep+1, DefaultStep)
		if s.Family {
			k.Step = min(k.Step, familyStep)
		}
	}
	return k, nil
}

// check refuses numbers that are out of range, and settings that contradict each other.
func (s Spec) check() error {
	switch {
	case s.Step < 0 || s.Step > MaxStep:
		return invalid("step must be 1 to %d, not %d", MaxStep, s.Step)
	case s.Max < 0 || s.Max == math.MaxInt64:
		return invalid("max must be 1 to %d, not %d", int64(math.MaxInt64-1), s.Max)
	case s.Ordered && s.Step != 0:
		return invalid("ordered and step contradict each other: an ordered key reserves nothing ahead")
	case s.Period == "" && s.Digits != 0:
		return invalid("digits needs a period; to pad the label of another key, write {n:%d} in its format", s.Digits)
	case s.Period == "" && s.Zone != "":
		return invalid("zone needs a period")
	}
	return nil
}

// Revise returns the settings that a key at mark has once they are changed to want, if that is safe.
func (s Spec) Revise(want Spec, mark int64) (Spec, error) {
	for _, setting := range []struct {
		name    string
		changed bool
	}{
		{"period", !strings.EqualFold(want.Period, s.Period)}, {"digits", want.Digits != s.Digits}, {"zone", want.Zone != s.Zone},
		{"ordered", want.Ordered != s.Ordered}, {"family", want.Family != s.Family},
	} {
		if setting.changed {
			return s, invalid("%s is fixed when a key is created, since servers hold IDs that were reserved under it; create another key", setting.name)
		}
	}
	next := s
	next.Step, next.Max, next.Format = want.Step, want.Max, want.Format
	switch {
	case want.Start != s.Start:
		return s, invalid("start cannot be changed; to raise the mark, advance the key")
	case next.Step == 0 && !s.Ordered:
		return s, invalid("step must be 1 to %d, not 0", MaxStep)
	case next.Apart() != s.Apart():
		return s, invalid("a key that is neither dated nor ordered cannot gain or lose a max; create another key")
	case next.Max != s.Max && next.Max > 0 && next.Max < mark-1:
		return s, invalid("max %d is too low: IDs up to %d have been reserved", next.Max, mark-1)
	}
	if err := next.check(); err != nil || next.Format == s.Format {
		return next, err
	}
	var err error
	next.EarlierFormats, err = s.formatsBefore(next.Format)
	return next, err
}

// Read returns the settings in a record. It is lenient, since a DBA may have written them.
func Read(rec stored.Record) Spec {
	s := Spec{
		Start: rec.Number(stored.Start), Step: rec.Number(stored.Step), Max: rec.Number(stored.Max),
		Period: rec.Attrs[stored.Period], Digits: int(rec.Number(stored.Digits)), Zone: rec.Attrs[stored.Zone],
		Format: rec.Attrs[stored.LabelFormat], EarlierFormats: rec.Attrs[stored.EarlierFormats], Ordered: rec.Attrs[stored.Ordered] != "",
	}
	switch {
	case s.Ordered:
		s.Step = 0
	case s.Step < 1:
		s.Step = DefaultStep
	}
	s.Step = min(s.Step, MaxStep)
	return s
}

// Write puts the settings in a record. The start is kept only as the lower end of a bounded key.
func (s Spec) Write(rec stored.Record) {
	number := func(n int64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	attrs := map[string]string{
		stored.Step: number(s.Step), stored.Max: number(s.Max), stored.Period: s.Period, stored.Digits: number(int64(s.Digits)), stored.Zone: s.Zone,
		stored.LabelFormat: s.Format, stored.EarlierFormats: s.EarlierFormats,
	}
	if s.Max != 0 {
		attrs[stored.Start] = number(s.Start)
	}
	if s.Ordered {
		attrs[stored.Ordered] = stored.True
	}
	for name, value := range attrs {
		if rec.Attrs[name] = value; value == "" {
			delete(rec.Attrs, name)
		}
	}
}
