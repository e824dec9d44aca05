//go:build unix

package e2e

import (
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

const orderedInvoice = `{"key": "invoice", "ordered": true}`

// restart starts a server where an earlier one listened.
func restart(m *machine, earlier *server) *server {
	return m.Serve("--http", earlier.Addr(), "--grpc", earlier.GRPC)
}

// serveRestartably takes ports that nothing else gets while the server is away.
func serveRestartably(m *machine) *server {
	return m.Serve("--http", testserver.FreeAddr(), "--grpc", testserver.FreeAddr())
}

// freezeServer stops a server as a paused machine does, while it does not hold its SQLite store's lock.
func freezeServer(t *testing.T, s *server, db *sql.DB) (thaw func()) {
	t.Helper()
	lock, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Rollback() }()
	return freezeProcess(t, s.Process.Pid)
}

func freezeProcess(t *testing.T, pid int) (thaw func()) {
	t.Helper()
	var status syscall.WaitStatus
	err := syscall.Kill(pid, syscall.SIGSTOP)
	if err == nil {
		_, err = syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func() { _ = syscall.Kill(pid, syscall.SIGCONT) } // if it has ended, the next step fails
}

// A takings keeps what clients have taken of each key. It is safe for concurrent use.
type takings struct {
	mu  sync.Mutex
	ids map[string][]firn.ID
}

// takeOfEach drops what the client holds, so that it needs a server, and takes IDs of each kind.
func (k *takings) takeOfEach(c clientDriver, round int) error {
	orders := []order{{Op: "drop"}}
	for key, calls := range map[string]int{"": 500, "order": 500, "invoice": 2} {
		orders = append(orders, order{Op: "take", Key: key, Calls: calls, Threads: 2, Async: round%2 == 1})
	}
	for _, o := range orders {
		result := c.carryOut(o)
		if result.Error != "" {
			return fmt.Errorf("%s: %s: %s", o, result.Error, result.Message)
		}
		k.mu.Lock()
		k.ids[o.Key] = append(k.ids[o.Key], slices.Concat(result.IDs...)...)
		k.mu.Unlock()
	}
	return nil
}

// underLoad runs each fault while the clients take IDs, and lets all finish two more rounds after it.
// No call may fail, and no ID repeat.
func underLoad(t *testing.T, clients []clientDriver, faults ...func()) {
	t.Helper()
	taken := &takings{ids: map[string][]firn.ID{}}
	rounds := make([]atomic.Int64, len(clients))
	var (
		running sync.WaitGroup
		stop    atomic.Bool
	)
	finish := func() {
		stop.Store(true)
		running.Wait()
	}
	defer finish()
	for i, c := range clients {
		running.Go(func() {
			for round := 0; !stop.Load(); round++ {
				if err := taken.takeOfEach(c, round); err != nil {
					t.Error(err)
					stop.Store(true)
				}
				rounds[i].Add(1)
			}
		})
	}
	for _, fault := range append([]func(){func() {}}, faults...) {
		fault()
		for i := range rounds {
			goal := rounds[i].Load() + 2
			eventually(t, "a client has taken more IDs", func() bool { return rounds[i].Load() >= goal || stop.Load() })
		}
	}
	finish()
	for _, ids := range taken.ids {
		requireDistinct(t, ids)
	}
	t.Logf("%d snowflake IDs, %d of a plain key and %d of an ordered one", len(taken.ids[""]), len(taken.ids["order"]), len(taken.ids["invoice"]))
}

func serverIsKilled(s stage) {
	s.define(orderedInvoice)
	second, third := serveRestartably(s.m), s.m.Serve()
	nobody := endpoint{"http://" + testserver.FreeAddr(), testserver.FreeAddr()}
	s.connect(order{}, nobody, s.server.endpoint(), second.endpoint(), third.endpoint())
	underLoad(s.t, []clientDriver{s.clientDriver}, s.server.Kill, second.Kill)
}

func serverIsFrozen(s stage) {
	s.define(orderedInvoice)
	second := s.m.Serve()
	s.connect(maxAge(0), s.server.endpoint(), second.endpoint())
	ids := s.take(order{Key: "invoice", Calls: 4})
	thaw := freezeServer(s.t, s.server, s.db)
	ids = append(ids, s.take(order{Key: "invoice", Calls: 2})...)
	s.next("")

	// With both frozen, a call waits until one answers.
	defer freezeServer(s.t, second, s.db)()
	time.AfterFunc(300*time.Millisecond, thaw)
	requireRising(s.t, "an ordered key", append(ids, s.next("invoice")))
}

func rollingRestart(s stage) {
	s.define(orderedInvoice)
	first, second := serveRestartably(s.m), serveRestartably(s.m)
	s.connect(order{}, first.endpoint(), second.endpoint())
	underLoad(s.t, []clientDriver{s.clientDriver},
		first.Stop, func() { first = restart(s.m, first) },
		second.Stop, func() { restart(s.m, second) },
		func() { first.Stop() })
}

func allServersDown(s stage) {
	s.define(orderedInvoice)
	for _, age := range []time.Duration{time.Hour, 100 * time.Millisecond} {
		only := serveRestartably(s.m)
		settings := maxAge(age)
		settings.TimeoutMs = shortTimeoutMs
		s.connect(settings, only.endpoint())
		ids := map[string][]firn.ID{}
		takeOneOfEach := func() {
			for _, key := range []string{"", "order", "invoice"} {
				eventually(s.t, "a call succeeds within its short timeout", func() bool {
					got := s.carryOut(order{Op: "take", Key: key})
					ids[key] = append(ids[key], slices.Concat(got.IDs...)...)
					return got.Error == ""
				})
			}
		}
		takeOneOfEach()
		only.Kill()

		if age == time.Hour {
			ids[""] = append(ids[""], s.take(order{Calls: 40})...)
			ids["order"] = slices.Concat(ids["order"], s.take(order{Key: "order", Calls: 900}), s.drain("order", "unavailable"))
			s.refuses(order{Key: "invoice"}, "unavailable")
			s.refuses(order{Op: "check"}, "unavailable")
		} else {
			time.Sleep(2 * age)
			s.refuses(order{Async: true}, "unavailable")
		}
		restart(s.m, only)
		takeOneOfEach()
		requireDistinct(s.t, ids[""])
		requireRising(s.t, "a key across the outage", ids["order"])
	}
}

func (s stage) program() *driverProgram {
	program, ok := s.clientDriver.(*driverProgram)
	if !ok {
		s.t.Skip("this client runs inside the test's process")
	}
	return program
}

func clientIsFrozen(s stage) {
	program := s.program()
	s.connect(order{}, s.server.endpoint())
	s.take(order{Calls: 20})
	thaw := freezeProcess(s.t, program.process.Pid)
	time.Sleep(1200 * time.Millisecond)
	time.AfterFunc(50*time.Millisecond, thaw) // by then the order is waiting, and races the client's timers
	s.requireYoung(time.Second, order{})
}

func programExits(s stage) {
	program := s.program()
	settings := maxAge(time.Hour)
	settings.TimeoutMs = 2 * patience.Milliseconds()
	s.connect(settings, s.server.endpoint())
	s.next("")
	s.take(order{Key: "order", Async: true})
	defer freezeServer(s.t, s.server, s.db)()
	s.take(order{Calls: 50}) // these start requests that will get no answer
	s.take(order{Key: "order", Calls: 800, Async: true})
	program.orders.Close()
	select {
	case err := <-program.exited:
		if err != nil {
			s.t.Errorf("the program ended with %v", err)
		}
	case <-time.After(patience):
		s.t.Error("the client keeps its finished program alive")
	}
}

// TestClientsOfAllLanguagesAtOnce has them share two servers on PostgreSQL, which fail in turn.
func TestClientsOfAllLanguagesAtOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "FIRN_STORE="+testserver.Shared(t, testserver.Postgres).URL(t))
	first, second := serveRestartably(m), serveRestartably(m)
	defineKeys(t, first, `{"key": "order"}`, orderedInvoice)
	var clients []clientDriver
	for i, language := range clientLanguages() {
		c := drivenClient{startDriver(t, language), t}
		servers := []endpoint{first.endpoint(), second.endpoint()}
		c.connect(order{}, servers[i%2], servers[1-i%2])
		clients = append(clients, c.clientDriver)
	}
	var thaw func()
	underLoad(t, clients,
		first.Kill, func() { first = restart(m, first) },
		func() { thaw = freezeProcess(t, second.Process.Pid) }, func() { thaw() },
		func() { first.Stop() }, func() { restart(m, first) },
		second.Kill)
}
