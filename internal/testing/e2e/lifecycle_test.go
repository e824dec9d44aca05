package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

// A listedWorker is a line of "firn workers --json".
type listedWorker struct {
	Worker                 int64
	State, Holder, Address string
}

func listedWorkers(t *testing.T, m *machine, args ...string) []listedWorker {
	t.Helper()
	var workers []listedWorker
	for line := range strings.Lines(m.Must(append([]string{"workers", "--json"}, args...)...)) {
		var w listedWorker
		if err := json.Unmarshal([]byte(line), &w); err != nil {
			t.Fatal(err)
		}
		workers = append(workers, w)
	}
	return workers
}

// A steadyLoad keeps asking one server for IDs, until a request fails.
type steadyLoad struct {
	callers sync.WaitGroup
	replies atomic.Int64

	mu  sync.Mutex
	ids map[string][]firn.ID // by kind
}

func (l *steadyLoad) aimAt(t *testing.T, s *server) {
	t.Helper()
	if l.ids == nil {
		l.ids = make(map[string][]firn.ID)
	}
	for _, kind := range []string{"snowflake", "segment/order"} {
		for _, count := range []int{1, 500} {
			l.callers.Go(func() {
				for {
					ids, err := s.TryIDs(fmt.Sprintf("/v1/%s?count=%d", kind, count))
					if err != nil {
						return
					}
					l.mu.Lock()
					l.ids[kind] = append(l.ids[kind], ids...)
					l.mu.Unlock()
					l.replies.Add(1)
				}
			})
		}
	}
	l.await(t, 200)
}

func (l *steadyLoad) await(t *testing.T, more int64) {
	t.Helper()
	goal := l.replies.Load() + more
	eventually(t, "the load is served", func() bool { return l.replies.Load() >= goal })
}

func (l *steadyLoad) requireNoRepeat(t *testing.T) {
	t.Helper()
	l.callers.Wait()
	requireDistinct(t, l.ids["snowflake"])
	requireDistinct(t, l.ids["segment/order"])
}

func TestKillAndRestartUnderLoad(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order", "--step", "10")
	var load steadyLoad
	for range 4 {
		s := m.Serve()
		load.aimAt(t, s)
		s.Kill()
	}
	load.requireNoRepeat(t)
}

func TestDrain(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "FIRN_WORKERS=5-5")
	m.Must("keys", "create", "order")
	var load steadyLoad
	s := m.Serve("--log-format", "json")
	if workers := listedWorkers(t, m); len(workers) != 1 || workers[0].State != "held" || workers[0].Address != s.GRPC {
		t.Fatalf("got %+v, want one held worker at %q", workers, s.GRPC)
	}
	load.aimAt(t, s)
	s.Stop()

	// The only number is released, so its next holder need not wait for the ceiling.
	next := m.Serve()
	load.aimAt(t, next)
	next.Stop()
	load.requireNoRepeat(t)
	if workers := listedWorkers(t, m); len(workers) != 1 || workers[0].State != "free" {
		t.Errorf("got %+v, want one free worker", workers)
	}

	var messages []string
	for line := range strings.Lines(s.Log()) {
		var record struct{ Level, Msg string }
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("log line %q: %v", line, err)
		}
		messages = append(messages, record.Msg)
	}
	for _, want := range []string{"opened", "listening", "draining", "stopped"} {
		if !slices.Contains(messages, want) {
			t.Errorf("no %q among %q", want, messages)
		}
	}
}

func TestDrainDelayKeepsServingUntilASecondSignal(t *testing.T) {
	t.Parallel()
	s := newMachine(t).Serve("--drain-delay", "10m")
	s.Terminate()
	eventually(t, "the server is not ready", func() bool { return s.Get("/readyz").Status == http.StatusServiceUnavailable })
	s.IDs("/v1/snowflake")
	if r := s.Get("/healthz"); r.Status != http.StatusOK {
		t.Errorf("got %+v", r)
	}
	eventually(t, "a second signal ends it", func() bool { _ = s.Process.Signal(syscall.SIGTERM); return !s.Running() })
}

func TestSharedWorker(t *testing.T) {
	t.Parallel()
	const processes, each = 50, 100_000
	m := newMachine(t)
	// Each process fills its pipe and blocks, so all hold their workers at once.
	outputs := make([]*bufio.Scanner, processes)
	waits := make([]func() error, processes)
	var complaints syncBuffer
	for i := range processes {
		cmd := m.Command("next", "-n", fmt.Sprint(each))
		stdout, err := cmd.StdoutPipe()
		if cmd.Stderr = &complaints; err != nil || cmd.Start() != nil {
			t.Fatal("cannot start a process")
		}
		outputs[i], waits[i] = bufio.NewScanner(stdout), cmd.Wait
	}
	for _, output := range outputs {
		if !output.Scan() {
			t.Fatalf("a process printed nothing: %s", complaints.String())
		}
	}
	ids := make([]firn.ID, 0, processes*each)
	workers := make(map[firn.ID]bool)
	for i, output := range outputs {
		var id firn.ID
		for more := true; more; more = output.Scan() {
			if err := id.UnmarshalText(output.Bytes()); err != nil {
				t.Fatal(err)
			}
			ids = append(ids, id)
		}
		workers[id>>12&1023] = true
		if err := waits[i](); err != nil {
			t.Fatalf("%v: %s", err, complaints.String())
		}
	}
	if len(ids) != processes*each || len(workers) != processes {
		t.Errorf("got %d IDs from %d workers", len(ids), len(workers))
	}
	requireDistinct(t, ids)
}

func TestNextReleasesItsWorkerWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "FIRN_WORKERS=5-5")
	cmd := m.Command("next", "-n", "1000000000")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil || !bufio.NewScanner(stdout).Scan() {
		t.Fatal("the command printed nothing")
	}
	stdout.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	m.Must("next")
}

func TestStoreDownAtStart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, scheme := range []string{"mysql", "postgres"} {
		addr := testserver.FreeAddr()
		for _, command := range []string{"serve", "next"} {
			r := m.Run(command, "--log-level", "debug", "--store", scheme+"://firn:hunter2@"+addr+"/ids")
			if r.Code != 1 || r.Stdout != "" || strings.Contains(r.Stderr, "hunter2") {
				t.Error(r)
			}
			requireContains(t, r.Stderr, scheme+"://"+addr+"/ids")
		}
	}
}

func TestAPortInUseClaimsNoWorker(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	r := m.Run("serve", "--http", m.Serve().Addr())
	if workers := listedWorkers(t, m); r.Code != 1 || len(workers) != 1 {
		t.Errorf("%v\nworkers: %+v", r, workers)
	}
	requireContains(t, r.Stderr, "give --http another address")
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for want, args := range [][]string{{"--version"}, {"next", "--key", "absent"}, {"next", "--worker", "1024"}} {
		if r := m.Run(args...); r.Code != want || (r.Stdout == "") != (want != 0) || (r.Stderr == "") != (want == 0) {
			t.Errorf("firn %s: %v", args, r)
		}
	}
}
