package service

import (
	"context"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/engine"
)

const (
	// MaxRunIDs is the most snowflake IDs in a reply of runs.
	MaxRunIDs = firn.MaxBatch

	// MaxRuns keeps such a reply under 1 MiB.
	MaxRuns = 10_000

	// spareTime is how long a request goes on taking snowflake IDs that it can do without. It is
	// short beside the age that clients allow an ID, and long beside a round trip.
	spareTime = 20 * time.Millisecond
)

// SnowflakeRuns takes minCount to count rising snowflake IDs. Past minCount it takes only what it gets in [spareTime].
func (s *Service) SnowflakeRuns(count, minCount int) ([]batch.Run, error) {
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
	// This is the length of each run but a tick's first, unless workers take turns within a sequence.
	runLength := min(layout.PerTick(), MaxRunIDs)
	if fields := layout.Fields(); width > 1 && fields[len(fields)-1].Name != engine.SequenceField {
		runLength = 1
	}

	needed := s.Deadline()
	spare, cancel := context.WithTimeout(needed, spareTime)
	defer cancel()
	var runs []batch.Run
	for have := 0; have < count; {
		ctx := needed
		if have >= minCount {
			ctx = spare
		}
		n := int(min(int64(count-have), int64(MaxRuns-len(runs)-1)*runLength))
		err := ctx.Err()
		switch {
		case n <= 0:
			err = fmt.Errorf("%w: in this server's layout %d IDs are more than %d runs; %s", firn.ErrInvalid, minCount, MaxRuns, askForLess)
		case err == nil:
			runs, n, err = s.runs(ctx, runs, n)
		}
		if err != nil && have < minCount {
			return nil, err
		} else if err != nil {
			break
		}
		have += n
	}
	return runs, nil
}

// CountIDs returns how many IDs the runs hold.
func CountIDs(runs []batch.Run) (n int) {
	for _, r := range runs {
		n += r.Count
	}
	return n
}

const askForLess = "send a lower min_count, and ask again for the rest"
