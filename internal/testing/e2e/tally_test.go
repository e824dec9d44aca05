package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/snowflake"
)

// snowflakes names the ID space of snowflake IDs. Every other space is a segment key.
const snowflakes = "snowflake"

// A tally keeps every ID received, as runs of consecutive IDs. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	runs   map[string][]idRun // by ID space
	latest map[issuer]firn.ID
	total  int64
}

// An issuer is one process in one ID space.
type issuer struct {
	pid   int
	space string
}

type idRun struct {
	first, last firn.ID
	pid         int
}

func newTally() *tally {
	return &tally{runs: map[string][]idRun{}, latest: map[issuer]firn.ID{}}
}

// add takes one reply. An issuer's replies have to come in the order of its requests.
func (t *tally) add(from issuer, ids []firn.ID) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	runs, latest := t.runs[from.space], t.latest[from]
	for i, id := range ids {
		switch {
		case id <= latest:
			return fmt.Errorf("process %d gave %s ID %d after %d", from.pid, from.space, id, latest)
		case i > 0 && id == latest+1:
			runs[len(runs)-1].last = id
		default:
			runs = append(runs, idRun{id, id, from.pid})
		}
		latest = id
	}
	t.runs[from.space], t.latest[from] = runs, latest
	t.total += int64(len(ids))
	return nil
}

func (t *tally) count() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

func (t *tally) sorted(space string) []idRun {
	slices.SortFunc(t.runs[space], func(a, b idRun) int { return cmp.Compare(a.first, b.first) })
	return t.runs[space]
}

// findRepeat returns an error that names an ID received twice, if there is one.
func (t *tally) findRepeat() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for space := range t.runs {
		runs := t.sorted(space)
		for i := 1; i < len(runs); i++ {
			if a, b := runs[i-1], runs[i]; b.first <= a.last {
				return fmt.Errorf("processes %d and %d both gave %s ID %d", a.pid, b.pid, space, b.first)
			}
		}
	}
	return nil
}

// repeats counts, by ID space, how often an ID was received that had been received before.
func (t *tally) repeats() map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := map[string]int64{}
	for space := range t.runs {
		var highest firn.ID
		for _, run := range t.sorted(space) {
			if run.first <= highest {
				counts[space] += int64(min(run.last, highest)-run.first) + 1
			}
			highest = max(highest, run.last)
		}
	}
	return counts
}

// last returns the latest ID from an issuer, or 0.
func (t *tally) last(from issuer) firn.ID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest[from]
}

// turns counts how often each process, in the order of the snowflake IDs, began
// to use a worker. Two that shared a worker would alternate all the time, even
// if by luck they never met in one tick.
func (t *tally) turns() map[int]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	turns, user := map[int]int{}, map[int64]int{}
	for _, run := range t.sorted(snowflakes) {
		if worker := workerOf(run.first); user[worker] != run.pid {
			user[worker] = run.pid
			turns[run.pid]++
		}
	}
	return turns
}

func workerOf(id firn.ID) int64 { return snowflake.DefaultLayout().Decode(uint64(id)).Worker }

func TestTallyFindsWhatItLooksFor(t *testing.T) {
	const tick = 1 << 22
	tally := newTally()
	add := func(pid int, space string, ids ...firn.ID) {
		t.Helper()
		if err := tally.add(issuer{pid, space}, ids); err != nil {
			t.Fatal(err)
		}
	}
	add(1, "order", 1, 2, 3, 7, 8, 9)
	add(2, "order", 4, 5, 6)
	add(2, "invoice", 1, 2)
	add(1, snowflakes, tick, 3*tick, 4*tick)
	add(2, snowflakes, 2*tick)
	if err := tally.findRepeat(); err != nil || tally.count() != 15 {
		t.Fatalf("got %d IDs and %v, want 15 and no repeat", tally.count(), err)
	}
	if got := tally.turns(); !maps.Equal(got, map[int]int{1: 2, 2: 1}) {
		t.Errorf("got the turns %v, want two of process 1 around one of process 2", got)
	}
	if tally.add(issuer{2, "order"}, []firn.ID{6}) == nil || tally.add(issuer{2, "order"}, []firn.ID{20, 19}) == nil {
		t.Error("IDs that do not rise were accepted")
	}
	add(3, "order", 9, 10)
	if err := tally.findRepeat(); err == nil || !strings.HasSuffix(err.Error(), "order ID 9") {
		t.Errorf("got %v, want the repeat of 9", err)
	}
	add(4, "order", 2, 3, 4, 9, 11)
	if got := tally.repeats(); !maps.Equal(got, map[string]int64{"order": 5}) {
		t.Errorf("got the repeats %v, want 2, 3, 4 and twice 9", got)
	}
}
