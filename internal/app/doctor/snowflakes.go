package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// These two are the thresholds of deploy/alerts.yaml.
const (
	layoutNotice   = 365 * day
	fewWorkersLeft = 0.1
)

const day = 24 * time.Hour

func (e *exam) checkSnowflakes(ctx context.Context, main home) {
	if !e.cfg.Issues(config.Snowflake) {
		return
	}
	onLayout, onWorkers := main.reporter(e, checkLayout), main.reporter(e, checkWorkers)
	if main.unusable != "" {
		onWorkers.unchecked(main.unusable, fixOthersFirst)
		if onLayout.doubt = main.unusable + ", so its own layout is not known"; e.cfg.Layout == nil {
			onLayout.unchecked(onLayout.doubt, fixOthersFirst)
		} else {
			checkLayoutsLife(onLayout, *e.cfg.Layout, time.Now())
		}
		return
	}
	e.checkHoldersClocks(ctx, main)

	options := []lease.Option{lease.WithNamespace(e.cfg.Namespace)}
	if e.cfg.Layout != nil {
		options = append(options, lease.WithLayout(*e.cfg.Layout))
	}
	registry, err := lease.List(ctx, main.Store, options...)
	if err != nil {
		refuseUnlessSlow(onLayout, err)
		onWorkers.unchecked("the layout is not settled", fixOthersFirst)
		return
	}
	checkLayoutsLife(onLayout, registry.Layout, time.Now())
	e.checkWorkers(ctx, onWorkers, main)
}

// refuseUnlessSlow is for a listing, which a starting server tries again, and on Redis speeds up with a write.
func refuseUnlessSlow(r reporter, err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		r.unchecked(withoutKind(err), fixTryAgain)
	} else {
		r.refuse(err)
	}
}

func checkLayoutsLife(r reporter, layout snowflake.Layout, now time.Time) {
	const fixEnd = `a namespace keeps its layout, so begin another whose IDs cannot meet the old ones; see "FirnLayoutEnding" in docs/monitoring.md`
	end := layout.End().Format(time.DateOnly)
	switch {
	case now.Before(layout.Epoch()):
		r.fail(fmt.Sprintf("layout %s begins on %s, and has no IDs before then", layout, layout.Epoch().Format(time.DateOnly)),
			"check this host's clock, and the layout's epoch")
	case !now.Before(layout.End()):
		r.fail(fmt.Sprintf("layout %s ended on %s", layout, end), "check this host's clock. If that is right: "+fixEnd)
	case layout.End().Sub(now) < layoutNotice:
		r.warn(fmt.Sprintf("layout %s ends on %s, in %s", layout, end, daysOrHours(layout.End().Sub(now))), fixEnd)
	default:
		r.ok("layout %s lasts until %s", layout, end)
	}
}

func daysOrHours(d time.Duration) string {
	if d < 2*day {
		return "under " + count(int64(d/time.Hour)+1, "hour")
	}
	return count(int64(d/day), "day")
}

func (e *exam) checkWorkers(ctx context.Context, r reporter, main home) {
	if old := e.site(stores.OldMachines); old != nil && old.visit == nil {
		r.doubt = "not counting the old servers' numbers"
	} else if old != nil {
		if err := e.set.UseOldMachines(old.visit.Conn); err != nil {
			e.noteWrongSetting(err)
			r.refuse(err)
			return
		}
	}
	vacancy, err := e.set.Vacancy(ctx, main.Store)
	switch {
	case errors.Is(err, firn.ErrInvalid):
		e.noteWrongSetting(err)
		r.fail(withoutKind(err), "choose a --region, --worker, --workers and --width that fit")
	case err != nil:
		refuseUnlessSlow(r, err)
	default:
		reportVacancy(r, vacancy, int64(e.cfg.Width), e.cfg.Worker != nil)
	}
}

func reportVacancy(r reporter, v leaseopt.Vacancy, width int64, pinned bool) {
	const fixRoom = "stop a process, lower --width, or widen --workers; `firn workers` shows the holders"
	numbers := fmt.Sprintf("workers %d-%d", v.Lo, v.Hi)
	if v.Lo == v.Hi {
		numbers = fmt.Sprint("worker ", v.Lo)
	}
	free := fmt.Sprintf("of %s, %d can be taken, and this server needs %d", numbers, v.Free, width)
	switch {
	case v.Refusal != nil && v.Free+v.Local >= width:
		r.warn(free+"; enough more are held by a process on this host",
			"if that is the server with these settings, stop it before you start it again; a second one beside it would be refused")
	case v.Refusal != nil && pinned:
		r.fail(splitAdvice("worker "+withoutKind(v.Refusal), "pin another number, or none"))
	case v.Refusal != nil:
		r.fail("too few workers are free: "+withoutKind(v.Refusal), fixRoom)
	case pinned:
		r.ok("the pinned %s can be taken", numbers)
	case v.Free >= leaseopt.MostCounted:
		r.ok("of %s, at least %d can be taken, and this server needs %d", numbers, v.Free, width)
	case float64(v.Free) < fewWorkersLeft*float64(v.Hi-v.Lo+1):
		r.warn(free+"; few are left for new servers and restarts", fixRoom)
	default:
		r.ok("%s", free)
	}
}
