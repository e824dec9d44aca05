package service

import (
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/engine"
)

const (
	// MaxRunIDs is the most snowflake IDs in a reply of runs.
	MaxRunIDs = firn.MaxBatch

	// MaxRuns keeps such a reply under 1 MiB.
	MaxRuns = 10_000

	// RunBytes is about the memory that a run takes while a reply is built and sent.
	RunBytes = 150

	spareTime = admission.SpareTime
)

// supply describes the generator to the line.
func (s *Service) supply(source batch.RunSource) admission.Supply {
	layout, width := s.generator.Layout(), max(int64(s.cfg.Width), 1)
	runLength := min(layout.PerTick(), MaxRunIDs)
	supply := admission.Supply{Source: source, Tick: layout.Tick(), PerTick: int(min(runLength*width, 10*MaxRunIDs)), RunLength: int(runLength)}
	if fields := layout.Fields(); width > 1 && fields[len(fields)-1].Name != engine.SequenceField {
		supply.RunLength = 1 // the workers take turns within a sequence
	}
	return supply
}

// SnowflakeRuns takes minCount to count rising snowflake IDs. Past minCount it takes only what it gets in [spareTime].
func (s *Service) SnowflakeRuns(count, minCount int) ([]batch.Run, error) {
	return s.SnowflakeRunsWithin(s.Deadline(), count, minCount)
}

// SnowflakeRunsWithin is [Service.SnowflakeRuns] for a caller who may leave, or has less time.
func (s *Service) SnowflakeRunsWithin(ctx context.Context, count, minCount int) ([]batch.Run, error) {
	if s.generator == nil {
		return nil, errSnowflakeOff
	}
	if err := checkCounts(count, minCount, MaxRunIDs); err != nil {
		return nil, err
	}
	layout, width := s.generator.Layout(), max(int64(s.cfg.Width), 1)
	ticks := int64((MaxWait-deadlineShare)/layout.Tick()) + 1
	if most := min(layout.PerTick(), MaxRunIDs) * width * ticks; int64(minCount) > most {
		return nil, fmt.Errorf("%w: this server's layout and width give at most %d IDs in the time of a request; %s", firn.ErrInvalid, most, askForLess)
	}
	runs, err := s.line.Take(ctx, admission.Want{Least: minCount, Most: count, MaxRuns: MaxRuns})
	if err == nil && CountIDs(runs) < minCount {
		return nil, fmt.Errorf("%w: in this server's layout %d IDs are more than %d runs; %s", firn.ErrInvalid, minCount, MaxRuns, askForLess)
	}
	return runs, err
}

// CountIDs returns how many IDs the runs hold.
func CountIDs(runs []batch.Run) int { return batch.Count(runs) }

const askForLess = "send a lower min_count, and ask again for the rest"
