package service

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
)

// Keys describes the keys and the families, retired ones too, in byte order. It leaves
// out the keys under a family's prefix, which may be millions.
func (s *Service) Keys() (all []segment.Description, _ error) {
	var query segment.Query
	for {
		page, next, err := s.BrowseKeys(query)
		if err != nil {
			return nil, err
		}
		if all, query.Cursor = append(all, page...), next; next == "" {
			break
		}
	}
	// The families have all come on the first page.
	slices.SortStableFunc(all, func(a, b segment.Description) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// DefineKey adds a key or a family with any settings.
func (s *Service) DefineKey(key string, spec segment.Spec) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Define(s.Deadline(), key, spec)
}

// CheckNewKey returns the error that DefineKey would give for the name, or for settings that the
// keys' table has no place for. It creates nothing, and passes over an empty name.
func (s *Service) CheckNewKey(key string, spec segment.Spec) error {
	switch {
	case s.keys == nil:
		return errSegmentOff
	case s.stores.KeyTable != nil && spec != segment.Spec{Start: spec.Start, Step: spec.Step}:
		return fmt.Errorf("%w: the keys are in another system's table, which holds only a start and a step for each", firn.ErrInvalid)
	case key == "":
		return nil
	}
	switch found, err := s.DescribeKey(key); {
	case errors.Is(err, firn.ErrUnknownKey):
		return nil
	case err != nil:
		return err
	case found.Retired:
		return fmt.Errorf("%w: %q is retired, and can be revived", firn.ErrKeyExists, key)
	}
	return fmt.Errorf("%w: %q", firn.ErrKeyExists, key)
}

// KeysAreMirrored reports whether this server writes its keys to two stores. It does not call them.
func (s *Service) KeysAreMirrored() bool {
	return s.stores.KeyTable == nil && s.stores.KeyStore.Store == nil && s.Health().Mirror != nil
}

// DescribeKey reads one key or family from the store, retired or not.
func (s *Service) DescribeKey(key string) (segment.Description, error) {
	if s.keys == nil {
		return segment.Description{}, errSegmentOff
	}
	return s.keys.Describe(s.Deadline(), key)
}

// BrowseKeys reads one page of keys from the store, and returns the cursor of the next, or "".
func (s *Service) BrowseKeys(query segment.Query) ([]segment.Description, string, error) {
	if s.keys == nil {
		return nil, "", errSegmentOff
	}
	return s.keys.Browse(s.Deadline(), query)
}

// ChangeKey lets edit change those of a key's settings that are safe to change.
func (s *Service) ChangeKey(key string, edit func(*segment.Spec)) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Change(s.Deadline(), key, edit)
}

// RetireKey stops a key, which keeps its mark.
func (s *Service) RetireKey(key string) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Retire(s.Deadline(), key)
}

// ReviveKey undoes RetireKey.
func (s *Service) ReviveKey(key string) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Revive(s.Deadline(), key)
}

// AdvanceKey raises a key's mark and lifts its halt.
func (s *Service) AdvanceKey(key string, to int64) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Advance(s.Deadline(), key, to)
}

// KeySummary returns this process's figures for the keys and families that it has
// been asked for. It does not call the store.
func (s *Service) KeySummary() segment.Summary {
	if s.keys == nil {
		return segment.Summary{}
	}
	return s.keys.Summary()
}

// Workers reads the namespace's worker records from the store.
func (s *Service) Workers() (lease.Registry, error) {
	if s.generator == nil {
		return lease.Registry{}, errSnowflakeOff
	}
	registry, err := s.stores.Registry(s.Deadline())
	if Classify(err) == Internal {
		err = fmt.Errorf("%w: %w", firn.ErrUnavailable, err)
	}
	return registry, err
}

// SnowflakeStats returns the generator's figures, or false if snowflake IDs are
// off. It does not call the store.
func (s *Service) SnowflakeStats() (lease.Stats, bool) {
	if s.generator == nil {
		return lease.Stats{}, false
	}
	return s.generator.Stats(), true
}
