package service

import (
	"context"
	"fmt"
	"strconv"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/segment"
)

const (
	// MaxCount is the most IDs in one reply.
	MaxCount = 100_000

	// MaxRange is the most IDs in a range, which a reply gives by its first ID.
	MaxRange = segment.MaxRange
)

// ParseCount reads a count from 1 to [MaxCount].
func ParseCount(text []byte) (int, error) {
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return 0, fmt.Errorf("%w: count must be a whole number from 1 to %d, not %.40q", firn.ErrInvalid, MaxCount, string(text))
	}
	return n, checkCount(n, MaxCount)
}

func checkCount(n, limit int) error {
	if n < 1 || n > limit {
		return fmt.Errorf("%w: count must be a whole number from 1 to %d, not %d", firn.ErrInvalid, limit, n)
	}
	return nil
}

// checkCounts checks a request for minCount to count IDs.
func checkCounts(count, minCount, limit int) error {
	if err := checkCount(count, limit); err != nil || minCount >= 1 && minCount <= count {
		return err
	}
	return fmt.Errorf("%w: min_count must be from 1 to count, %d, not %d", firn.ErrInvalid, count, minCount)
}

// NextSnowflake returns one snowflake ID.
func (s *Service) NextSnowflake() (firn.ID, error) {
	if s.generator == nil {
		return 0, errSnowflakeOff
	}
	return s.line.One(s.Deadline())
}

// AppendSnowflakes appends n snowflake IDs, 1 to [MaxCount]. On error dst is unchanged.
func (s *Service) AppendSnowflakes(dst []firn.ID, n int) ([]firn.ID, error) {
	runs, _, err := s.Snowflakes(s.Deadline(), n, nil, 0)
	return batch.AppendIDs(dst, runs), err
}

// Snowflakes takes n snowflake IDs, 1 to [MaxCount], and holds idBytes for each in the account.
// The memory comes second, so that requests hold none while they wait in the line.
func (s *Service) Snowflakes(ctx context.Context, n int, account *admission.Account, idBytes int) ([]batch.Run, *admission.Hold, error) {
	if s.generator == nil {
		return nil, nil, errSnowflakeOff
	}
	if err := checkCount(n, MaxCount); err != nil {
		return nil, nil, err
	}
	if err := account.Check(n * idBytes); err != nil {
		return nil, nil, err
	}
	runs, err := s.line.Take(ctx, admission.Want{Least: n, Most: n})
	if err != nil {
		return nil, nil, err
	}
	hold, err := account.Hold(ctx, n*idBytes)
	if err != nil {
		return nil, nil, err
	}
	return runs, hold, nil
}

// NextSegment returns the named key's next ID.
func (s *Service) NextSegment(name []byte) (firn.ID, error) {
	key, err := s.Key(name)
	if err != nil {
		return 0, err
	}
	return key.NextID()
}

// AppendSegment appends n of the named key's IDs, 1 to [MaxCount]. On error dst is unchanged.
func (s *Service) AppendSegment(dst []firn.ID, name []byte, n int) ([]firn.ID, error) {
	key, err := s.KeyFor(name, n)
	if err != nil {
		return dst, err
	}
	return key.AppendIDs(dst, n)
}

// NextLabelled is [Service.NextSegment] with the ID's label, if the key has a format.
func (s *Service) NextLabelled(name []byte) (id firn.ID, labels []string, err error) {
	key, err := s.Key(name)
	if err == nil {
		id, err = key.NextID()
	}
	if err != nil {
		return 0, nil, err
	}
	return id, key.Labels(id), nil
}
