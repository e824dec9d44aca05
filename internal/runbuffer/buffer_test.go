package runbuffer_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/runbuffer"
	"github.com/firn/firn/internal/testing/seeded"
)

const (
	ms      = time.Millisecond
	timeout = 15 * time.Second

	// An ID is the number of its request, shifted by this, plus a count.
	requestShift = 32
)

var errDown = errors.New("the server is down")

// A server answers on fake time. Change its fields only while the bubble is idle, or under mu.
type server struct {
	mu               sync.Mutex
	delay            time.Duration
	most, runLength  int
	down             bool
	counts           []int
	sent             []time.Time
	inFlight, atOnce int
}

func (s *server) fetch(ctx context.Context, count int) (runs []batch.Run, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts, s.sent = append(s.counts, count), append(s.sent, time.Now())
	s.inFlight++
	s.atOnce = max(s.atOnce, s.inFlight)
	next, answered := firn.ID(len(s.sent))<<requestShift, time.After(min(s.delay, timeout))
	s.mu.Unlock()
	select {
	case <-answered:
	case <-ctx.Done(): // the reply may still have made it
	}
	s.mu.Lock()
	if s.inFlight--; s.down {
		return nil, errDown
	}
	for left := min(count, s.most); left > 0; left -= s.runLength {
		runs = append(runs, batch.Run{First: next, Count: min(left, s.runLength), Stride: 2})
		next += firn.ID(2*s.runLength + 1)
	}
	return runs, nil
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func (s *server) sentAt(id firn.ID) (at time.Time) {
	s.change(func() { at = s.sent[id>>requestShift-1] })
	return at
}

func (s *server) asked() (counts []int) {
	synctest.Wait()
	s.change(func() { counts = slices.Clone(s.counts) })
	return counts
}

func newBuffer(maxAge time.Duration) (*runbuffer.Buffer, *server) {
	s := &server{delay: ms, most: firn.MaxBatch, runLength: 4096}
	return runbuffer.New(runbuffer.Settings{Fetch: s.fetch, MaxAge: maxAge, Timeout: timeout, Logger: slog.New(slog.DiscardHandler)}), s
}

type scene struct {
	*testing.T
	*runbuffer.Buffer
	*server
}

func onFakeTime(t *testing.T, maxAge time.Duration, play func(scene)) {
	synctest.Test(t, func(t *testing.T) {
		b, s := newBuffer(maxAge)
		defer b.Close()
		play(scene{t, b, s})
	})
}

func (s scene) next() firn.ID {
	s.Helper()
	id, err := s.NextID(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return id
}

// start begins a call for n IDs, and lets it run until it waits.
func (s scene) start(ctx context.Context, n int) (result func() ([]firn.ID, error)) {
	var (
		ids  []firn.ID
		err  error
		call sync.WaitGroup
	)
	call.Go(func() { ids, err = s.AppendIDs(ctx, nil, n) })
	synctest.Wait()
	return func() ([]firn.ID, error) {
		call.Wait()
		return ids, err
	}
}

func (s scene) wantAsked(want ...int) {
	s.Helper()
	if got := s.asked(); !slices.Equal(got, want) {
		s.Errorf("the requests were for %v IDs, want %v", got, want)
	}
}

func TestOnlyCallsStartRequests(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		time.Sleep(time.Hour)
		s.wantAsked()
		for range 31 {
			s.next()
		}
		s.wantAsked(64)
		s.next() // half is used
		time.Sleep(time.Hour)
		s.wantAsked(64, 128)

		s.next()
		time.Sleep(498 * ms)
		s.next()
		s.wantAsked(64, 128, 16)
		time.Sleep(ms) // half of the life is over
		s.next()
		s.wantAsked(64, 128, 16, 16)
	})
}

func TestASteadyCallerWaitsOnceAndWastesInProportion(t *testing.T) {
	for _, perSecond := range []int{2, 50, 1000, 20_000} {
		onFakeTime(t, time.Second, func(s scene) {
			s.delay = 5 * ms
			const seconds = 10
			var warm runbuffer.Stats
			for i := range (1 + seconds) * perSecond {
				if i == perSecond {
					warm = s.Stats()
				}
				if age := time.Since(s.sentAt(s.next())); age > 600*ms {
					t.Fatalf("at %d a second an ID was %v old", perSecond, age)
				}
				time.Sleep(time.Second / time.Duration(perSecond))
			}
			got := s.Stats()
			if got.Waits > warm.Waits || perSecond <= 1000 && got.Waits > 1 ||
				got.Requests-warm.Requests > 3*seconds || got.Fetched-warm.Fetched > 3*seconds*max(perSecond, 16) {
				t.Errorf("at %d a second: %+v after one second, and then %+v", perSecond, warm, got)
			}
		})
	}
}

func TestAtAgeZeroWaitersShareALaterRequest(t *testing.T) {
	onFakeTime(t, 0, func(s scene) {
		first, second, third := s.start(s.Context(), 1), s.start(s.Context(), 2), s.start(s.Context(), 3)
		a, _ := first()
		b, _ := second()
		c, _ := third()
		s.wantAsked(1, 5)
		if all := slices.Concat(a, b, c); len(all) != 6 || !slices.IsSorted(all) || b[0]>>requestShift != 2 {
			t.Errorf("got %d", all)
		}
	})
}

func TestALateReplyServesOnlyThoseWhoWaitedForIt(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		s.delay = 2 * time.Second
		early := s.start(s.Context(), 1)
		time.Sleep(1500 * ms)
		late := s.next()
		if ids, _ := early(); ids[0]>>requestShift != 1 || late>>requestShift != 2 {
			t.Errorf("got %x and %x", ids, late)
		}
	})
}

func TestAnOutageIsOutlastedForTheMaxAge(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		began := time.Now()
		s.next()
		s.change(func() { s.down = true })
		if _, err := s.AppendIDs(s.Context(), nil, 1000); !errors.Is(err, errDown) {
			t.Errorf("a call for more than is held gave %v", err)
		}
		for ; time.Since(began) < time.Second; time.Sleep(20 * ms) {
			s.next()
		}
		if retries := len(s.asked()) - 2; retries < 3 || retries > 5 {
			t.Errorf("%d retries in half a second", retries)
		}
		if _, err := s.NextID(s.Context()); !errors.Is(err, errDown) {
			t.Errorf("past the age: %v", err)
		}
		s.change(func() { s.down = false })
		s.next()
	})
}

func TestALargeCallOutlastsTheTimeoutAndHoldsUpNobody(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		s.delay, s.most = time.Second/2, 100
		large := s.start(s.Context(), 10_000)
		time.Sleep(time.Second)
		began := time.Now()
		if s.next(); time.Since(began) > 3*s.delay {
			t.Errorf("one ID took %v", time.Since(began))
		}
		if ids, err := large(); len(ids) != 10_000 || !slices.IsSorted(ids) {
			t.Errorf("got %d IDs, %v", len(ids), err)
		}
	})
}

func TestEveryWaitEnds(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		s.delay, s.down = time.Hour, true
		ctx, cancel := context.WithCancel(s.Context())
		first, cancelled := s.start(s.Context(), 1), s.start(ctx, 1)
		cancel()
		if _, err := cancelled(); !errors.Is(err, firn.ErrUnavailable) || !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gave %v", err)
		}
		time.Sleep(time.Second)
		began := time.Now()
		if _, err := s.NextID(s.Context()); !errors.Is(err, firn.ErrUnavailable) || time.Since(began) != timeout {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
		if _, err := first(); !errors.Is(err, errDown) {
			t.Errorf("the call that started the request gave %v", err)
		}
		waiting := s.start(s.Context(), 1)
		s.Close()
		_, woken := waiting()
		if _, later := s.NextID(s.Context()); !errors.Is(woken, firn.ErrClosed) || !errors.Is(later, firn.ErrClosed) {
			t.Errorf("after Close: %v and %v", woken, later)
		}
	})
}

func TestDropForgetsWhatIsHeldPromisedOrOnItsWay(t *testing.T) {
	onFakeTime(t, time.Hour, func(s scene) {
		s.most = 64
		for range 32 {
			s.next()
		}
		s.wantAsked(64, 128)
		s.Drop()
		if id := s.next(); id>>requestShift != 3 {
			t.Errorf("got %x", id)
		}
		large := s.start(s.Context(), 1000)
		time.Sleep(3 * ms)
		before := len(s.asked())
		s.Drop()
		if ids, err := large(); len(ids) != 1000 || int(ids[0]>>requestShift) <= before {
			t.Errorf("after %d requests were dropped, got %d IDs from %x, %v", before, len(ids), ids[0], err)
		}
	})
}

func TestAnyCallersGetFreshRisingIDsOnce(t *testing.T) {
	type step struct {
		Pause time.Duration
		Count int // 0 is NextID
		Calls int
		Fault int
	}
	durations := rapid.SampledFrom([]time.Duration{0, 0, ms, 30 * ms, 499 * ms, time.Second, 3 * time.Second})
	steps := rapid.Custom(func(t *rapid.T) step {
		return step{durations.Draw(t, ""), rapid.SampledFrom([]int{0, 0, 1, 7, 300}).Draw(t, ""), rapid.IntRange(1, 40).Draw(t, ""), rapid.IntRange(0, 9).Draw(t, "")}
	})
	seeded.Check(t, func(r *rapid.T) {
		maxAge, delay := durations.Draw(r, "age"), durations.Draw(r, "delay")
		most, runLength := rapid.IntRange(50, 2000).Draw(r, "most"), rapid.IntRange(1, 100).Draw(r, "run")
		callers := rapid.SliceOfN(rapid.SliceOfN(steps, 1, 8), 1, 5).Draw(r, "callers")
		onFakeTime(t, maxAge, func(s scene) {
			s.delay, s.most, s.runLength = delay, most, runLength
			taken := make([][]firn.ID, len(callers))
			var running sync.WaitGroup
			for i, steps := range callers {
				running.Go(func() {
					for _, step := range steps {
						time.Sleep(step.Pause)
						if s.change(func() { s.down = step.Fault == 9 }); step.Fault == 8 {
							s.Drop()
						}
						for range step.Calls {
							taken[i] = append(taken[i], s.takeFresh(step.Count, maxAge)...)
						}
					}
				})
			}
			running.Wait()
			s.wantRisingAndDistinct(taken)
			if s.asked(); s.atOnce > 1 {
				s.Errorf("%d requests were in flight", s.atOnce)
			}
		})
	})
}

func TestACrowdGetsEachIDOnce(t *testing.T) {
	onFakeTime(t, time.Second, func(s scene) {
		s.delay, s.runLength = 0, 50 // so that replies arrive and windows change while callers run
		taken := make([][]firn.ID, 8)
		var running sync.WaitGroup
		for i := range taken {
			running.Go(func() {
				for call := range 10_000 {
					taken[i] = append(taken[i], s.takeFresh(call%3, time.Second)...)
				}
			})
		}
		running.Wait()
		s.wantRisingAndDistinct(taken)
	})
}

func (s scene) wantRisingAndDistinct(taken [][]firn.ID) {
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	if len(all) != len(slices.Compact(all)) || slices.ContainsFunc(taken, func(ids []firn.ID) bool { return !slices.IsSorted(ids) }) {
		s.Error("IDs repeat or fall")
	}
}

// takeFresh checks each ID against the reply that it is of. A count of 0 stands for NextID.
func (s scene) takeFresh(count int, maxAge time.Duration) (ids []firn.ID) {
	began, ids := time.Now(), make([]firn.ID, 1)
	var err error
	if count == 0 {
		ids[0], err = s.NextID(s.Context())
	} else {
		ids, err = s.AppendIDs(s.Context(), nil, count)
	}
	if errors.Is(err, errDown) || errors.Is(err, firn.ErrUnavailable) {
		return nil
	}
	for _, id := range ids {
		offset := int(id&(1<<requestShift-1)) % (2*s.runLength + 1)
		if age := began.Sub(s.sentAt(id)); age > 0 && age >= maxAge || offset%2 != 0 || offset == 2*s.runLength {
			s.Errorf("ID %x is in no run, or was %v old", id, age)
		}
	}
	if len(ids) != max(count, 1) {
		s.Errorf("a call for %d got %d IDs, %v", count, len(ids), err)
	}
	return ids
}

func TestIDsFromMemoryAreNotAllocated(t *testing.T) {
	for _, runLength := range []int{1, 4096} {
		b, s := newBuffer(time.Hour)
		defer b.Close()
		s.delay, s.runLength = 0, runLength
		ids, _ := b.AppendIDs(t.Context(), nil, 20_000)
		if n := testing.AllocsPerRun(10_000, func() {
			ids[0], _ = b.NextID(t.Context())
			_, _ = b.AppendIDs(t.Context(), ids[:1], 3)
		}); n != 0 {
			t.Errorf("with runs of %d: %v allocations", runLength, n)
		}
	}
}
