package service

import (
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
)

// Keys describes every segment key, as the store has it.
func (s *Service) Keys() ([]segment.KeyInfo, error) {
	if s.keys == nil {
		return nil, errSegmentOff
	}
	return s.keys.List(s.Deadline())
}

// CreateKey adds a segment key whose first ID is start.
func (s *Service) CreateKey(key string, start, step int64) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Create(s.Deadline(), key, start, step)
}

// AdvanceKey raises a key's mark and lifts its halt.
func (s *Service) AdvanceKey(key string, to int64) error {
	if s.keys == nil {
		return errSegmentOff
	}
	return s.keys.Advance(s.Deadline(), key, to)
}

// KeyStats returns this process's figures for the keys that it has been asked
// for. It does not call the store.
func (s *Service) KeyStats() []segment.Stats {
	if s.keys == nil {
		return nil
	}
	return s.keys.Stats()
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
