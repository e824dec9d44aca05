package sim

import (
	"cmp"
	"container/heap"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"
)

// A world is one run: its fake time, its only source of chance and its scheduler.
// All but post and now is for the scheduler's goroutine.
type world struct {
	rand      *rand.Rand
	began     time.Time
	alarm     *time.Timer
	agenda    agenda
	scheduled int
	processes []*process

	tally     tally
	digest    uint64    // of all that was noted, in order
	narration io.Writer // may be nil
	failure   string    // the first check that failed

	mu    sync.Mutex
	inbox []message
	mail  chan struct{}
}

// A tally counts what happened, by name.
type tally map[string]int64

// A message is work that another goroutine hands to the scheduler. Goroutines
// that run at the same instant post in any order, so messages are sorted.
type message struct {
	from  *process
	label string
	order int64
	do    func()
}

func newWorld(seed uint64, counts tally, narration io.Writer) *world {
	return &world{
		rand: rand.New(rand.NewPCG(seed, 0)), began: time.Now(), alarm: time.NewTimer(0),
		tally: counts, narration: narration, mail: make(chan struct{}, 1),
	}
}

func (w *world) now() time.Duration { return time.Since(w.began) }

func (w *world) after(d time.Duration, do func()) {
	w.scheduled++
	heap.Push(&w.agenda, &event{w.now() + d, w.scheduled, do})
}

// repeat calls do at random gaps, for as long as it returns true.
func (w *world) repeat(meanGap time.Duration, do func() bool) {
	w.after(w.between(0, 2*meanGap), func() {
		if do() {
			w.repeat(meanGap, do)
		}
	})
}

func (w *world) post(m message) {
	w.mu.Lock()
	w.inbox = append(w.inbox, m)
	w.mu.Unlock()
	select {
	case w.mail <- struct{}{}:
	default:
	}
}

// runFor lets d pass, one event at a time. It stops early if a check fails.
func (w *world) runFor(d time.Duration) {
	over := false
	w.after(d, func() { over = true })
	for w.settle(); !over && w.failure == ""; w.settle() {
		if wait := w.agenda[0].at - w.now(); wait > 0 {
			// Deadlines in the code under test can fall due first, and lead to mail.
			w.alarm.Reset(wait)
			select {
			case <-w.alarm.C:
			case <-w.mail:
			}
		} else {
			heap.Pop(&w.agenda).(*event).do()
		}
	}
}

// await runs until missing returns "", and fails the run if that takes longer than limit.
func (w *world) await(limit time.Duration, missing func() string) {
	for deadline := w.now() + limit; w.failure == ""; w.runFor(w.between(time.Second/2, time.Second)) {
		what := missing()
		if what == "" {
			return
		}
		if w.now() > deadline {
			w.fail("after %s, %s", limit, what)
		}
	}
}

// settle waits until every other goroutine is blocked and the inbox is empty.
func (w *world) settle() {
	for {
		synctest.Wait()
		w.mu.Lock()
		batch := w.inbox
		w.inbox = nil
		w.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		select {
		case <-w.mail:
		default:
		}
		slices.SortStableFunc(batch, func(a, b message) int {
			return cmp.Or(a.from.id-b.from.id, strings.Compare(a.label, b.label), cmp.Compare(a.order, b.order))
		})
		for _, m := range batch {
			if !m.from.dead {
				m.do()
				synctest.Wait()
			}
		}
	}
}

// end stops every process. A goroutine that outlasts this makes synctest panic.
func (w *world) end() {
	for _, p := range w.processes {
		p.kill()
	}
	time.Sleep(time.Minute)
}

// note counts an event of a process, or of none, and adds it to the run's story.
func (w *world) note(p *process, what string, numbers ...int64) {
	w.tally[what]++
	id := 0
	if p != nil {
		id = p.id
	}
	mix := func(n int64) { w.digest = (w.digest ^ uint64(n)) * 0x100000001b3 }
	mix(int64(w.now()))
	mix(int64(id))
	for i := range len(what) {
		mix(int64(what[i]))
	}
	for _, n := range numbers {
		mix(n)
	}
	if w.narration != nil {
		_, _ = fmt.Fprintf(w.narration, "%11.6fs p%-3d %s %d\n", w.now().Seconds(), id, what, slices.Clone(numbers))
	}
}

func (w *world) fail(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf("at %s: %s", w.now(), fmt.Sprintf(format, args...))
	}
}

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

// between is exact to the nanosecond, which keeps unrelated timers from falling due together.
func (w *world) between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(w.rand.Int64N(int64(hi-lo)+1))
}

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

type event struct {
	at    time.Duration
	order int
	do    func()
}

// An agenda is a heap of events, earliest first.
type agenda []*event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)   { *a = append(*a, e.(*event)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
