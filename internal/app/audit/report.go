package audit

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/firn/firn/snowflake"
)

// A Tally counts some IDs.
type Tally struct {
	IDs         int64 // with every copy
	Distinct    int64
	Repeated    int64     // how many of the distinct ones occur more than once
	First, Last time.Time // of the lowest and the highest
}

func (t *Tally) add(at time.Time, count int64) {
	if t.IDs == 0 {
		t.First = at
	}
	t.Last = at
	t.IDs += count
	t.Distinct++
	if count > 1 {
		t.Repeated++
	}
}

// A Worker is the tally of one worker number.
type Worker struct {
	Number int64
	Tally
}

// A Repeat is an ID that occurs more than once.
type Repeat struct {
	ID    uint64
	Count int64
	snowflake.Parts
}

// A Report is what a Set holds, read in one layout.
type Report struct {
	Tally
	Workers []Worker // by number

	set    *Set
	layout snowflake.Layout
}

// Report tallies the IDs. The layout decides workers and times, never what counts as a repeat.
func (s *Set) Report(layout snowflake.Layout) Report {
	report := Report{set: s, layout: layout}
	workers := map[int64]*Worker{}
	for id, count := range s.counts() {
		parts := layout.Decode(id)
		worker := workers[parts.Worker]
		if worker == nil {
			worker = &Worker{Number: parts.Worker}
			workers[parts.Worker] = worker
		}
		worker.add(parts.Time, count)
		report.add(parts.Time, count)
	}
	for _, worker := range workers {
		report.Workers = append(report.Workers, *worker)
	}
	slices.SortFunc(report.Workers, func(a, b Worker) int { return cmp.Compare(a.Number, b.Number) })
	return report
}

// Repeats yields the repeats in rising order. They are found afresh and not
// kept, since every ID may be one.
func (r Report) Repeats() iter.Seq[Repeat] {
	return func(yield func(Repeat) bool) {
		if r.Repeated == 0 {
			return
		}
		for id, count := range r.set.counts() {
			if count > 1 && !yield(Repeat{id, count, r.layout.Decode(id)}) {
				return
			}
		}
	}
}
