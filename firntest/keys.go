package firntest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/segment"
)

// A counter is the state of a key, or the pattern for those of a family.
type counter struct {
	kind *keyspec.Kind
	mark int64
	now  time.Time // it never passes, so a dated key keeps its date
}

// Define gives a key or a family the settings that it has in production, and starts it afresh.
// It refuses the settings that a store would, with [firn.ErrInvalid].
//
// A dated key stays at one date: that of spec.Start, or without one 2025-01-01.
func (f *Fake) Define(name string, spec segment.Spec) error {
	if err := keyspec.CheckName(name); err != nil {
		return err
	}
	settings := keyspec.Spec{
		Step: spec.Step, Max: spec.Max, Period: spec.Period, Digits: spec.Digits, Zone: spec.Zone,
		Format: spec.Format, Ordered: spec.Ordered, Family: spec.Family,
	}
	kind, err := keyspec.New(settings, time.Time{}) // for the defaults, which say where an ID has its date
	if err != nil {
		return err
	}
	now := dateOf(spec.Start, kind.Spec)
	settings.Start = spec.Start
	if kind, err = keyspec.New(settings, now); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(name, counter{kind, kind.Start, now})
	return nil
}

// dateOf returns a time in the period of a dated ID. For any other number it returns the first day of the Fake.
func dateOf(id int64, spec keyspec.Spec) time.Time {
	zone, _ := time.LoadLocation(spec.Zone) // the spec has been checked
	digits := firn.ID(id).String()
	form := map[string]string{"day": "20060102", "month": "200601", "year": "2006"}[spec.Period]
	date, err := time.Parse(form, digits[:max(len(digits)-spec.Digits, 0)])
	if err != nil {
		date = start
	}
	const noon = 12 // summer time skips some midnights
	return time.Date(date.Year(), date.Month(), date.Day(), noon, 0, 0, 0, zone)
}

func (f *Fake) add(name string, c counter) *counter {
	if f.keys == nil {
		f.keys = map[string]*counter{}
	}
	f.keys[name] = &c
	return &c
}

// counter returns a key's state, which its first use creates. The caller holds f.mu.
func (f *Fake) counter(name string) (*counter, error) {
	if err := keyspec.CheckName(name); err != nil {
		return nil, err
	}
	if c := f.keys[name]; c != nil && c.kind.Family {
		return nil, fmt.Errorf("%w: %q is a family; ask for a key that starts with it", firn.ErrInvalid, name)
	} else if c != nil {
		return c, nil
	}
	fresh := counter{kind: new(keyspec.Kind)}
	for end := range name {
		if family := f.keys[name[:end]]; family != nil && family.kind.Family {
			fresh = *family
		}
	}
	member := *fresh.kind
	member.Family, fresh.kind = false, &member
	return f.add(strings.Clone(name), fresh), nil
}

// Key returns the source of a key's IDs, which are consecutive. Past the key's max,
// or the end of its period, they get [firn.ErrExhausted].
func (f *Fake) Key(name string) firn.Source { return key{f, name} }

type key struct {
	fake *Fake
	name string
}

func (k key) NextID(ctx context.Context) (firn.ID, error) { return one(k.AppendIDs(ctx, nil, 1)) }

func (k key) AppendIDs(_ context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	return k.fake.issue(dst, n, func(ids []firn.ID) error { return k.fill(ids, nil) })
}

// fill sets ids, and labels if it is not nil. On error it uses no ID. The caller holds the Fake's lock.
func (k key) fill(ids []firn.ID, labels []string) error {
	c, err := k.fake.counter(k.name)
	if err != nil {
		return err
	}
	room, err := c.kind.Room(k.name, c.mark, c.now)
	if err != nil {
		return err
	}
	if room.Left < int64(len(ids)) {
		return fmt.Errorf("%w: key %q has only %d IDs left, not %d", firn.ErrExhausted, k.name, room.Left, len(ids))
	}
	batch.Fill(ids, firn.ID(room.First), 1)
	for i := range labels {
		if labels[i], err = c.kind.Label(int64(ids[i])); err != nil {
			return err
		}
	}
	c.mark = room.First + int64(len(ids))
	return nil
}

// NextLabel returns a key's next ID and its label, or [firn.ErrInvalid] if the key has no format.
func (f *Fake) NextLabel(ctx context.Context, key string) (firn.ID, string, error) {
	ids, labels, err := f.NextLabels(ctx, key, 1)
	if err != nil {
		return 0, "", err
	}
	return ids[0], labels[0], nil
}

// NextLabels is [Fake.NextLabel] for n IDs, 0 to [firn.MaxBatch].
func (f *Fake) NextLabels(_ context.Context, name string, n int) (ids []firn.ID, labels []string, err error) {
	ids, err = f.issue(nil, n, func(ids []firn.ID) error {
		labels = make([]string, n)
		return key{f, name}.fill(ids, labels)
	})
	if err != nil {
		return nil, nil, err
	}
	return ids, labels, nil
}

// Label returns the text of an ID in its key's format. It returns [firn.ErrInvalid]
// if the key has no format, or cannot have such an ID.
func (f *Fake) Label(_ context.Context, key string, id firn.ID) (label string, err error) {
	err = f.serve(func() error {
		c, err := f.counter(key)
		if err == nil {
			label, err = c.kind.Label(int64(id))
		}
		return err
	})
	return label, err
}
