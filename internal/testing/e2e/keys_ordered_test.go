//go:build unix

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

// An answeredCall is one line of a history.
type answeredCall struct {
	began, returned time.Time
	ids             []firn.ID
}

// findDisorder returns an error if a call that began after another had returned did not get higher IDs.
func findDisorder(history []answeredCall) error {
	byStart := slices.SortedFunc(slices.Values(history), func(a, b answeredCall) int { return a.began.Compare(b.began) })
	byEnd := slices.SortedFunc(slices.Values(history), func(a, b answeredCall) int { return a.returned.Compare(b.returned) })
	var highest firn.ID
	for _, call := range byStart {
		for ; byEnd[0].returned.Before(call.began); byEnd = byEnd[1:] {
			highest = max(highest, slices.Max(byEnd[0].ids))
		}
		if slices.Min(call.ids) <= highest {
			return fmt.Errorf("a call got %v, although %d had been returned before it began", call.ids, highest)
		}
	}
	return nil
}

func TestDisorderIsFound(t *testing.T) {
	call := func(began, returned int64, id firn.ID) answeredCall {
		return answeredCall{time.Unix(began, 0), time.Unix(returned, 0), []firn.ID{id}}
	}
	if err := findDisorder([]answeredCall{call(0, 3, 2), call(1, 2, 1), call(2, 9, 3), call(4, 5, 4)}); err != nil {
		t.Error(err)
	}
	if findDisorder([]answeredCall{call(0, 9, 1), call(1, 2, 6), call(3, 4, 2)}) == nil {
		t.Error("6 before 2 passed")
	}
}

// A till is callers who take invoices from three servers, and record what they get.
type till struct {
	t       *testing.T
	servers [3]atomic.Pointer[server]
	served  [3]atomic.Int64

	mu      sync.Mutex
	history []answeredCall
	failed  int
}

// during keeps four callers busy on each server while do runs.
func (c *till) during(do func()) {
	ctx, stop := context.WithCancel(c.t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for i := range 4 * len(c.servers) {
		callers.Go(func() {
			for ctx.Err() == nil {
				c.call(i%len(c.servers), 1+i%2)
			}
		})
	}
	do()
}

func (c *till) call(server, count int) {
	began := time.Now()
	ids, err := c.servers[server].Load().TryIDs(fmt.Sprint("/v1/segment/invoice?count=", count))
	call := answeredCall{began, time.Now(), ids}
	if err != nil {
		defer time.Sleep(10 * time.Millisecond)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.failed++
		return
	}
	c.history = append(c.history, call)
	c.served[server].Add(1)
}

// awaitService waits until each of these servers has answered more calls.
func (c *till) awaitService(servers ...int) {
	c.t.Helper()
	calls := int64(20)
	if longForm {
		calls = 500
	}
	for _, i := range servers {
		before := c.served[i].Load()
		patiently(c.t, fmt.Sprintf("server %d answers", i), func() bool { return c.served[i].Load() >= before+calls })
	}
}

// missing checks the history, and returns how many IDs below its highest it lacks.
func (c *till) missing() int {
	c.t.Helper()
	var ids []firn.ID
	for _, call := range c.history {
		ids = append(ids, call.ids...)
	}
	requireDistinct(c.t, ids)
	if err := findDisorder(c.history); err != nil {
		c.t.Fatal(err)
	}
	return int(slices.Max(ids)) - len(ids)
}

func TestOrderedKeyOnThreeServers(t *testing.T) {
	t.Parallel()
	kinds := []testserver.Kind{testserver.Postgres}
	if longForm {
		kinds = testserver.Kinds()
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			st := startFaultyStore(t, kind)
			m := newMachine(t, "FIRN_STORE="+st.url)
			addKey(t, allocatorOn(t, openStore(t, st.url)), "invoice", segment.Spec{Ordered: true})
			c := openTill(m)

			c.during(func() { c.awaitService(0, 1, 2) })
			// A write that times out on a busy machine is repeated, and logged.
			troubled := slices.ContainsFunc([]int{0, 1, 2}, func(i int) bool { return strings.Contains(c.servers[i].Load().Log(), "cannot reserve") })
			if gaps := c.missing(); gaps != 0 && c.failed == 0 && !troubled {
				t.Errorf("%d IDs are missing, although nothing failed", gaps)
			}

			c.during(func() {
				c.servers[0].Load().Kill()
				c.awaitService(1, 2)
				c.servers[0].Store(m.Serve("--only", "segment"))

				frozen := c.servers[1].Load().Process
				err := frozen.Signal(syscall.SIGSTOP)
				if kind != testserver.SQLite { // a frozen process can hold the file's lock
					c.awaitService(0, 2)
				}
				if err := cmp.Or(err, frozen.Signal(syscall.SIGCONT)); err != nil {
					t.Fatal(err)
				}
				c.awaitService(1)

				heal := st.cutOff((*testserver.Proxy).Cut)
				time.Sleep(200 * time.Millisecond)
				heal()
				c.awaitService(0, 1, 2)

				st.kill()
				st.restart()
				c.awaitService(0, 1, 2)
			})
			t.Logf("%d calls in order, %d failed calls, %d IDs missing", len(c.history), c.failed, c.missing())
		})
	}
}

func TestOrderedKeyThroughAMirrorThatLosesWrites(t *testing.T) {
	t.Parallel()
	wiped := flushAll(withoutPersistence...)(t)
	m := newMachine(t, "FIRN_STORE="+wiped.newStore(), "FIRN_MIRROR="+testserver.Shared(t, testserver.Postgres).URL(t))
	m.Must("keys", "create", "invoice", "--ordered")
	m.Must("store", "sync")
	c := openTill(m)
	c.during(func() {
		wiped.begin()
		c.awaitService(0, 1, 2)
		wiped.strike()
		c.awaitService(0, 1, 2)
	})
	if c.failed != 0 {
		t.Errorf("%d calls failed", c.failed)
	}
	t.Logf("%d calls in order, %d IDs missing", len(c.history), c.missing())
}

func openTill(m *machine) *till {
	c := &till{t: m.t.(*testing.T)}
	for i := range c.servers {
		c.servers[i].Store(m.Serve("--only", "segment"))
	}
	return c
}
