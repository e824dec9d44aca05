package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

// repositoryPath makes a path from the repository's root absolute.
func repositoryPath(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../..", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(repositoryPath(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// newOperatedMachine returns a machine whose store the test can also reach by SQL.
func newOperatedMachine(t *testing.T) (*machine, *sql.DB) {
	t.Helper()
	database := testserver.Shared(t, testserver.SQLite).Database(t)
	return newMachine(t, "FIRN_STORE="+database.URL), database.DB
}

// insertHaltedKey writes a key at 500 that had reached 90,000.
func insertHaltedKey(t *testing.T, db *sql.DB, key string) {
	t.Helper()
	if _, err := db.Exec(`INSERT INTO firn_marks VALUES (?, 500, 1, '{"halted":"90000"}')`, "default/key/"+key); err != nil {
		t.Fatal(err)
	}
}

// defineKeys creates a key from each JSON body.
func defineKeys(t *testing.T, s *server, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		if r := s.Do("POST", "/v1/admin/keys", body); r.Status != 201 {
			t.Fatalf("%s: %s", body, r.Body)
		}
	}
}

func scrapedValue(t *testing.T, scrape, series string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(scrape, "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatalf("no %s in:\n%s", series, scrape)
	}
	return value
}

func TestMetricsMatchTrafficRulesAndManual(t *testing.T) {
	t.Parallel()
	m, db := newOperatedMachine(t)
	s := m.Serve("--width", "2", "--region", "3")
	m.Must("keys", "create", `a"b\`)
	insertHaltedKey(t, db, "stopped")
	s.IDs("/v1/snowflake?count=7")
	s.IDs("/v1/segment/a%22b%5C?count=5")
	s.Get("/v1/segment/stopped")
	s.Get("/v1/segment/unknown")

	scrape := s.Get("/metrics").Body
	for series, want := range map[string]float64{
		`firn_ready`: 1,
		`firn_ids_issued_total{kind="snowflake"}`:                       7,
		`firn_ids_issued_total{kind="segment"}`:                         5,
		`firn_request_duration_seconds_count{protocol="http"}`:          4,
		`firn_request_errors_total{code="unknown_key",protocol="http"}`: 1,
		`firn_workers{state="free"}`:                                    30,
		`firn_key_remaining_ids{key="a\"b\\"}`:                          995,
		`firn_key_halted{key="stopped"}`:                                1,
	} {
		if got := scrapedValue(t, scrape, series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}

	requireContains(t, scrape, `space="`+initSpace(m)+`"`)

	// Some metrics need a mirror, and others a token and TLS.
	mirrored := newMachine(t)
	mirrored = mirrored.With("FIRN_STORE=sqlite:"+filepath.Join(mirrored.Home, "a.db"), "FIRN_MIRROR=sqlite:"+filepath.Join(mirrored.Home, "b.db"))
	s = mirrored.Serve()
	mirrored.Must("keys", "create", "order")
	s.IDs("/v1/segment/order")
	defineKeys(t, s, `{"key": "legacy", "max": 100}`, `{"key": "ticket:", "family": true}`)
	s.IDs("/v1/segment/ticket:1")
	cert, key := m.Certificate()
	guarded := m.Serve("--token", "secret", "--tls-cert", cert, "--tls-key", key)
	scrapes := []string{scrape, s.Get("/metrics").Body, guarded.Get("/metrics").Body}
	scrape = strings.Join(scrapes, "\n")

	rules, manual := repositoryFile(t, "deploy/alerts.yaml"), repositoryFile(t, "docs/monitoring.md")
	for _, name := range regexp.MustCompile(`firn_\w+`).FindAllString(rules+manual, -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `\b`).MatchString(scrape) {
			t.Errorf("the rules or the manual name %s, which a scrape lacks", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (firn_\w+)`).FindAllStringSubmatch(scrape, -1) {
		requireContains(t, manual, "`"+match[1]+"`")
	}
	ruleTests, _ := filepath.Glob(repositoryPath(t, "deploy/alerts*_test.yaml")) // the pattern is well formed
	tested := ""
	for _, path := range ruleTests {
		tested += repositoryFile(t, "deploy/"+filepath.Base(path))
	}
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		requireContains(t, manual, "### "+match[1]+"\n")
		requireContains(t, rules, "monitoring.md#"+strings.ToLower(match[1])+"\n")
		requireContains(t, tested, `"`+match[1]+`"`)
	}

	promtool := testserver.Program(t, "promtool")
	for _, args := range [][]string{
		{"check", "rules", repositoryPath(t, "deploy/alerts.yaml")},
		append([]string{"test", "rules"}, ruleTests...),
	} {
		if r := m.Finish(m.Program(promtool, args...)); r.Code != 0 {
			t.Errorf("promtool %v: %v", args, r)
		}
	}
	for _, scrape := range scrapes {
		cmd := m.Program(promtool, "check", "metrics")
		cmd.Stdin = strings.NewReader(scrape)
		if r := m.Finish(cmd); r.Code != 0 {
			t.Errorf("promtool check metrics: %v", r)
		}
	}
}

func TestMetricsOfTheKindsOfKey(t *testing.T) {
	t.Parallel()
	m, db := newOperatedMachine(t)
	s := m.Serve()
	defineKeys(t, s, `{"key": "legacy", "max": 100}`, `{"key": "old", "max": 10}`, `{"key": "invoice", "ordered": true}`,
		`{"key": "ticket:", "family": true, "ordered": true, "max": 10}`)
	s.Do("POST", "/v1/admin/keys/advance", `{"key": "legacy", "to": 76}`) // so it fills, though this server never issues from it
	s.IDs("/v1/segment/old?count=10")
	s.Do("POST", "/v1/admin/keys/retire", `{"key": "old"}`)
	for tenant := 1; tenant <= 8; tenant++ {
		s.IDs("/v1/segment/invoice")
		s.IDs(fmt.Sprintf("/v1/segment/ticket:%d?count=%[1]d", tenant))
	}
	if _, err := db.Exec(`INSERT INTO firn_marks VALUES ('default/key/ticket:lost', 500, 1, '{"halted":"90000","family":"ticket:"}')`); err != nil {
		t.Fatal(err)
	}
	s.Get("/v1/segment/ticket:lost")
	// Any listing that read the family's keys would fail on this one.
	if _, err := db.Exec(`INSERT INTO firn_marks VALUES ('default/key/ticket:damaged', 1, 1, 'no JSON')`); err != nil {
		t.Fatal(err)
	}
	requireContains(t, s.Get("/v1/admin/keys").Body, `"total":3,"halted":1`)

	scrape := s.Get("/metrics").Body
	for series, want := range map[string]float64{
		`firn_key_fullness_ratio{key="legacy"}`:        0.75,
		`firn_key_until_max_ids{key="legacy"}`:         25,
		`firn_key_issued_total{key="invoice"}`:         8,
		`firn_key_starved_total{key="invoice"}`:        0,
		`firn_family_issued_total{family="ticket:"}`:   36,
		`firn_family_keys_in_use{family="ticket:"}`:    9,
		`firn_family_keys_halted{family="ticket:"}`:    1,
		`firn_family_fullness_ratio{family="ticket:"}`: 0.8,
		`firn_ids_issued_total{kind="segment"}`:        54,
		`firn_keys_halted`:                             1,
	} {
		if got := scrapedValue(t, scrape, series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	for _, unwanted := range []string{`key="ticket:`, `firn_key_remaining_ids{key="invoice"}`, `firn_key_fullness_ratio{key="old"}`} {
		if strings.Contains(scrape, unwanted) {
			t.Errorf("the scrape has %s", unwanted)
		}
	}
	if status := s.Get("/v1/admin/status").Body; !strings.Contains(status, `"needs_store":true`) || strings.Contains(status, "invoice") {
		t.Errorf("want no runway of an ordered key in %s", status)
	}
}

func TestOperatorsSeeAStoreOutage(t *testing.T) {
	t.Parallel()
	page := openBrowserPage(t)
	c := loadAPIContract(t)
	postgres := testserver.Shared(t, testserver.Postgres)
	proxy := testserver.NewProxy(t, postgres.Addr)
	s := newMachine(t).Serve("--store", proxy.Route(postgres.URL(t)), "--max-window", "5s")
	c.call(s, 201, `POST /v1/admin/keys {"key": "order"}`)
	page.visit(s.URL)
	page.awaitText("#key-rows", "order")

	proxy.Blackhole()
	page.awaitText("#alarms", "The store is not answering", "Not ready")
	page.awaitText("#keys", "This list is from", "order")
	requireContains(t, c.call(s, 200, "GET /v1/admin/status"), `"ready":false,"reason"`)
	requireContains(t, c.call(s, 200, "GET /v1/admin/keys"), `"stale"`)
	// A renewal begins with a read, so that is the call that keeps failing.
	eventually(t, "scrapes show the outage", func() bool {
		scrape := s.Get("/metrics").Body
		return scrapedValue(t, scrape, "firn_ready") == 0 && scrapedValue(t, scrape, "firn_ceiling_remaining_seconds") == 0 &&
			scrapedValue(t, scrape, `firn_store_errors_total{operation="get"}`) > 0
	})

	proxy.Heal()
	page.awaitText("#state", "Ready")
	s.Kill()
	page.awaitText("#alarms", "The server does not answer")
}
