//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

const (
	// fleetSize is also the count of worker numbers, so a new server can only reuse one.
	fleetSize   = 3
	fleetWindow = 15 * time.Second

	// A locked SQLite file fails a renewal only at its deadline, up to 8 s later on a busy
	// machine. With fleetWindow that leaves no brief outage that is sure to be noticed.
	sqliteWindow = 24 * time.Second

	// reconnectTime is how long a server may take to renew once the store is
	// back: a call that hangs until its deadline, and the delay before the next.
	reconnectTime = 5 * time.Second

	// tickSlack covers a generator's time being a little ahead of the wall clock.
	tickSlack = 20 * time.Millisecond

	longFormIDs = 100_000_000
)

// TestChaos does every kind of harm to loaded servers and their store, and checks every ID received.
func TestChaos(t *testing.T) {
	t.Parallel()
	subtests := map[string]func(*testing.T){}
	for _, kind := range testserver.Kinds() {
		subtests[string(kind)] = func(t *testing.T) {
			f := startFleet(t, kind)
			f.round((*testserver.Proxy).Cut)
			for round := 1; longForm && (round < 2 || f.tally.count() < longFormIDs); round++ {
				f.round([]func(*testserver.Proxy){(*testserver.Proxy).Cut, (*testserver.Proxy).Blackhole}[round%2])
			}
			f.finish()
		}
	}
	sideBySide(t, subtests)
}

// A fleet is servers with identical settings on one store, all under load.
type fleet struct {
	t       *testing.T
	machine *machine
	store   *faultyStore
	batch   int
	began   time.Time

	members []*member // the ones in service, oldest first
	ever    []*member
	faults  map[string]int

	tally   *tally
	callers sync.WaitGroup
	over    atomic.Bool
}

func startFleet(t *testing.T, kind testserver.Kind) *fleet {
	f := &fleet{t: t, store: startFaultyStore(t, kind), batch: 200, faults: map[string]int{}, tally: newTally()}
	if longForm {
		f.batch = 10_000
	}
	window := fleetWindow
	if kind == testserver.SQLite {
		window = sqliteWindow
	}
	f.machine = newMachine(t, "FIRN_STORE="+f.store.url, "FIRN_GRPC=off", "FIRN_LOG_LEVEL=debug",
		fmt.Sprint("FIRN_WORKERS=0-", fleetSize-1), fmt.Sprint("FIRN_MAX_WINDOW=", window))
	f.createKeys()
	t.Cleanup(f.callers.Wait) // runs once the servers are gone
	f.began = time.Now()
	f.members = f.recruit(fleetSize)
	return f
}

func (f *fleet) createKeys() {
	keys, err := segment.New(f.store.Store)
	if err != nil {
		f.t.Fatal(err)
	}
	defer keys.Close()
	err = keys.Create(f.t.Context(), bufferedKey, 1, segment.MaxRange)
	for n := 0; n < contestedKeys && err == nil; n++ {
		err = keys.Create(f.t.Context(), contestedKey(n), 1, 1)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

// recruit starts servers as a supervisor does, again and again until they stay up.
func (f *fleet) recruit(n int) (recruits []*member) {
	f.t.Helper()
	patiently(f.t, "the new servers start", func() bool {
		var starting []*server
		for range n - len(recruits) {
			starting = append(starting, f.machine.Start(f.machine.Command("serve")))
		}
		for _, s := range starting {
			if s.Started() {
				m := f.load(s.Await())
				f.t.Cleanup(func() { f.over.Store(true) }) // before the server is killed
				recruits = append(recruits, m)
			}
		}
		return len(recruits) == n
	})
	f.ever = append(f.ever, recruits...)
	f.awaitService(recruits...)
	return recruits
}

// round does each fault once. Those that wait for a ceiling come first, while the windows are short.
func (f *fleet) round(cut func(*testserver.Proxy)) {
	f.killOneAndFreezeAnother()
	f.outage("cut off past every ceiling", func(time.Time) { f.cutOffPastCeilings(cut) })
	if f.store.cluster != nil {
		f.outage("leader killed", func(time.Time) { f.killLeader() })
	}
	if len(f.store.nodes) > 0 {
		f.outage("store killed", func(time.Time) { f.killStore() })
	}
	eventually(f.t, "an outage ends well within every runway", func() bool { return f.outage("cut off briefly", f.cutOffBriefly) })
}

func (f *fleet) killOneAndFreezeAnother() {
	killed, frozen, bystander := f.members[0], f.members[1], f.members[2]
	killed.leaving.Store(true)
	killed.Kill()
	if status := killed.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		f.t.Fatalf("server %d had ended by itself: %v", killed.Process.Pid, killed.cmd.ProcessState)
	}
	f.faults["server killed"]++
	f.freeze(frozen)
	takeovers := strings.Count(frozen.Log(), logTakenOver)

	f.store.awaitCeiling(killed.server)
	f.store.awaitCeiling(frozen.server)
	recruits := f.recruit(2)
	if held := f.store.heldBy(frozen.server); held.Holder != "" {
		f.t.Fatalf("nobody took the worker of the frozen server: %+v", held)
	}

	// It wakes with requests waiting, while another process issues from its worker.
	thawed := time.Now()
	f.signal(frozen, syscall.SIGCONT)
	eventually(f.t, "the thawed server finds its worker gone and refuses", func() bool {
		return strings.Count(frozen.Log(), logTakenOver) > takeovers && len(frozen.snowflake.refusedSince(thawed)) >= 3
	})
	f.faults["server frozen and its worker taken"]++

	recruits[0].leaving.Store(true)
	recruits[0].Stop()
	f.faults["server drained"]++
	f.members = []*member{bystander, frozen, recruits[1]}
	f.awaitService(f.members...)
}

func (f *fleet) freeze(m *member) {
	defer f.store.lockFile(againstAll)() // frozen with SQLite's lock, the server would stop the others too
	f.signal(m, syscall.SIGSTOP)
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(m.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || status.Exited() || status.Signaled() {
		f.t.Fatalf("server %d did not freeze: status %#x, %v", m.Process.Pid, status, err)
	}
}

func (f *fleet) signal(m *member, signal syscall.Signal) {
	if err := m.Process.Signal(signal); err != nil {
		f.t.Fatal(err)
	}
}

// outage runs a fault, which returns once it has been mended, and holds each
// server to the ceiling that it had in the store: it may refuse only after that,
// and not at all if the store was back in time. It reports whether it was, for all.
func (f *fleet) outage(name string, fault func(firstCeiling time.Time)) (inTime bool) {
	f.t.Helper()
	var servers []*server
	var ceilings []time.Time
	for _, m := range f.members {
		servers, ceilings = append(servers, m.server), append(ceilings, f.store.heldBy(m.server).Ceiling)
	}
	// A ceiling counts once its server has heard that it was stored. That reply is ahead of these.
	for range 3 {
		time.Sleep(requestGap)
		for _, s := range servers {
			s.Get("/healthz")
		}
	}
	firstCeiling := slices.MinFunc(ceilings, time.Time.Compare)

	began := time.Now()
	fault(firstCeiling)
	f.store.awaitAnswer()
	back := time.Now()
	f.store.awaitRenewal(servers...)
	f.awaitService(f.members...)

	refused := 0
	for i, m := range f.members {
		refusals := m.snowflake.refusedSince(began)
		refused += len(refusals)
		if len(refusals) > 0 && (refusals[0].at.Add(tickSlack).Before(ceilings[i]) || back.Add(reconnectTime).Before(ceilings[i])) {
			f.t.Fatalf("%s for %v: server %d had a runway of %v, yet refused after %v: %s",
				name, back.Sub(began), m.Process.Pid, ceilings[i].Sub(began), refusals[0].at.Sub(began), refusals[0].body)
		}
	}
	f.faults[name]++
	f.t.Logf("%s for %.1f s, with a runway of %.1f s: %d snowflake requests refused; all renewed %.1f s later",
		name, back.Sub(began).Seconds(), firstCeiling.Sub(began).Seconds(), refused, time.Since(back).Seconds())
	return back.Add(reconnectTime).Before(firstCeiling)
}

func (f *fleet) cutOffPastCeilings(how func(*testserver.Proxy)) {
	defer f.store.cutOff(how)()
	for _, m := range f.members {
		f.store.awaitCeiling(m.server)
	}
	passed := time.Now()
	for _, m := range f.members {
		eventually(f.t, "a server past its ceiling refuses", func() bool { return len(m.snowflake.refusedSince(passed)) > 0 })
	}
}

func (f *fleet) cutOffBriefly(firstCeiling time.Time) {
	missed := f.missedRenewals()
	defer f.store.cutOff((*testserver.Proxy).Cut)()
	time.Sleep(time.Until(firstCeiling) - reconnectTime - 2*time.Second) // nearly the longest that has to go unnoticed
	eventually(f.t, "a server misses a renewal", func() bool { return f.missedRenewals() > missed })
}

func (f *fleet) killStore() {
	missed := f.missedRenewals()
	f.store.kill()
	eventually(f.t, "a server misses a renewal", func() bool { return f.missedRenewals() > missed })
	f.store.restart()
}

// killLeader leaves the node down. The next restart of the store brings it back.
func (f *fleet) killLeader() {
	leader := f.store.cluster.Leader(f.t)
	leader.Kill()
	if f.store.cluster.Leader(f.t) == leader {
		f.t.Fatal("the killed node still leads")
	}
}

func (f *fleet) missedRenewals() (n int) {
	for _, m := range f.members {
		n += strings.Count(m.Log(), logNoRenewal) + strings.Count(m.Log(), logStopped)
	}
	return n
}

// finish ends the load and checks all that was received.
func (f *fleet) finish() {
	f.over.Store(true)
	f.callers.Wait()
	if err := f.tally.findRepeat(); err != nil {
		f.t.Error(err)
	}
	turns, reuses := f.tally.turns(), -fleetSize
	for _, m := range f.ever {
		pid := m.Process.Pid
		reuses += turns[pid]
		if claims := strings.Count(m.Log(), logClaimed); turns[pid] > claims {
			f.t.Errorf("server %d shared a worker: it claimed %d, but began to use one %d times", pid, claims, turns[pid])
		}
		if strings.Contains(m.Log(), logLostWrites) {
			f.t.Errorf("server %d reports lost writes", pid)
		}
	}
	// A kill, a freeze and a drain each hand one worker on.
	if want := 3 * f.faults["server killed"]; reuses < want {
		f.t.Errorf("workers changed hands %d times, want at least %d", reuses, want)
	}

	var faults []string
	for _, name := range slices.Sorted(maps.Keys(f.faults)) {
		faults = append(faults, fmt.Sprintf("%s: %d", name, f.faults[name]))
	}
	f.t.Logf("%d IDs from %d processes in %.0f s; workers changed hands %d times; %s",
		f.tally.count(), len(f.ever), time.Since(f.began).Seconds(), reuses, strings.Join(faults, ", "))
}
