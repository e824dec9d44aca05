package segment

import (
	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
)

// A Spec is the settings of a key. The zero value is a plain key that counts from 1. The
// settings combine. Releases that predate them refuse a key that is dated, ordered or bounded.
type Spec struct {
	// Start is the first ID, 1 by default. For a dated key it is a whole ID of the current period.
	Start int64

	// Step is the size of the smallest range that a process reserves. The default is [DefaultStep],
	// or less for a key with under a million IDs, and 10 in a family. An ordered key has none.
	Step int64

	// Max, if set, is the highest ID. Past it comes [firn.ErrExhausted].
	Max int64

	// Period is "day", "month" or "year" for a key whose IDs start with the date, as 20261225000001 does.
	// The date is at most a second off. It is that of the store's clock, if the store has one.
	// A period that is full gives [firn.ErrExhausted] until the next begins.
	Period string

	// Digits is the length of the number after the date, 6 by default.
	Digits int

	// Zone is the time zone of the date, such as "Asia/Shanghai". The default is "UTC".
	// A program on a host without a time zone database must import time/tzdata.
	Zone string

	// Format gives each ID a label, as "ORD-{yyyy}{mm}{dd}-{n}" does. It needs {n} and every
	// part of the key's date. {n:8} pads the number to 8 digits, and {{ and }} are braces.
	Format string

	// Ordered makes each call write to the store, so that a call which starts after another has
	// returned gets a higher ID, in any process. Calls that wait together share a write.
	Ordered bool

	// Family makes the name a prefix. Any longer key that starts with it is created by its first use, with these settings.
	Family bool
}

// plain is the kind of a key of which nothing else is known.
var plain = new(keyspec.Kind)

func (s Spec) internal() keyspec.Spec {
	return keyspec.Spec{
		Start: s.Start, Step: s.Step, Max: s.Max, Period: s.Period, Digits: s.Digits, Zone: s.Zone,
		Format: s.Format, Ordered: s.Ordered, Family: s.Family,
	}
}

func specOf(s keyspec.Spec) Spec {
	return Spec{
		Start: s.Start, Step: s.Step, Max: s.Max, Period: s.Period, Digits: s.Digits, Zone: s.Zone,
		Format: s.Format, Ordered: s.Ordered, Family: s.Family,
	}
}

// Spec returns the key's settings, as this process last read them. It does not call the store.
func (k *Key) Spec() Spec { return specOf(k.kind.Load().Spec) }

// Label returns the text of an ID in the key's format. It returns [firn.ErrInvalid]
// if the key has no format, or cannot have such an ID. It does not call the store.
func (k *Key) Label(id firn.ID) (string, error) { return k.kind.Load().Label(int64(id)) }

// ParseLabel returns the ID of a label in any format that the key has had, or [firn.ErrInvalid].
// It passes over letter case and the space around the label. It does not call the store.
func (k *Key) ParseLabel(label string) (firn.ID, error) {
	id, err := k.kind.Load().ParseLabel(label)
	return firn.ID(id), err
}
