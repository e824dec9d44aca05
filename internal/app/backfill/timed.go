package backfill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// maxExamples is how many rows a message names.
const maxExamples = 5

// ErrBadTimes reports rows whose times cannot go into an ID.
var ErrBadTimes = errors.New("some rows have no usable time")

// TimeOptions say how rows' times become IDs, and whose IDs those are.
type TimeOptions struct {
	Zone  *time.Location // of times that carry none
	Clamp bool           // use the nearest possible time in place of a bad one

	Layout    snowflake.Layout
	Store     store.Store
	Namespace string
	SetAside  func(ctx context.Context, user string) (worker int64, err error)
}

// A Plan fills the column with IDs that carry their rows' own times.
type Plan struct {
	job *Job
	TimeOptions
	shape     engine.Shape
	started   time.Time
	account   account
	sequencer *sequencer
	heavy     map[int64]int64 // the ticks that the survey found to need all their sequences
}

// Plan reads the time of every empty row and reports what is wrong with them. It writes nothing.
func (j *Job) Plan(ctx context.Context, opts TimeOptions) (*Plan, error) {
	p := &Plan{job: j, TimeOptions: opts, started: time.Now()}
	p.shape = engine.ShapeOf(opts.Layout.Epoch(), opts.Layout.Tick(), opts.Layout.Fields())
	if err := p.openAccount(ctx); err != nil {
		return nil, err
	}
	found, err := p.survey(ctx)
	if err == nil && found.late.rows > 0 && (p.Clamp || found.err(p) == nil) {
		p.heavy = p.sequencer.heavy
		if _, err = p.resetSequencer(ctx); err == nil {
			found, err = p.survey(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := found.err(p); err != nil {
		if !p.Clamp {
			return nil, err
		}
		j.Notice(fmt.Sprintf("These rows get the epoch if they are older, and otherwise the present time:%s", found.listFlaws(p)))
	}
	if found.late.rows > 0 {
		j.Notice(fmt.Sprintf("A tick holds %d IDs, and some instants have more rows. IDs up to %s later than their time go to %s.",
			p.shape.PerTick(), time.Duration(found.latest)*p.Layout.Tick(), found.late))
	}
	return p, nil
}

// NeedsWorker reports whether the fill will set a worker aside, having none from an earlier run.
func (p *Plan) NeedsWorker() bool { return !p.account.usable }

// Fill is [Job.Fill] from a set-aside worker.
func (p *Plan) Fill(ctx context.Context) (Counts, error) {
	if err := p.claimAccount(ctx); err != nil {
		return Counts{}, err
	}
	return p.job.fill(ctx, p)
}

func (p *Plan) assign(ctx context.Context, b *batch) error {
	var found findings
	if err := p.chooseIDs(b, &found); err != nil {
		return err
	}
	if err := found.err(p); err != nil && !p.Clamp { // rows that changed or arrived since the survey
		return err
	}
	return p.notePending(ctx, int64(b.size()))
}

// survey is a fill without the writes.
func (p *Plan) survey(ctx context.Context) (found findings, err error) {
	first, err := p.job.firstEmpty(ctx)
	if err == nil && first != nil {
		err = p.job.eachBatch(ctx, first, func(b *batch) error { return p.chooseIDs(b, &found) })
	}
	return found, err
}

// chooseIDs picks the IDs of a batch, and notes the rows that do not get their own time.
func (p *Plan) chooseIDs(b *batch, found *findings) error {
	// The writers' clocks may be a little ahead of ours.
	epoch, horizon := p.Layout.Epoch(), time.Now().Add(engine.MaxSkew)
	b.ids = b.ids[:0]
	for row, value := range b.times {
		moment, problem := readTime(value, p.job.time.zoned, p.Zone)
		switch {
		case problem != noFlaw:
		case moment.Before(epoch):
			problem = beforeEpoch
		case moment.After(horizon):
			problem = inFuture
		}
		if problem != noFlaw {
			found.flawed[problem].add(p.job, b, row)
			if moment = p.started; problem == beforeEpoch {
				moment = epoch
			}
		}
		id, late, err := p.sequencer.take(max(0, p.shape.TickAt(moment.UnixMilli())))
		if err != nil {
			return fmt.Errorf("row %s: %w", p.job.describeKey(b.key(row)), err)
		}
		if late > 0 {
			found.late.add(p.job, b, row)
			found.latest = max(found.latest, late)
		}
		b.ids = append(b.ids, id)
	}
	return nil
}

// resetSequencer starts from the worker's IDs that are in the column, and counts them.
func (p *Plan) resetSequencer(ctx context.Context) (present int64, err error) {
	p.sequencer = newSequencer(p.shape, p.account.worker, p.heavy)
	if !p.account.usable {
		return 0, nil
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE (%[1]s & %[3]d) = %d AND %[1]s BETWEEN 1 AND %[5]d", p.job.target.quoted, p.job.name,
		p.shape.Compose(0, p.shape.Workers()-1, 0), p.shape.Compose(0, p.account.worker, 0), int64(math.MaxInt64))
	var id int64
	err = p.job.each(ctx, query, nil, []any{&id}, func() {
		p.sequencer.markTaken(id)
		present++
	})
	return present, err
}

// findings are the rows that do not get their own time.
type findings struct {
	flawed [flawCount]sample
	late   sample
	latest int64 // in ticks
}

func (f *findings) listFlaws(p *Plan) (list string) {
	for problem, name := range [flawCount]string{
		missing:     "no time (NULL, empty or zero)",
		unreadable:  "not a time",
		beforeEpoch: "before the layout's epoch, " + p.Layout.Epoch().Format(time.RFC3339),
		inFuture:    "in the future, when read in zone " + p.Zone.String(),
	} {
		if f.flawed[problem].rows > 0 {
			list += fmt.Sprintf("\n  %s: %s", name, f.flawed[problem])
		}
	}
	return list
}

func (f *findings) err(p *Plan) error {
	if list := f.listFlaws(p); list != "" {
		return fmt.Errorf("%w in %s:%s", ErrBadTimes, p.job.time.quoted, list)
	}
	return nil
}

// A sample counts rows and names the first few.
type sample struct {
	rows     int64
	examples []string
}

func (s *sample) add(j *Job, b *batch, row int) {
	if s.rows++; s.rows <= maxExamples {
		s.examples = append(s.examples, j.describeKey(b.key(row)))
	}
}

func (s sample) String() string {
	list := strings.Join(s.examples, ", ")
	if s.rows > maxExamples {
		list += ", ..."
	}
	return fmt.Sprintf("%s (%s)", Rows(s.rows), list)
}

// Rows writes a number of rows.
func Rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", count)
}
