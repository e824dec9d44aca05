package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

// holdOff is how long a server that has found lost writes waits before it claims.
const holdOff = 11 * time.Second

// restoredBackup puts an older copy of a store's files under two running servers.
func restoredBackup(t *testing.T, kind testserver.Kind) {
	node := testserver.Start(t, kind)
	url := node.URL(t)
	workers := openRegistry(t, url)
	m := newMachine(t, "FIRN_STORE="+url, "FIRN_WORKERS=0-1", "FIRN_MAX_WINDOW=5s", "FIRN_LOG_LEVEL=debug", "FIRN_LOG_FORMAT=json")
	m.Must("keys", "create", "order", "--step", "10")
	data, backup := filepath.Join(node.Dir, "data"), filepath.Join(node.Dir, "backup")

	// The backup knows the first server's worker, and has never heard of the second's.
	servers := []*server{m.Serve()}
	node.Kill()
	if out, err := exec.Command("cp", "-Rp", data, backup).CombinedOutput(); err != nil {
		t.Fatalf("cp: %v: %s", err, out)
	}
	node.Restart(t)
	workers.awaitRenewal(servers...)
	servers = append(servers, m.Serve())

	var snowflakeIDs, orderIDs []firn.ID
	workers.awaitRenewal(servers...)
	for _, s := range servers {
		snowflakeIDs = append(snowflakeIDs, s.IDs("/v1/snowflake?count=1000")...)
		orderIDs = append(orderIDs, s.IDs("/v1/segment/order?count=25")...)
	}

	node.Kill()
	if err := os.RemoveAll(data); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(backup, data); err != nil {
		t.Fatal(err)
	}
	node.Restart(t)

	for _, s := range servers {
		awaitLogged(t, s, logLostWrites)
		eventually(t, "the key halts", func() bool {
			ids, err := s.TryIDs("/v1/segment/order?count=25")
			orderIDs = append(orderIDs, ids...)
			return err != nil && strings.Contains(err.Error(), "halted")
		})
	}
	for _, s := range servers {
		eventually(t, "the server claims afresh", func() bool { return strings.Count(s.Log(), logClaimed) == 2 })
		if waited := lastLogged(t, s, logClaimed).Sub(lastLogged(t, s, "lost a worker")); waited < holdOff {
			t.Errorf("server %d claimed %v after its alarm, want %v or more", s.Process.Pid, waited, holdOff)
		}
		snowflakeIDs = append(snowflakeIDs, s.IDs("/v1/snowflake?count=1000")...)
		if r := s.Get("/v1/segment/order"); r.Status != http.StatusServiceUnavailable || !strings.Contains(r.Body, "halted") {
			t.Fatalf("the halt did not last: %+v", r)
		}
	}
	if a, b := workers.heldBy(servers[0]), workers.heldBy(servers[1]); a.Holder == "" || b.Holder == "" {
		t.Errorf("the store has %+v and %+v, want a worker for each server", a, b)
	}

	requireContains(t, m.Must("keys", "list"), "halted")
	const to = 1_000_000
	m.Must("keys", "advance", "order", "--to", fmt.Sprint(to))
	for _, s := range servers {
		ids := s.IDs("/v1/segment/order?count=25")
		if slices.Min(ids) < to {
			t.Errorf("got %v after the advance to %d", ids, to)
		}
		orderIDs = append(orderIDs, ids...)
	}
	requireDistinct(t, snowflakeIDs)
	requireDistinct(t, orderIDs)
}

// lastLogged returns the time of the last line of a JSON log that has the message.
func lastLogged(t *testing.T, s *server, message string) time.Time {
	t.Helper()
	var entry struct{ Time time.Time }
	for line := range strings.Lines(s.Log()) {
		if strings.Contains(line, message) {
			if err := json.Unmarshal([]byte(line), &entry); err != nil {
				t.Fatal(err)
			}
		}
	}
	if entry.Time.IsZero() {
		t.Fatalf("server %d has not logged %q", s.Process.Pid, message)
	}
	return entry.Time
}
