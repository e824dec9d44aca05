package keyjson

import (
	"time"

	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/segment"
)

// Preview describes the key that spec would create now, or says which settings are wrong.
func Preview(name string, spec segment.Spec, now time.Time) (Key, error) {
	kind, err := keyspec.New(keyspec.Spec{
		Start: spec.Start, Step: spec.Step, Max: spec.Max, Period: spec.Period, Digits: spec.Digits, Zone: spec.Zone,
		Format: spec.Format, Ordered: spec.Ordered, Family: spec.Family,
	}, now)
	if err != nil {
		return Key{}, err
	}
	room, err := kind.Room(name, kind.Start, now)
	if err != nil {
		return Key{}, err
	}
	spec.Period, spec.Digits, spec.Zone = kind.Period, kind.Digits, kind.Zone
	key := Describe(segment.Description{KeyInfo: segment.KeyInfo{Name: name, Mark: kind.Start, Step: max(kind.Step, 1)}, Spec: spec})
	key.Next, key.Fullness = Whole(room.First), kind.Fullness(kind.Start, now)
	if spec.Format != "" {
		key.NextLabel, err = kind.Label(room.First)
	}
	return key, err
}
