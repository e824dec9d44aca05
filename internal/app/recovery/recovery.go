// Package recovery makes a store that has lost writes safe to use again, by moving
// every mark past whatever the lost writes can have reserved.
package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

// answerTime lets running servers hear of the recovery, check their keys, and note how far each had got.
const answerTime = 5 * time.Second

// A Namespace is where one ID space keeps its marks.
type Namespace struct {
	Name    string
	Workers *records.Store  // nil if they are not to be recovered
	Keys    ledger.Ledger   // likewise
	Spaces  []records.Store // every store that has a record of the space
}

// A Recovery says how far to move the marks.
type Recovery struct {
	By        int64         // is added to each key
	MaxWindow time.Duration // the longest that any process reserves a worker ahead
	SetAside  []int64       // workers that were set aside by writes that are lost
	DryRun    bool
	Progress  records.Progress
}

// A Report says what a recovery did to one namespace, or would do.
type Report struct {
	Namespace string
	KeyReport
	Workers  int       // whose records were raised
	Floor    time.Time // no new snowflake ID has an earlier time; zero if workers were left alone
	NoLayout bool      // the store does not know the namespace's layout
}

// Run recovers the namespaces, whether or not their servers are running.
func (r Recovery) Run(ctx context.Context, namespaces []Namespace) ([]Report, error) {
	reports := make([]Report, len(namespaces))
	floors := make([]int64, len(namespaces))
	for i, n := range namespaces {
		var err error
		if floors[i], err = r.begin(ctx, n); err != nil {
			return nil, err
		}
		if err = r.raiseFamilies(ctx, n, &reports[i].KeyReport); err != nil {
			return nil, err
		}
	}
	if !r.DryRun {
		if err := wait.For(ctx, answerTime); err != nil {
			return nil, err
		}
	}
	for i, n := range namespaces {
		report := &reports[i]
		report.Namespace = n.Name
		if err := cmp.Or(r.raiseKeys(ctx, n, &report.KeyReport), r.raiseWorkers(ctx, n, floors[i], report)); err != nil {
			return nil, err
		}
		if err := r.end(ctx, n, floors[i]); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// floor returns a time that no lost ceiling can be later than, since every holder's clock was checked against the store's.
func (r Recovery) floor(ctx context.Context, n Namespace) (floorMs int64, _ error) {
	for _, st := range n.Spaces {
		s, err := space.Read(ctx, st, n.Name)
		if err := cmp.Or(err, s.Usable()); err != nil {
			return 0, err
		}
		now, err := st.Now(ctx)
		if err != nil {
			return 0, err
		}
		floorMs = max(floorMs, max(now.UnixMilli(), s.RecoveredMs())+(r.MaxWindow+engine.MaxSkew).Milliseconds())
	}
	return floorMs, nil
}

// begin tells running processes to check their keys, and gives new claims their floor.
func (r Recovery) begin(ctx context.Context, n Namespace) (floorMs int64, err error) {
	if floorMs, err = r.floor(ctx, n); err != nil || r.DryRun {
		return floorMs, err
	}
	for _, st := range n.Spaces {
		_, err := space.Update(ctx, st, n.Name, func(s space.Space) error {
			if err := s.Usable(); err != nil {
				return err
			}
			s.Attrs[stored.SpaceName] = cmp.Or(s.Name(), space.NewName())
			s.Attrs[stored.Recovered] = strconv.FormatInt(max(floorMs, s.RecoveredMs()), 10)
			s.NoteLoss(space.Loss{Cause: "a recovery has begun, and has not finished", At: time.Now()})
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return floorMs, nil
}

// raiseWorkers takes every worker from its holder, who may share it with another, and who then claims afresh above the floor.
func (r Recovery) raiseWorkers(ctx context.Context, n Namespace, floorMs int64, report *Report) error {
	if n.Workers == nil {
		return nil
	}
	meta, err := n.Workers.Read(ctx, names.Meta(n.Name))
	if err != nil {
		return err
	}
	workers, err := n.Workers.All(ctx, names.Workers(n.Name))
	workers = slices.DeleteFunc(workers, func(rec stored.Record) bool { return rec.Attrs[stored.Aside] != "" })
	report.Workers, report.Floor, report.NoLayout = len(workers), time.UnixMilli(floorMs).UTC(), !meta.Exists()
	if err != nil || r.DryRun {
		return err
	}
	for _, worker := range r.SetAside {
		err := n.Workers.Change(ctx, names.Workers(n.Name)+strconv.FormatInt(worker, 10), func(rec *stored.Record) (bool, error) {
			wasAside := rec.Attrs[stored.Aside] != ""
			rec.Attrs = map[string]string{stored.Aside: stored.True, stored.Holder: "its user from before a recovery"}
			return !wasAside, nil
		})
		if err != nil {
			return err
		}
	}
	return records.Each(ctx, workers, "raising workers", r.Progress, func(ctx context.Context, worker stored.Record) error {
		return n.Workers.Change(ctx, worker.Name, func(rec *stored.Record) (bool, error) {
			if rec.Attrs[stored.Aside] != "" || rec.Number(stored.Floor) >= floorMs {
				return false, nil
			}
			rec.Mark = max(rec.Mark, floorMs)
			rec.Attrs[stored.Floor] = strconv.FormatInt(rec.Mark, 10)
			for _, attr := range []string{stored.Owner, stored.Address, stored.Renewed} {
				delete(rec.Attrs, attr)
			}
			return true, nil
		})
	})
}

// end takes the alarm down, which makes running processes check their keys again and drop the ranges that were recalled.
func (r Recovery) end(ctx context.Context, n Namespace, floorMs int64) error {
	if r.DryRun {
		return nil
	}
	for _, st := range n.Spaces {
		_, err := space.Update(ctx, st, n.Name, func(s space.Space) error {
			if s.RecoveredMs() < floorMs {
				return fmt.Errorf("%w: store %s has lost writes again during the recovery; run it once more", firn.ErrUnavailable, st.Name)
			}
			for _, attr := range []string{stored.Lost, stored.LostAt, stored.Emptied} {
				delete(s.Attrs, attr)
			}
			// A later value also silences the alarms that processes have not got through yet.
			s.Attrs[stored.Recovered] = strconv.FormatInt(s.RecoveredMs()+1, 10)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
