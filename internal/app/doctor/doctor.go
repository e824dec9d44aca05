// Package doctor finds out whether a server with some settings could run safely. It changes nothing.
//
// Each check gives findings. One that cannot be made gives a finding that says so.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
)

// stageTime bounds each of the three stages: opening the stores, asking them about themselves,
// and reading the space. The last also gets the time for its scans.
const stageTime = 30 * time.Second

// An exam is one run of all checks.
type exam struct {
	cfg      *config.Config
	set      *stores.Set // never opened: it only knows what the settings mean
	scanTime time.Duration
	sites    []*site

	mu       sync.Mutex
	findings []Finding
	wrong    error
}

// Examine makes every check, and returns the findings in the order of the checks. It reads keys,
// and compares a mirror, for about scanTime. An error is a wrong setting; there may be findings all the same.
func Examine(ctx context.Context, cfg *config.Config, scanTime time.Duration) ([]Finding, error) {
	e := &exam{cfg: cfg, scanTime: scanTime}
	e.set = stores.New(cfg, e.logger(checkSettings, ""))
	places, err := e.set.Places()
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		e.sites = append(e.sites, &site{Place: place})
	}
	defer e.closeSites()

	e.checkSettings()
	e.checkCertificate(time.Now())
	e.checkListeners()
	e.atEachSite(ctx, e.open)
	e.atEachSite(ctx, e.question)
	e.checkDurability()
	e.checkClocks()
	e.checkRecords(ctx)

	slices.SortStableFunc(e.findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(checks, a.Check)-slices.Index(checks, b.Check), e.rank(a.Subject)-e.rank(b.Subject))
	})
	return e.findings, e.wrong
}

// checkRecords makes the checks that read the space's records.
func (e *exam) checkRecords(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stageTime+e.scanTime)
	defer cancel()
	main := e.readMain(ctx)
	var checking sync.WaitGroup
	checking.Go(func() { e.checkMirror(ctx, main) })
	checking.Go(func() { e.checkSnowflakes(ctx, main) })
	checking.Go(func() { e.checkKeys(ctx, main) })
	checking.Wait()
}

// atEachSite works on all at once, so that one that hangs takes no time from the others.
func (e *exam) atEachSite(ctx context.Context, work func(context.Context, *site)) {
	ctx, cancel := context.WithTimeout(ctx, stageTime)
	defer cancel()
	var working sync.WaitGroup
	for _, s := range e.sites {
		working.Go(func() { work(ctx, s) })
	}
	working.Wait()
}

func (e *exam) rank(subject string) int {
	return slices.IndexFunc(e.sites, func(s *site) bool { return s.Name == subject })
}

// noteWrongSetting makes err, unless there is an earlier one, the error of the exam.
func (e *exam) noteWrongSetting(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wrong = cmp.Or(e.wrong, err)
}
