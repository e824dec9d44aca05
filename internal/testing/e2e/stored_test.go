package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/snowflake"
)

// fixtures has a folder for each release. Its README says what they hold.
const fixtures = "testdata/stored"

// Every fixture was written with these.
const (
	otherNamespace = "invoices"
	otherLayout    = "time:40,shard:3,worker:7,sequence:13,epoch=2024-01-01,tick=2ms"
	backfilledRows = 20
)

func latestFixture(t *testing.T) string {
	commit, err := releasedCommit()
	must(t, err)
	return filepath.Join(fixtures, commit[:7])
}

func listingFile(folder string, kind testserver.Kind) string {
	return filepath.Join(folder, string(kind)+".json")
}

// A listing is what "firn workers" and "firn keys list" print for one namespace.
type listing struct {
	Workers []row `json:"workers"`
	Keys    []row `json:"keys"`
}

type row map[string]any

func (r row) text(field string) string { return fmt.Sprint(r[field]) }

func list(t *testing.T, m *machine) listing {
	rows := func(args ...string) (rows []row) {
		for line := range strings.Lines(m.Must(args...)) {
			var r row
			must(t, json.Unmarshal([]byte(line), &r))
			if r["state"] != "set-aside" {
				delete(r, "state") // the other states depend on the time of asking
			}
			rows = append(rows, r)
		}
		return rows
	}
	return listing{rows("workers", "--json"), rows("keys", "list", "--json")}
}

// TestStoredRecordsOpenWhole loads what each release stored into a real server, and goes on from there.
func TestStoredRecordsOpenWhole(t *testing.T) {
	t.Parallel()
	folders, err := filepath.Glob(filepath.Join(fixtures, "[0-9a-f]*"))
	must(t, err)
	if !slices.Contains(folders, latestFixture(t)) {
		t.Fatalf("%s is missing; %s/README.md says how to write it", latestFixture(t), fixtures)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			eachStore(t, func(t *testing.T, node *testserver.Server) { openFixture(t, node, folder) })
		})
	}
}

func openFixture(t *testing.T, node *testserver.Server, folder string) {
	raw := newRawStore(t, node)
	dump, err := os.ReadFile(filepath.Join(folder, raw.file))
	must(t, err)
	raw.load(string(dump))
	text, err := os.ReadFile(listingFile(folder, node.Kind))
	must(t, err)
	var stored map[string]listing
	must(t, json.Unmarshal(text, &stored))

	for _, namespace := range []string{"default", otherNamespace} {
		m := newMachine(t, "FIRN_STORE="+raw.url, "FIRN_NAMESPACE="+namespace)
		layout := snowflake.DefaultLayout()
		if namespace == otherNamespace {
			layout, err = snowflake.ParseLayout(otherLayout)
			must(t, err)
		}
		want, got := stored[namespace], list(t, m)
		requireRows(t, got.Workers, want.Workers)
		requireRows(t, got.Keys, want.Keys)

		if r := m.Run("next", "--layout", "js"); r.Code == 0 || !strings.Contains(r.Stderr, layout.String()) {
			t.Errorf("namespace %s should refuse another layout, and name its own: %v", namespace, r)
		}
		for _, worker := range want.Workers {
			checkStoredWorker(t, m, layout, worker)
		}
		for _, key := range want.Keys {
			checkStoredKey(t, m, key)
		}
	}
	checkStoredBackfill(t, raw.url, stored["default"].Workers)
}

// requireRows lets got have more fields than want, since a later release may print more.
func requireRows(t *testing.T, got, want []row) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %v, want %v", got, want)
	}
	for i := range want {
		for field := range want[i] {
			if got[i][field] != want[i][field] {
				t.Fatalf("%s differs: got %v, want %v", field, got[i], want[i])
			}
		}
	}
}

// checkStoredWorker asks for the one number, which must be refused or go on above its ceiling.
func checkStoredWorker(t *testing.T, m *machine, layout snowflake.Layout, worker row) {
	number, began := worker.text("worker"), time.Now()
	r := m.Run("next", "--workers", number+"-"+number)
	if worker["state"] == "set-aside" {
		requireContains(t, r.String(), "exit 1", number+" is set aside")
		return
	}
	if worker["pinned"] == true {
		requireContains(t, r.String(), "exit 1", number+" is pinned")
		return
	}
	ceiling, err := time.Parse(time.RFC3339, worker.text("ceiling"))
	must(t, err)
	if r.Code != 0 && began.Before(ceiling) {
		requireContains(t, r.Stderr, number+" is held")
		return
	}
	requireContains(t, r.String(), "exit 0")
	parts := layout.Decode(uint64(parseIDs(t, r.Stdout)[0]))
	if fmt.Sprint(parts.Worker) != number || parts.Time.Before(ceiling) || parts.Time.Sub(began).Abs() > patience {
		t.Errorf("got an ID of worker %d at %v, after %v", parts.Worker, parts.Time, worker)
	}
}

// checkStoredKey takes the key's next ID, which must be its mark. A halt must hold until an advance.
func checkStoredKey(t *testing.T, m *machine, key row) {
	name, next := key.text("key"), key.text("mark")
	if key["halted"] == true {
		requireContains(t, m.Run("next", "--key", name).String(), "exit 1", "is halted")
		next = key.text("highest_mark") + "0"
		m.Must("keys", "advance", name, "--to", next)
	}
	if got := m.Must("next", "--key", name); got != next+"\n" {
		t.Errorf("key %q gave %q, want %s", name, got, next)
	}
}

// No command lists a backfill's record, so this reads the store.
func checkStoredBackfill(t *testing.T, storeURL string, workers []row) {
	records, err := openRegistry(t, storeURL).Store.List(t.Context(), "default/backfill/")
	must(t, err)
	at := slices.IndexFunc(workers, func(w row) bool { return strings.HasPrefix(w.text("holder"), "backfill") })
	if len(records) != 1 || at < 0 {
		t.Fatalf("got the backfills %v and the workers %v, want one backfill and its worker", records, workers)
	}
	if r := records[0]; r.Mark != backfilledRows || r.Attrs["worker"] != workers[at].text("worker") || r.Attrs["pending"] != "0" {
		t.Errorf("got %+v, want %d IDs written by %v", r, backfilledRows, workers[at])
	}
}
