package runbuffer

import (
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
)

// A stock is the IDs that are held, oldest first.
type stock struct {
	runs  []heldRun
	count int   // of the IDs in runs
	used  int64 // how many IDs have been taken
}

type heldRun struct {
	batch.Run
	sent time.Duration // its request
}

func (s *stock) add(runs []batch.Run, sent time.Duration) (count int) {
	for _, run := range runs {
		s.runs = append(s.runs, heldRun{run, sent})
		count += run.Count
	}
	s.count += count
	return count
}

// take moves the oldest n IDs to dst. There have to be that many.
func (s *stock) take(dst []batch.Run, n int) []batch.Run {
	for n > 0 {
		part := s.runs[0].Run
		part.Count = min(part.Count, n)
		s.use(part.Count)
		dst, n = append(dst, part), n-part.Count
	}
	return dst
}

// use removes n IDs from the start of the first run.
func (s *stock) use(n int) {
	s.count, s.used = s.count-n, s.used+int64(n)
	run := &s.runs[0]
	if run.Count -= n; run.Count == 0 {
		s.runs = s.runs[1:]
	} else {
		run.First += firn.ID(int64(n) * run.Stride)
	}
}

// dropSentBy drops the IDs whose request was sent at that time or before.
func (s *stock) dropSentBy(at time.Duration) {
	for len(s.runs) > 0 && s.runs[0].sent <= at {
		s.runs, s.count = s.runs[1:], s.count-s.runs[0].Count
	}
}
