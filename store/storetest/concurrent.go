package storetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// together runs work(0) to work(n-1) at once, and ends the test if one failed it.
func (s subject) together(n int, work func(i int)) {
	start := make(chan struct{})
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			<-start
			work(i)
		})
	}
	close(start)
	running.Wait()
	if s.Failed() {
		s.FailNow()
	}
}

func oneWinner(s subject) {
	const writers = 16
	for key := range 4 {
		current := store.Record{Name: strconv.Itoa(key)}
		for range 4 { // the first round creates
			winners := make(chan store.Record, writers)
			s.together(writers, func(i int) {
				rec := current
				rec.Mark, rec.Attrs = int64(i), map[string]string{"writer": strconv.Itoa(i)}
				var err error
				if rec.Version, err = s.store.Put(s.Context(), rec); err == nil {
					winners <- rec
				} else if !errors.Is(err, store.ErrConflict) {
					s.Errorf("Put: %v", err)
				}
			})
			if len(winners) != 1 {
				s.Fatalf("%d writers won at version %d, want exactly one", len(winners), current.Version)
			}
			current = s.wantStored(<-winners)
		}
	}
}

// disjointRanges uses the store as Firn does: read a mark, move it, own what lies between.
func disjointRanges(s subject) {
	const writers, each = 6, 15
	s.put(store.Record{Name: "counter"})
	var (
		granted sync.Map
		burned  atomic.Int64 // by writes that a mirror says only one of its stores took
	)
	s.together(writers, func(int) {
		for won := 0; won < each; {
			rec, err := s.store.Get(s.Context(), "counter")
			if err == nil {
				rec.Mark++
				_, err = s.store.Put(s.Context(), rec)
			}
			if errors.Is(err, stored.ErrHalfWritten) {
				burned.Add(1)
			}
			if errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrNotFound) {
				continue
			}
			if err != nil {
				s.Errorf("move the mark: %v", err)
				return
			}
			if _, again := granted.LoadOrStore(rec.Mark, true); again {
				s.Errorf("mark %d was granted twice", rec.Mark)
			}
			won++
		}
	})
	for mark := range granted.Range {
		if mark.(int64) > writers*each+burned.Load() {
			s.Fatalf("mark %d was granted after a gap", mark)
		}
	}
}

func manyRecords(s subject) {
	const writers = 32
	count, err := strconv.Atoi(cmp.Or(os.Getenv("FIRNTEST_RECORDS"), "1000"))
	if err != nil || count < 200 || count > 100_000 {
		s.Fatal("FIRNTEST_RECORDS must be 200 to 100000")
	}
	records := make([]store.Record, count)
	before := s.put(store.Record{Name: "ns/key"})
	after := s.put(store.Record{Name: "ns/worker/1"})
	s.together(writers, func(first int) {
		for i := first; i < len(records) && !s.Failed(); i += writers {
			records[i] = s.createPatiently(store.Record{
				Name: fmt.Sprintf("ns/key/%05d", i), Mark: int64(i), Attrs: map[string]string{"step": "1000"},
			})
		}
	})
	s.wantListed("ns/key/", records)
	s.wantListed("ns/key/001", records[100:200])
	s.wantListed("ns/worker/", []store.Record{after})
	s.wantListed("", slices.Concat([]store.Record{before}, records, []store.Record{after}))
	if _, ok := s.store.(store.Pager); ok {
		s.pagesOfMany(records, []store.Record{before, after})
	}
}

// createPatiently writes again after a timeout, which the contract allows of a
// store under load.
func (s subject) createPatiently(rec store.Record) store.Record {
	version, err := s.store.Put(s.Context(), rec)
	for tries := 0; errors.Is(err, context.DeadlineExceeded) && tries < 5; tries++ {
		if version, err = s.store.Put(s.Context(), rec); errors.Is(err, store.ErrConflict) {
			var written store.Record
			if written, err = s.store.Get(s.Context(), rec.Name); err == nil {
				rec.Version = written.Version // only one store of a mirror may have it, until it is written again
				version, err = s.store.Put(s.Context(), rec)
			}
		}
	}
	if err != nil {
		s.Errorf("Put(%q): %v", rec.Name, err)
	}
	rec.Version = version
	return rec
}
