package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdpage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestDashboardIsEasyToRead(t *testing.T) {
	t.Parallel()
	page := openBrowserPage(t)
	m, db := newOperatedMachine(t)
	s := m.Serve("--layout", "time:31,worker:22,sequence:10,epoch=2020-01-01,tick=1s", "--workers", "5000-5039", "--width", "40")
	defineKeys(t, s, `{"key": "order"}`, `{"key": " order"}`, `{"key": "a b"}`, `{"key": "a  b"}`, `{"key": "a\u200bb"}`,
		`{"key": "customer-invoices", "start": "123456789012345678"}`)
	_, err := db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2994)
		INSERT INTO firn_marks SELECT printf('default/key/tenant-%04d', i), i, 1, '{}' FROM n`)
	must(t, err)

	t.Log("blocked storage, and a link to a panel")
	page.do(chromedp.EmulateViewport(1280, 600))
	_, err = chromedp.Call(page.ctx, cdpage.AddScriptToEvaluateOnNewDocument, cdpage.AddScriptToEvaluateOnNewDocumentParams{
		Source: `for (const area of ["localStorage", "sessionStorage"]) Object.defineProperty(window, area, { get() { throw new Error("blocked"); } })`,
	})
	must(t, err)
	page.visit(s.URL + "/#decoder")
	page.awaitText("#worker-rows", "5000")
	page.await(`(top => scrollY > 0 && top >= 0 && top < 300)(decoder.getBoundingClientRect().top)`, "true")
	page.pressIn("#theme", kb.Enter)
	page.awaitText("#theme", "dark")

	t.Log("names that look alike")
	page.awaitText("#key-rows", "␣order", "a b", "a␣␣b", "a⟨U+200B⟩b")
	page.choose("Advance a␣␣b")
	page.press("99999999999999999999" + kb.Enter)
	page.awaitText("#dialog-error", "New mark can be at most 9,223,372,036,854,775,807.")
	page.pressIn("#new-mark", "7"+kb.Enter)
	page.confirm("Advance “a␣␣b”")
	page.choose("Manage order")
	page.pressIn("#set-format", "O-{n:3}")
	page.awaitText("#set-preview", "O-001")
	page.press(kb.Escape)
	page.pressIn("#key-create", kb.Enter)
	page.press("order")
	page.awaitText("#preview-error", "exists already", "choose Advance")
	page.press(kb.Escape)

	t.Log("narrow windows and forced colours")
	const linesOfNameAndMark = `[...[...document.querySelectorAll("#key-rows tr")].find(row => row.innerText.includes("customer")).cells].slice(0, 2)
		.map(cell => { const text = new Range(); text.selectNodeContents(cell.querySelector("bdi") ?? cell); return text.getClientRects().length; })`
	for _, width := range []int64{768, 850, 932} {
		page.do(chromedp.EmulateViewport(width, 900))
		page.await(linesOfNameAndMark+` == "1,1" && document.documentElement.scrollWidth <= innerWidth`, "true")
	}
	_, err = chromedp.Call(page.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "forced-colors", Value: "active"}}})
	must(t, err)
	page.await(`matchMedia("(forced-colors: active)").matches &&
		new Set([".own", ".free"].map(state => getComputedStyle(document.querySelector("#worker-map " + state)).background)).size === 2`, "true")

	t.Log("many rows")
	page.pressIn("#key-pager input", "250"+kb.Enter)
	page.awaitText("#keys", "2,491–2,500 of 3,000", "tenant-2494")
	page.pressIn("#key-search", "order")
	page.await(`[...document.querySelectorAll("#key-rows td:first-child")].map(cell => cell.innerText) == "order,␣order"`, "true")
	page.pressIn("#worker-pager select", "5")
	page.awaitText("#workers", "1–40 of 40", "5039")
	at, err := chromedp.Run(page.ctx, chromedp.Evaluate[[2]float64](
		`(square => (square.scrollIntoView(), (box => [box.x + 3, box.y + 3])(square.getBoundingClientRect())))(document.querySelector("#worker-map .own"))`))
	must(t, err)
	page.do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	page.awaitText("#worker-span", "4,096–8,191")

	t.Log("the decoder")
	page.paste("decode-id", "9223372036854775807")
	page.awaitText("#decode-error", "in the future", "another layout")
	page.paste("span-from", "2024-10-27")
	page.paste("span-to", "2024-10-27")
	page.paste("span-zone", "Europe/Berlin")
	bounds := strings.Fields(m.Must("range", "--zone", "Europe/Berlin", "2024-10-27", "2024-10-27"))
	page.awaitText("#span-outcome", "BETWEEN "+bounds[0]+" AND "+bounds[1], "25 h")
}
