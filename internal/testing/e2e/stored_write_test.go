package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

// TestWriteFixture has the released binary fill a store of every kind, and keeps
// the result in testdata if FIRNTEST_WRITE_FIXTURE is 1. Otherwise it rehearses
// on SQLite, so that it still works on the day of a release.
func TestWriteFixture(t *testing.T) {
	t.Parallel()
	if os.Getenv("FIRNTEST_WRITE_FIXTURE") != "1" {
		folder, sqlite := t.TempDir(), testserver.Shared(t, testserver.SQLite)
		writeFixture(t, sqlite, folder)
		openFixture(t, sqlite, folder)
		return
	}
	folder := latestFixture(t)
	must(t, os.Mkdir(folder, 0o755)) // fails rather than replace a fixture
	eachStore(t, func(t *testing.T, node *testserver.Server) { writeFixture(t, node, folder) })
}

func writeFixture(t *testing.T, node *testserver.Server, folder string) {
	raw := newRawStore(t, node)
	m := newMachine(t, "FIRN_STORE="+raw.url).Released()
	storeWorkers(t, m)
	storeKeys(m)
	storeHaltedKey(t, m, raw.url)
	m.Must("next", "--namespace", otherNamespace, "--layout", otherLayout)
	m.Must("keys", "create", "plain", "--namespace", otherNamespace, "--start", "500")

	listed := map[string]listing{}
	for _, namespace := range []string{"default", otherNamespace} {
		listed[namespace] = list(t, m.With("FIRN_NAMESPACE="+namespace))
	}
	text, err := json.MarshalIndent(listed, "", "\t")
	must(t, err)
	must(t, os.WriteFile(listingFile(folder, node.Kind), append(text, '\n'), 0o644))
	must(t, os.WriteFile(filepath.Join(folder, raw.file), []byte(raw.dump()), 0o644))
}

// storeWorkers leaves a worker in each state, and a backfill's record.
func storeWorkers(t *testing.T, m *machine) {
	m.Must("next", "--workers", "0-0")
	m.Serve("--workers", "1-1", "--advertise", "ids-1.example:7442").Kill()
	m.Serve("--workers", "2-2", "--grpc", "off").Kill()
	m.Serve("--worker", "3", "--grpc", "off").Kill()
	m.Must("next", "--worker", "4")
	m.Must("sql", "postgres")

	db := testsql.New(t, testserver.Shared(t, testserver.SQLite))
	createOldRows(db, backfilledRows)
	m.Must(backfillArgs(db, "--time-column", "created_at")...)
}

func storeKeys(m *machine) {
	m.Must("keys", "create", "unused", "--start", "100000", "--step", "50")
	m.Must("keys", "create", "advanced")
	m.Must("keys", "advance", "advanced", "--to", fmt.Sprint(1<<53+1)) // a float cannot hold it
	m.Must("keys", "create", "nearly-full", "--start", fmt.Sprint(math.MaxInt64-10))
	for i, key := range []string{
		"plain", "Plain", "plain ", "..", "a/b", "100%2F", `it's "quoted" \ <&>`, "*?[_", "订单 🧾", strings.Repeat("long-", 51),
	} {
		m.Must("keys", "create", key)
		m.Must("next", "--key", key, "-n", fmt.Sprint(i+1))
	}
}

// storeHaltedKey takes a key's mark back under a running server, as a restored backup would.
func storeHaltedKey(t *testing.T, m *machine, storeURL string) {
	const name, route = "default/key/halted", "/v1/segment/halted?count=25"
	m.Must("keys", "create", "halted", "--step", "10")
	s, st := m.Serve("--only", "segment"), openRegistry(t, storeURL).Store
	s.IDs(route)
	patiently(t, "the mark is taken back", func() bool {
		record, err := st.Get(t.Context(), name)
		must(t, err)
		record.Mark = 1
		_, err = st.Put(t.Context(), record)
		return err == nil
	})
	eventually(t, "the key halts", func() bool {
		_, err := s.TryIDs(route)
		return err != nil && strings.Contains(err.Error(), "halted")
	})
	s.Stop()
}
