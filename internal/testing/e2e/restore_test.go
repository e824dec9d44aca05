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

// The server is asked for nothing after the restore, so it has to look by itself.
func TestRestoreFlagsEveryKeyOfAnIdleServer(t *testing.T) {
	t.Parallel()
	restore := restoredDump(t)
	m := newMachine(t, "FIRN_STORE="+restore.newStore())
	m.Must("keys", "create", "a")
	m.Must("keys", "create", "b")
	s := m.Serve()
	restore.begin()
	m.Must("keys", "create", "c")
	keys := []string{"a", "b", "c"}
	for _, key := range keys {
		s.IDs("/v1/segment/" + key)
	}

	restore.strike()
	restored := time.Now()
	awaitHalted(m, keys...)
	t.Logf("all three keys were halted after %.1f s", time.Since(restored).Seconds())
	awaitLogged(t, s, logLoss)
	for _, key := range keys {
		eventually(t, "the server refuses key "+key, func() bool {
			_, err := s.TryIDs("/v1/segment/" + key)
			return err != nil && strings.Contains(err.Error(), "halted")
		})
	}
}

// A server holds IDs far above the highest in use, so advice that goes by that one is not safe.
func TestAdviceAfterARestoreIsSafe(t *testing.T) {
	t.Parallel()
	const step, route = 5000, "/v1/segment/order?count="
	for _, servers := range []string{"running", "stopped"} {
		t.Run(servers, func(t *testing.T) {
			t.Parallel()
			restore := restoredDump(t)
			m := newMachine(t, "FIRN_STORE="+restore.newStore())
			m.Must("keys", "create", "order", "--start", "1000", "--step", fmt.Sprint(step))
			nodes := []*server{m.Serve(), m.Serve()}
			restore.begin()
			ids := slices.Concat(nodes[0].IDs(route+"100"), nodes[1].IDs(route+"100"))
			restore.strike()

			var refusal error
			eventually(t, "the key halts", func() bool {
				var more []firn.ID
				more, refusal = nodes[0].TryIDs(route + "1")
				ids = append(ids, more...)
				time.Sleep(20 * time.Millisecond)
				return refusal != nil && strings.Contains(refusal.Error(), "halted")
			})
			requireContains(t, refusal.Error(), "run `firn store recover --by N`, with N above the number of IDs that any key can have reserved")
			if servers == "stopped" {
				nodes[0].Kill()
				nodes[1].Kill()
			}
			m.Must("store", "recover", "--by", fmt.Sprint(2*step+1))
			if servers == "stopped" {
				nodes = []*server{m.Serve(), m.Serve()}
			}
			for range 3 {
				for _, node := range nodes {
					ids = append(ids, node.IDs(fmt.Sprint(route, step))...)
				}
			}
			requireDistinct(t, ids)
		})
	}
}

func TestSQLiteFileAloneOutlivesAKill(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	file, copied := filepath.Join(m.Home, "firn.db"), filepath.Join(t.TempDir(), "firn.db")
	s := m.Serve("--store", "sqlite:"+file, "--worker", "5")
	// So large a step needs no further write, which the kill could tear.
	m.Must("keys", "create", "order", "--store", "sqlite:"+file, "--step", "10000000")
	ids := s.IDs("/v1/segment/order?count=100000")
	s.Kill()
	content, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(copied, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}

	m = m.With("FIRN_STORE=sqlite:" + copied)
	requireContains(t, m.Must("workers"), holderLabel(s))
	requireDistinct(t, append(ids, parseIDs(t, m.Must("next", "--key", "order", "-n", "100000"))...))
}
