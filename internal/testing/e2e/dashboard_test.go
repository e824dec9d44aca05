package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestDashboardByKeyboard(t *testing.T) {
	t.Parallel()
	page := openBrowserPage(t)
	m, db := newOperatedMachine(t)
	s := m.Serve("--admin-token", "admin-secret", "--worker", "65")
	requireContains(t, s.Get("/").Header.Get("Content-Security-Policy"), "default-src 'none'")

	page.visit(s.URL)
	page.awaitText("#sign-in", "--admin-token")
	page.press("wrong" + kb.Enter)
	page.awaitText("#sign-in-error", "not this server's admin token")
	page.press("admin-secret" + kb.Enter)
	page.awaitText("#overview", "Ready", "Snowflake IDs would stop first", "2089-09-06")
	page.awaitText("#key-empty", "No keys yet")
	page.await(`(location.href + document.documentElement.outerHTML + token.value).includes("admin-secret")`, "false")

	const hostile = `<script>document.title="run"</script><img src=x>`
	page.pressIn("#key-search", kb.Tab+kb.Enter)
	page.press(hostile + kb.Tab + "9,007,199,254,740,993" + kb.Enter + kb.Enter)
	page.awaitText("#dialog-question", hostile, "9,007,199,254,740,993", "JavaScript rounds")
	if listed := m.Must("keys", "list"); listed != "" {
		t.Fatalf("a key was created before it was confirmed: %s", listed)
	}
	page.press(kb.Tab + kb.Enter)
	page.awaitText("#key-rows", hostile, "9,007,199,254,740,993")
	page.await(`document.querySelectorAll("main script, main img, dialog script, dialog img").length === 0`, "true")

	if ids := s.IDs("/v1/segment/" + url.PathEscape(hostile) + "?count=250"); ids[0] != 9007199254740993 {
		t.Errorf("the key began at %d", ids[0])
	}
	page.awaitText("#key-rows", "250 of 1K used")
	page.await(`document.querySelector(".bar div").style.width`, "25%")
	page.await(`document.querySelectorAll("#chart polyline").length`, "2")

	if _, err := db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9998)
		INSERT INTO firn_marks SELECT printf('default/key/tenant-%04d', i), i, 1, '{}' FROM n`); err != nil {
		t.Fatal(err)
	}
	insertHaltedKey(t, db, "zebra")
	page.awaitText("#key-rows tr.halted:first-child", "zebra", "Halted", "90,000")
	page.awaitText("#alarms", "1 key halted")
	page.pressIn("#key-rows button", kb.Enter)
	page.press("600" + kb.Enter + kb.Tab + kb.Enter)
	page.awaitText("#dialog-error", "had reached at least 90000")
	page.pressIn("#new-mark", "100000"+kb.Enter)
	page.awaitText("#dialog-question", "from 500 to 100,000")
	page.press(kb.Tab + kb.Enter)
	page.awaitText("#key-done", "Advanced")
	if ids := s.IDs("/v1/segment/zebra"); ids[0] != 100_000 {
		t.Errorf("the advanced key gave %d", ids[0])
	}
	page.pressIn("#key-pager button:last-child", kb.Enter)
	page.awaitText("#keys", "11–20 of 10,000", "tenant-0019")
	page.pressIn("#key-search", "NANT-777")
	page.awaitText("#keys", "10 of 10,000", "tenant-7770", "tenant-7779")

	page.awaitText("#worker-rows", "65", "This node, pinned", s.GRPC)
	page.pressIn("#worker-map button", kb.ArrowDown+kb.ArrowRight)
	page.awaitText("#worker-detail", "Worker 65 · This node", s.GRPC, "ceiling")

	page.pressIn("#decode-id", ` "529448671641604103"`)
	page.awaitText("#decode-values", "2024-01-01T00:00:00.000Z", "worker · 5 bits\n1", "sequence · 12 bits\n7")
	page.await(`[...document.querySelectorAll("#decode-bits .field-sequence")].map(bit => bit.textContent).join("")`, "000000000111")
	page.press(kb.Tab + "sony")
	page.awaitText("#decode-values", "machine · 16 bits\n4103")
	page.pressIn("#decode-id", "1.2E+18")
	page.awaitText("#decode-error", "spreadsheet")
	page.await(`["span-from", "span-to"].map(id => document.getElementById(id).value = "2024-01-01T00:00:00") + decoder.dispatchEvent(new Event("input"))`, "true")
	bounds := strings.Fields(m.Must("range", "--layout", "sonyflake", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00.999Z"))
	page.awaitText("#span-result", "BETWEEN "+bounds[0]+" AND "+bounds[1])

	page.pressIn("#theme", kb.Enter)
	page.await(`getComputedStyle(document.body).backgroundColor`, "rgb(10, 16, 27)")
	page.do(chromedp.EmulateViewport(360, 740))
	page.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`, "true")
	page.pressIn("#sign-out", kb.Enter)
	page.awaitText("#sign-in", "Sign in")

	page.visit(newMachine(t).Serve("--layout", "time:31,worker:22,sequence:10,epoch=2020-01-01,tick=1s", "--worker", "4099").URL)
	page.awaitText("#workers", "0–4,194,303, 4,096 to a square")
	page.pressIn("#worker-map .own", kb.Enter)
	page.awaitText("#worker-span", "4,096–8,191")
	page.press(kb.Enter + kb.End)
	page.awaitText("#worker-detail", "Worker 4099 · This node")
	page.press(kb.Escape + kb.Escape)
	page.awaitText("#worker-detail", "Workers 4,096–8,191 · 1 taken")

	page.visit(newMachine(t).Serve("--layout", "mastodon", "--only", "snowflake").URL)
	page.await(`[...document.getElementById("worker-map").children].map(square => square.className) == "own"`, "true")
	page.awaitText("#keys", "only snowflake IDs")

	page.visit(m.Serve("--only", "segment").URL)
	page.awaitText("#workers", "only segment IDs")
}
