package mirroring

import (
	"context"
	"time"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
)

// MostDifferences is where a [Pair.Survey] stops, since it reads each of them again.
const MostDifferences = 100

// Survey is [Pair.Sync] without its writes: Behind counts what it would bring up to date. It stops
// at the deadline or at MostDifferences, and reports whether it has compared every record.
func (p Pair) Survey(ctx context.Context, namespace string, deadline time.Time) (result Result, complete bool, err error) {
	var found []difference
	for q, left := (store.Query{Prefix: names.All(namespace)}), true; left; {
		q.Cursor, err = p.compare(ctx, q, records.PageSize, func(name string, both copies) error {
			if result.Records++; both.differ() {
				found = append(found, difference{name, [2]int64{both[0].Version, both[1].Version}})
			}
			return nil
		})
		if err != nil {
			return result, false, err
		}
		complete = q.Cursor == "" && len(found) <= MostDifferences
		left = q.Cursor != "" && len(found) < MostDifferences && time.Now().Before(deadline)
	}
	if len(found) == 0 {
		return result, complete, nil
	}
	if err := wait.For(ctx, writeTime); err != nil {
		return result, false, err
	}
	for _, was := range found[:min(len(found), MostDifferences)] {
		now, err := p.read(ctx, was.name)
		if err != nil {
			return result, false, err
		}
		if was.lasts(now) {
			result.Behind[now.behind()]++
		}
	}
	return result, complete, nil
}
