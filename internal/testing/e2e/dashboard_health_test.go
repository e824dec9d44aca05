package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

// backUp copies the marks, and returns the function that puts the copy back under running servers.
func backUp(t *testing.T, db *sql.DB) (restore func()) {
	t.Helper()
	execute := func(statements string) {
		if _, err := db.Exec(statements); err != nil {
			t.Fatal(err)
		}
	}
	execute("CREATE TABLE backup AS SELECT * FROM firn_marks")
	return func() {
		execute("BEGIN IMMEDIATE; DELETE FROM firn_marks; INSERT INTO firn_marks SELECT * FROM backup; COMMIT")
	}
}

func awaitMetric(t *testing.T, s *server, series string, want float64) {
	t.Helper()
	patiently(t, fmt.Sprintf("%s is %v", series, want), func() bool { return scrapedValue(t, s.Get("/metrics").Body, series) == want })
}

func TestDashboardsShowARestoreAndTheirAdviceIsSafe(t *testing.T) {
	t.Parallel()
	page, contract := openBrowserPage(t), loadAPIContract(t)
	m, db := newOperatedMachine(t)
	space := initSpace(m)
	m = m.With("FIRN_SPACE=" + space)
	m.Must("keys", "create", "order")
	// The last node is never asked for an ID, and holds no worker: only the others can tell it.
	nodes := []*server{m.Serve(), m.Serve(), m.Serve("--only", "segment")}
	restore := backUp(t, db)
	ids := slices.Concat(nodes[0].IDs("/v1/segment/order?count=5000"), nodes[1].IDs("/v1/segment/order?count=500"))
	page.visit(nodes[0].URL)
	page.awaitText("#identity", "space "+space)
	page.await(`alarms.children.length === 0`, "true")

	restore()
	for _, node := range slices.Backward(nodes) {
		page.visit(node.URL)
		page.awaitText("#alarms :first-child", "The store has lost writes", "firn store recover --by N")
		page.awaitText("#alarms", "1 key halted")
		page.await(`/advance/i.test(alarms.innerText)`, "false")
		page.await(`document.title`, "Lost writes")
		awaitMetric(t, node, "firn_lost_writes", 1)
		requireContains(t, contract.call(node, 200, "GET /v1/admin/status"), `"loss":{"sign"`)
	}
	page.pressIn("#key-rows button", kb.Enter)
	page.awaitText("#dialog-advice", "no safe cure", "firn store recover --by N")
	page.await(`/\d/.test(document.getElementById("key-form").innerText + document.getElementById("new-mark").value)`, "false")
	page.press(kb.Escape)

	m.Must("store", "recover", "--by", "1000000")
	page.await(`/lost writes|halted/i.test(alarms.innerText + document.title)`, "false")
	for _, node := range nodes {
		awaitMetric(t, node, "firn_lost_writes", 0)
		var more []firn.ID
		patiently(t, "the key issues again", func() bool {
			more, _ = node.TryIDs("/v1/segment/order?count=20000")
			return len(more) > 0
		})
		ids = append(ids, more...)
	}
	requireDistinct(t, ids)
}

func TestDashboardShowsTheMirrorAndAMove(t *testing.T) {
	t.Parallel()
	page, contract := openBrowserPage(t), loadAPIContract(t)
	second := testserver.Shared(t, testserver.Postgres).Database(t)
	const password = "never-shown"
	mirror := strings.Replace(second.URL, "@", ":"+password+"@", 1)
	m, _ := newOperatedMachine(t)
	m.Must("keys", "create", "order")
	single := m.Serve()

	m.Must("store", "sync", "--mirror", mirror)
	page.visit(single.URL)
	page.awaitText("#alarms", "only one of its stores")
	awaitMetric(t, single, "firn_half_mirror", 1)
	contract.call(single, 200, "GET /v1/admin/status")
	single.Stop()
	m.Must("store", "sync", "--mirror", mirror) // or the writes of that server would count as a loss

	s := m.Serve("--mirror", mirror)
	awaitMetric(t, s, "firn_mirror_in_sync", 1)
	awaitMetric(t, s, "firn_half_mirror", 0)
	page.visit(s.URL)
	page.awaitText("#identity", "mirrored")
	if preview := contract.call(s, 200, `POST /v1/admin/keys/preview {"family": true}`); strings.Contains(preview, "warning") {
		t.Errorf("a family with a mirror is warned of: %s", preview)
	}

	// A store that is empty and takes no writes stays out of sync for as long as the test needs.
	if _, err := second.DB.Exec("TRUNCATE firn_marks; ALTER TABLE firn_marks ADD CONSTRAINT frozen CHECK (false)"); err != nil {
		t.Fatal(err)
	}
	page.awaitText("#alarms", "The mirror is out of sync", "frozen")
	awaitMetric(t, s, "firn_mirror_in_sync", 0)
	shown := contract.call(s, 200, "GET /v1/admin/status")
	if _, err := second.DB.Exec("ALTER TABLE firn_marks DROP CONSTRAINT frozen"); err != nil {
		t.Fatal(err)
	}
	page.awaitText("#alarms", second.Name, "has lost or missed writes")
	awaitMetric(t, s, "firn_mirror_in_sync", 1)
	page.await(`/out of sync|may have been repeated/.test(alarms.innerText)`, "false")
	scrape := s.Get("/metrics").Body
	if scrapedValue(t, scrape, `firn_mirror_losses_total{store="mirror"}`) == 0 || scrapedValue(t, scrape, `firn_mirror_losses_total{store="main"}`) != 0 ||
		scrapedValue(t, scrape, "firn_mirror_repaired_records_total") == 0 || scrapedValue(t, scrape, "firn_lost_writes") != 0 {
		t.Errorf("want losses and repairs of the mirror alone in:\n%s", scrape)
	}
	if strings.Contains(shown+scrape+s.Log(), password) {
		t.Error("the mirror's password is shown")
	}

	m, _ = newOperatedMachine(t)
	s = m.Serve()
	awaitMetric(t, s, "firn_store_refused", 0)
	m.Must("store", "move", "--to", "sqlite:"+filepath.Join(m.Home, "elsewhere.db"))
	page.visit(s.URL)
	page.awaitText("#alarms :first-child", "This node refuses its store", "has moved", "elsewhere.db")
	page.awaitText("#key-error", "has moved")
	page.await(`alarms.innerText.includes("not answering")`, "false")
	awaitMetric(t, s, "firn_store_refused", 1)
	requireContains(t, contract.call(s, 200, "GET /v1/admin/status"), `"refusal"`)
}
