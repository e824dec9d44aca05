package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// choose presses the button of that name.
func (p *browserPage) choose(name string) {
	p.t.Helper()
	p.pressIn(fmt.Sprintf(`button[aria-label=%q]`, name), kb.Enter)
}

// confirm waits for the dialog's question, says yes, and waits until the dialog has closed.
func (p *browserPage) confirm(question ...string) {
	p.t.Helper()
	p.awaitText("#dialog-question", question...)
	p.press(kb.Tab + kb.Enter)
	p.await(`document.getElementById("key-dialog").open`, "false")
}

func TestDashboardManagesEveryKindOfKey(t *testing.T) {
	t.Parallel()
	page := openBrowserPage(t)
	m, _ := newOperatedMachine(t)
	s := m.Serve()
	page.visit(s.URL)

	const markup = "<img src=x>"
	page.pressIn("#key-create", kb.Enter)
	page.awaitText("#preview", "First ID\n1")
	page.press("order")
	page.pressIn("#new-period", "Y"+kb.Tab+"4"+kb.Tab+"Asia/Shanghai"+kb.Tab+markup+"{n}")
	page.awaitText("#preview-error", "needs {yyyy}")
	page.press("/{yyyy}")
	page.awaitText("#preview", markup+"0001/20", "9,999 a year")
	page.press(kb.Enter)
	page.confirm("“order” (yearly)")
	page.awaitText("#key-rows", "Yearly", markup+"0001/20")
	requireContains(t, s.Get("/v1/admin/keys/show?key=order").Body, `"period":"year","digits":4,"zone":"Asia/Shanghai"`)

	page.pressIn("#key-create", kb.Enter)
	page.press("order")
	page.awaitText("#preview-error", "exists")
	page.pressIn("#new-key", "invoice"+kb.Tab+"101"+kb.Tab+"5"+kb.Tab+"100")
	page.awaitText("#preview-error", "max 100 is below start 101")
	page.pressIn("#new-max", "200")
	page.pressIn("#new-ordered", " ")
	page.pressIn("#new-key", kb.Enter)
	page.confirm("(ordered, bounded) with the first ID 101?")
	s.IDs("/v1/segment/invoice?count=95")
	page.awaitText("#key-rows", "95% · up to 200", "Holds no IDs")
	page.awaitText("#alarms", "“invoice” has used 95%")

	page.choose("Manage invoice")
	page.awaitText("#key-facts", "Ordered, Bounded", "196", "95%")
	page.pressIn("#set-max", "150"+kb.Enter)
	page.awaitText("#dialog-question", "max from 200 to 150")
	page.press(kb.Tab + kb.Enter)
	page.awaitText("#dialog-error", "IDs up to 195 have been reserved")
	page.pressIn("#set-max", "1,100"+kb.Tab+"INV-{n:6}"+kb.Enter)
	page.confirm("max from 200 to 1,100", "format from none to “INV-{n:6}”")
	page.awaitText("#key-rows", "9.5% · up to 1,100", "INV-000196")
	page.await(`alarms.children.length === 0`, "true")

	page.choose("Manage invoice")
	page.pressIn("#key-retire", kb.Enter)
	page.confirm("Retire “invoice”?")
	page.awaitText("#key-retired", "1 retired")
	page.await(`document.getElementById("key-rows").innerText.includes("invoice")`, "false")
	requireContains(t, s.Get("/v1/segment/invoice").Body, "is retired")
	page.pressIn("#key-retired", kb.Enter)
	page.choose("Manage invoice")
	page.pressIn("#key-retire", kb.Enter)
	page.confirm("Revive “invoice”?")
	eventually(t, "the key goes on where it stopped", func() bool {
		ids, err := s.TryIDs("/v1/segment/invoice")
		return err == nil && ids[0] == 196
	})

	const family = markup + "&:"
	page.pressIn("#key-create", kb.Enter)
	page.press(family)
	page.pressIn("#new-family", " ")
	page.pressIn("#new-key", kb.Enter)
	page.confirm("(family)", "This family has no mirror")
	page.choose("Browse " + family)
	page.awaitText("#family-empty", "No keys yet")
	for tenant := range 105 { // more than the page reads at once
		s.IDs(fmt.Sprintf("/v1/segment/%s%03d", url.PathEscape(family), tenant))
	}
	page.pressIn("#family-reload", kb.Enter)
	page.awaitText("#family", family+"009", "1–10 of 100 or more")
	for first := 11; first <= 101; first += 10 {
		page.pressIn("#family-pager button:last-child", kb.Enter)
		page.awaitText("#family-pager", fmt.Sprint(first, "–"))
		if first == 91 {
			page.awaitText("#family-pager", "of 105")
		}
	}
	page.awaitText("#family-rows", family+"100", family+"104")
	page.pressIn("#family-filter", "042")
	page.await(`document.getElementById("family-rows").rows.length === 1`, "true")
	page.choose("Manage " + family + "042")
	page.pressIn("#key-retire", kb.Enter)
	page.confirm("Retire")
	page.awaitText("#family-rows", "Retired")
	page.pressIn("#family-back", kb.Enter)
	page.awaitText("#key-rows", "105 keys in use on this node")
	page.await(`document.getElementById("key-rows").rows.length === 3`, "true")
	page.await(`document.querySelectorAll("main img, dialog img").length === 0`, "true")
	page.do(chromedp.EmulateViewport(360, 740))
	page.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`, "true")
}
