// Package keyjson has the JSON forms of segment keys, which the admin routes and the command line share.
package keyjson

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// A Whole is read from a number or a string, and written as a string for callers whose numbers end at 2^53.
type Whole int64

// UnmarshalJSON refuses fractions and exponents.
func (w *Whole) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseInt(string(bytes.Trim(text, `"`)), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a whole number below 2^63", text)
	}
	*w = Whole(n)
	return nil
}

// MarshalJSON writes a string.
func (w Whole) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, w), nil }

// Settings are those of [segment.Spec] that a key keeps, but for its step.
type Settings struct {
	Max     Whole  `json:"max,omitempty"`
	Period  string `json:"period,omitempty"`
	Digits  int    `json:"digits,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Format  string `json:"format,omitempty"`
	Ordered bool   `json:"ordered,omitempty"`
	Family  bool   `json:"family,omitempty"`
}

// A Definition asks for a new key or family.
type Definition struct {
	Key   string `json:"key"`
	Start *Whole `json:"start,omitempty"`
	Step  *Whole `json:"step,omitempty"`
	Settings
}

// Spec returns the settings to create the key with. A start or step of 0 is a mistake, and must not pass for the default.
func (d Definition) Spec() (segment.Spec, error) {
	spec := segment.Spec{Max: int64(d.Max), Period: d.Period, Digits: d.Digits, Zone: d.Zone, Format: d.Format, Ordered: d.Ordered, Family: d.Family}
	var err error
	if spec.Start, err = positive("start", d.Start); err == nil {
		spec.Step, err = positive("step", d.Step)
	}
	return spec, err
}

// A Change names the settings that are to change. An empty format removes the format.
type Change struct {
	Key    string  `json:"key"`
	Step   *Whole  `json:"step,omitempty"`
	Max    *Whole  `json:"max,omitempty"`
	Format *string `json:"format,omitempty"`
}

// Apply is the edit for [segment.Allocator.Change].
func (c Change) Apply(spec *segment.Spec) {
	if c.Step != nil {
		spec.Step = int64(*c.Step)
	}
	if c.Max != nil {
		spec.Max = int64(*c.Max)
	}
	if c.Format != nil {
		spec.Format = *c.Format
	}
}

// A Key describes a key or a family, as the store has it.
type Key struct {
	Key         string `json:"key"`
	Mark        Whole  `json:"mark"`
	Step        int64  `json:"step"`
	Halted      bool   `json:"halted"`
	HighestMark Whole  `json:"highest_mark,omitempty"`
	Settings
	Retired   bool    `json:"retired,omitempty"`
	CreatedBy string  `json:"created_by,omitempty"` // a family
	Next      Whole   `json:"next,omitempty"`
	NextLabel string  `json:"next_label,omitempty"`
	Fullness  float64 `json:"fullness,omitempty"`
}

// Describe returns the JSON form of d.
func Describe(d segment.Description) Key {
	spec := d.Spec
	return Key{
		Key: d.Name, Mark: Whole(d.Mark), Step: d.Step, Halted: d.Halted, HighestMark: Whole(d.HighestMark),
		Settings: Settings{
			Max: Whole(spec.Max), Period: spec.Period, Digits: spec.Digits, Zone: spec.Zone, Format: spec.Format, Ordered: spec.Ordered, Family: spec.Family,
		},
		Retired: d.Retired, CreatedBy: d.Family, Next: Whole(d.Next), NextLabel: d.NextLabel, Fullness: d.Fullness,
	}
}

// A Page is some keys, and the cursor for the rest if there are more.
type Page struct {
	Keys []Key  `json:"keys"`
	Next string `json:"next_cursor,omitempty"`
}

func positive(name string, n *Whole) (int64, error) {
	if n == nil {
		return 0, nil
	}
	if *n < 1 {
		return 0, fmt.Errorf("%w: %s must be 1 or more, not %d", firn.ErrInvalid, name, *n)
	}
	return int64(*n), nil
}

// DescribePage returns the JSON form of what [segment.Allocator.Browse] gave.
func DescribePage(keys []segment.Description, next string) Page {
	page := Page{Keys: make([]Key, len(keys)), Next: next}
	for i, key := range keys {
		page.Keys[i] = Describe(key)
	}
	return page
}
