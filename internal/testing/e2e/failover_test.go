package e2e

import (
	"database/sql"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/snowflake"
)

// requireNoFailedCall loads three servers through a client that has found them
// in their store, and does harm to one of them meanwhile.
func requireNoFailedCall(t *testing.T, harm func(*server, *sql.DB)) {
	url := "sqlite:" + filepath.Join(t.TempDir(), "firn.db")
	m := newMachine(t, "FIRN_STORE="+url)
	m.Must("keys", "create", "order")
	victim, _, _ := m.Serve(), m.Serve(), m.Serve()

	conn, err := storeurl.Open(t.Context(), url, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	c, err := client.Discover(t.Context(), conn.Store)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	local, err := c.LocalKey("order")
	if err != nil {
		t.Fatal(err)
	}
	workers := make(map[int64]bool)
	eventually(t, "all three servers answer", func() bool {
		if id, err := c.NextID(t.Context()); err == nil {
			workers[snowflake.DefaultLayout().Decode(uint64(id)).Worker] = true
		}
		return len(workers) == 3
	})

	// Replies of 9,000 IDs take several frames, so some are cut off halfway.
	callers := []struct {
		source firn.Source
		count  int
	}{{c, 1}, {c, 1}, {c, 100}, {c, 9000}, {c.Key("order"), 1}, {c.Key("order"), 9000}, {local, 100}}
	var (
		running sync.WaitGroup
		stop    atomic.Bool
		calls   = make([]atomic.Int64, len(callers))
		ids     = make([][]firn.ID, len(callers))
	)
	defer running.Wait()
	defer stop.Store(true)
	for i, caller := range callers {
		running.Go(func() {
			for err := error(nil); !stop.Load(); time.Sleep(time.Duration(caller.count) * 5 * time.Microsecond) {
				if ids[i], err = caller.source.AppendIDs(t.Context(), ids[i], caller.count); err != nil {
					t.Errorf("caller %d: %v", i, err)
				}
				calls[i].Add(1)
			}
		})
	}
	awaitCalls := func() {
		enough := make([]int64, len(calls))
		for i := range calls {
			enough[i] = calls[i].Load() + 10
		}
		for i := range calls {
			eventually(t, "every caller gets on", func() bool { return calls[i].Load() >= enough[i] || t.Failed() })
		}
	}
	awaitCalls()
	harm(victim, conn.DB)
	awaitCalls()
	stop.Store(true)
	running.Wait()
	requireDistinct(t, slices.Concat(ids...))
}

func TestClientSurvivesKilledServer(t *testing.T) {
	t.Parallel()
	requireNoFailedCall(t, func(s *server, _ *sql.DB) { s.Kill() })
}

func TestClientSurvivesDrainedServer(t *testing.T) {
	t.Parallel()
	requireNoFailedCall(t, func(s *server, _ *sql.DB) {
		s.Stop()
		if strings.Contains(s.Log(), "cut off") {
			t.Error("the drain did not finish the calls in flight")
		}
	})
}
