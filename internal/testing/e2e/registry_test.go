package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/lease"
)

// What a server logs about its lease. The first needs FIRN_LOG_LEVEL=debug.
const (
	logClaimed    = "claimed a worker"
	logTakenOver  = "another process took it over"
	logLostWrites = "the store has lost writes that it acknowledged"
	logStopped    = "no worker has time reserved"
	logNoRenewal  = "cannot renew or claim every worker"
)

// longForm says whether to run the fault tests at length.
var longForm = os.Getenv("FIRNTEST_LONG") != ""

var silent = slog.New(slog.DiscardHandler)

// sideBySide runs subtests that mostly wait all at once, whatever -parallel says.
func sideBySide(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, subtest) })
	}
	running.Wait()
}

// patiently is eventually for a condition that costs a store call or a process.
func patiently(t testing.TB, what string, holds func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		if holds() {
			return true
		}
		time.Sleep(100 * time.Millisecond)
		return false
	})
}

// A registry is the test's own connection to a store, to see who holds which worker.
type registry struct {
	*storeurl.Conn
	t testing.TB
}

func openRegistry(t testing.TB, url string) registry {
	t.Helper()
	conn, err := storeurl.Open(t.Context(), url, silent)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return registry{conn, t}
}

// heldBy returns the record that names the server and has the highest ceiling, or the zero one.
func (r registry) heldBy(s *server) (held lease.Worker) {
	r.t.Helper()
	var listed lease.Registry
	patiently(r.t, "the store lists its workers", func() bool {
		var err error
		listed, err = lease.List(r.t.Context(), r.Store)
		return err == nil
	})
	for _, w := range listed.Workers {
		if strings.HasSuffix(w.Holder, holderLabel(s)) && w.Ceiling.After(held.Ceiling) {
			held = w
		}
	}
	return held
}

// awaitRenewal waits until each server has moved its ceiling.
func (r registry) awaitRenewal(servers ...*server) {
	r.t.Helper()
	before := make([]time.Time, len(servers))
	for i, s := range servers {
		before[i] = r.heldBy(s).Ceiling
	}
	for i, s := range servers {
		patiently(r.t, fmt.Sprintf("server %d renews", s.Process.Pid), func() bool { return r.heldBy(s).Ceiling.After(before[i]) })
	}
}

// awaitCeiling waits until a server that cannot renew has no time left.
func (r registry) awaitCeiling(s *server) {
	r.t.Helper()
	patiently(r.t, fmt.Sprintf("the ceiling of server %d passes", s.Process.Pid), func() bool { return time.Now().After(r.heldBy(s).Ceiling) })
}

func holderLabel(s *server) string { return fmt.Sprint(" pid ", s.Process.Pid) }

func awaitLogged(t testing.TB, s *server, message string) {
	t.Helper()
	eventually(t, fmt.Sprintf("server %d logs %q", s.Process.Pid, message), func() bool { return strings.Contains(s.Log(), message) })
}
