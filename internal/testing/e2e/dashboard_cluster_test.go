package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

// text returns what an element shows.
func (p *browserPage) text(selector string) string {
	p.t.Helper()
	p.awaitText(selector, "")
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).innerText`, selector)))
	must(p.t, err)
	return text
}

// awaitRow waits until the rows of a table that name a server's process have all the parts.
func (p *browserPage) awaitRow(table string, s *server, parts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`[...document.querySelectorAll("%s tr")].map(row => row.innerText).filter(text => /pid %d(?!\d)/.test(text))`, table, s.Process.Pid), parts...)
}

func TestDashboardShowsTheClusterThroughAnOutage(t *testing.T) {
	t.Parallel()
	page, contract := openBrowserPage(t), loadAPIContract(t)
	postgres := testserver.Shared(t, testserver.Postgres)
	database, proxy := postgres.Database(t), testserver.NewProxy(t, postgres.Addr)
	const password = "never-shown"
	url := strings.Replace(database.URL, "@", ":"+password+"@", 1)
	m := newMachine(t, "FIRN_STORE="+url)
	killed := m.Serve("--worker", "96")
	id := killed.IDs("/v1/snowflake")[0]
	killed.awaitOwnSign()
	killed.Kill()
	own, keysOnly, stopped := m.Serve("--store", proxy.Route(url), "--workers", "8-9", "--width", "2"), m.Serve("--only", "segment"), m.Serve()
	released := m.Released().Serve("--worker", "200")
	defineKeys(t, own, `{"key": "order", "step": 10}`, `{"key": "tiny", "max": 3}`)
	own.awaitOwnSign() // or these two could take over the record of the one that stops
	keysOnly.awaitOwnSign()
	stopped.Stop()

	page.visit(own.URL)
	page.awaitRow("#servers", own, "This node", "Ready", "8–9", own.GRPC, strings.TrimSpace(strings.TrimPrefix(strings.Split(own.Banner(), " is ready")[0], "Firn")))
	page.awaitRow("#servers", keysOnly, "Ready", "segment IDs only", keysOnly.URL)
	page.awaitRow("#servers", stopped, "Stopped")
	page.awaitRow("#servers", released, "Renewing", "unknown", "200", released.GRPC)
	page.awaitRow("#servers", killed, "Silent", "96", " ago")
	page.awaitText("#alarms", "1 other server fell silent")
	page.awaitText("#stores", database.Name, "Answering", "There is no mirror")
	shown := contract.call(own, 200, "GET /v1/admin/servers") + contract.call(own, 200, "GET /v1/admin/workers")

	page.paste("decode-id", id.String())
	page.awaitText("#decode-worker", "worker number 96")
	page.pressIn("#decode-worker a", kb.Enter)
	page.awaitText("#worker-detail", "Worker 96 ")
	page.awaitRow("#workers", killed, "not released", " ago")
	page.await(`document.getElementById("worker-rows").rows.length`, "1")

	own.IDs("/v1/segment/tiny?count=3")
	page.awaitText("#runway", "0 s", "“tiny” has stopped")
	page.awaitText("#state", "Degraded")
	page.awaitText("#alarms", "Callers of “tiny” get errors")
	contract.call(own, 200, `POST /v1/admin/keys/retire {"key": "tiny"}`)
	page.awaitText("#state", "Ready")

	own.IDs("/v1/segment/order")
	proxy.Cut()
	eventually(t, "the key runs dry", func() bool {
		_, err := own.TryIDs("/v1/segment/order")
		return err != nil
	})
	page.awaitText("#runway", "0 s", "“order” has stopped")
	page.awaitText("#stores", "Not answering")
	page.awaitText("#server-error", "This list is from")
	page.awaitRow("#servers", keysOnly, "Was ready")
	page.await(`/Ready/.test(state.innerText + servers.innerText)`, "false")
	awaitMetric(t, own, "firn_sign_of_life_failing", 1)
	shown += contract.call(own, 200, "GET /v1/admin/status") + contract.call(own, 200, "GET /v1/admin/servers") + page.text("main")

	proxy.Heal()
	eventually(t, "the key issues again", func() bool {
		_, err := own.TryIDs("/v1/segment/order")
		return err == nil
	})
	page.awaitText("#state", "Ready")
	page.await(`document.querySelectorAll(".stale").length === 0 && !/not answering|get errors/i.test(dashboard.innerText)`, "true")
	page.visit(keysOnly.URL)
	page.awaitRow("#servers", own, "8–9")
	page.awaitRow("#servers", killed, "Silent")
	if silent := scrapedValue(t, keysOnly.Get("/metrics").Body, `firn_servers{state="silent"}`); silent < 1 {
		t.Errorf("the metrics count %v silent servers", silent)
	}
	if strings.Contains(shown+fmt.Sprint(listRecords(t, openStore(t, url))), password) {
		t.Error("the store's password is shown or stored")
	}
	released.IDs("/v1/segment/order")
}

func (s *server) awaitOwnSign() {
	s.t.Helper()
	patiently(s.t, "the server lists itself", func() bool { return strings.Contains(s.Get("/v1/admin/servers").Body, `"own":true`) })
}

func TestARestoreIsRecoveredByFollowingThePage(t *testing.T) {
	t.Parallel()
	page, contract := openBrowserPage(t), loadAPIContract(t)
	postgres := testserver.Shared(t, testserver.Postgres)
	database := postgres.Database(t)
	execute := func(statements string) {
		_, err := database.DB.Exec(statements)
		must(t, err)
	}
	m := newMachine(t, "FIRN_STORE="+database.URL, "FIRN_NAMESPACE=shop", "FIRN_MAX_WINDOW=20m")
	m.Must("keys", "create", "order")
	nodes := []*server{m.Serve(), m.Serve()}
	execute("CREATE TABLE backup AS SELECT * FROM firn_marks")
	var ids, snowflakes []firn.ID
	take := func(count int) {
		for _, node := range nodes {
			for path, into := range map[string]*[]firn.ID{"/v1/segment/order": &ids, "/v1/snowflake": &snowflakes} {
				patiently(t, path+" gives IDs", func() bool {
					more, err := node.TryIDs(fmt.Sprint(path, "?count=", count))
					*into = append(*into, more...)
					return err == nil
				})
			}
		}
	}
	take(5000)
	execute("BEGIN; LOCK firn_marks; DELETE FROM firn_marks; INSERT INTO firn_marks SELECT * FROM backup; COMMIT")

	for _, node := range nodes {
		page.visit(node.URL)
		page.awaitText("#recovery", "Recover the store")
		page.await(`/Ready/.test(state.innerText + servers.innerText)`, "false")
		contract.call(node, 200, "GET /v1/admin/status")
	}
	// The operator's shell has only the variable that the page names.
	follow := func(selector, store string) result {
		shell := newMachine(t, page.text("#recovery-variables")+"="+store, "PATH="+filepath.Dir(binaryPath(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
		return shell.Finish(shell.Program(testserver.Program(t, "sh"), "-c", page.text(selector)))
	}
	other := postgres.URL(t)
	m.Must("keys", "create", "order", "--store", other)
	requireContains(t, follow("#recovery-command", other).String(), "exit 1", "check the store")

	page.pressIn("#recovery-gap", "2 000 000")
	page.awaitText("#recovery-command", "--by 2000000 ", "--max-window 20m")
	requireContains(t, follow("#recovery-trial", database.URL).String(), "exit 0", "Would raise 1 key")
	requireContains(t, follow("#recovery-command", database.URL).String(), "exit 0", "Raised 1 key")
	page.await(`!recovery.checkVisibility() && !/lost writes|halted/i.test(alarms.innerText)`, "true")
	before := slices.Max(ids)
	take(20_000)
	if first := slices.Min(ids[10_000:]); first <= before {
		t.Errorf("the key went on at %d, though it had reached %d", first, before)
	}
	requireDistinct(t, ids)
	requireDistinct(t, snowflakes)
	page.awaitText("#state", "Ready")
}

func TestAServerWithOnlyATableSaysThatItIsNotListed(t *testing.T) {
	t.Parallel()
	page, contract := openBrowserPage(t), loadAPIContract(t)
	database := testserver.Shared(t, testserver.Postgres).Database(t)
	_, err := database.DB.Exec(createLeafTable)
	must(t, err)
	s := newMachine(t, "FIRN_STORE="+database.URL, "FIRN_SEGMENT_TABLE=leaf_alloc").Serve("--only", "segment")
	page.visit(s.URL)
	page.awaitText("#servers", "no place for a sign of life")
	page.awaitText("#stores", "table leaf_alloc of", "Answering")
	page.awaitText("#state", "Ready")
	contract.call(s, 404, "GET /v1/admin/servers")
	s.Stop()
	if _, err := database.DB.Exec("SELECT 1 FROM firn_marks"); err == nil {
		t.Error("the server made a table in the other system's database")
	}
}

func TestEveryStoreHoldsSignsOfLife(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, node *testserver.Server) {
		url := node.URL(t)
		m, st := newMachine(t, "FIRN_STORE="+url), openStore(t, url)
		for range 2 {
			s := m.Serve("--only", "segment")
			patiently(t, "the server is ready in the first record", func() bool { return listRecords(t, st)["default/server/0"].Attrs["state"] == "ready" })
			s.Stop()
			if records := listRecords(t, st); records["default/server/0"].Attrs["state"] != "stopped" || records["default/server/1"].Version != 0 {
				t.Fatalf("after a stop the store has %v", records)
			}
		}
	})
}
