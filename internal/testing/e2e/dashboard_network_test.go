package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

// A gateway stands between the browser and a server, and holds or drops the requests that a test names.
type gateway struct {
	URL   string
	holds atomic.Value // the start of "METHOD /path", or ""
	cut   atomic.Bool
}

func newGateway(t *testing.T, s *server) *gateway {
	target, err := url.Parse(s.URL)
	must(t, err)
	g := new(gateway)
	g.holds.Store("")
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target); r.Out.Host = r.In.Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for g.isHeld(r) {
			time.Sleep(10 * time.Millisecond)
		}
		if g.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		g.holds.Store("")
		front.Close()
	})
	g.URL = front.URL
	return g
}

func (g *gateway) isHeld(r *http.Request) bool {
	held := g.holds.Load().(string)
	return held != "" && strings.HasPrefix(r.Method+" "+r.URL.Path, held)
}

func TestDashboardOnABadNetwork(t *testing.T) {
	t.Parallel()
	page := openBrowserPage(t)
	m := newMachine(t)
	m.Must("keys", "create", "order")
	const tokens = "name=ops token=ops-secret\nname=viewer token=viewer-secret read-only\n"
	s := m.Serve("--admin-token-file", m.WriteFile("admins", tokens))
	g := newGateway(t, s)
	page.visit(g.URL)
	page.awaitText("#sign-in", "Sign in")
	page.press("ops-secret" + kb.Enter)
	page.awaitText("#state", "Ready")

	t.Log("a slow save")
	page.choose("Advance order")
	page.press("500" + kb.Enter)
	page.awaitText("#dialog-question", "to 500")
	g.holds.Store("POST /v1/admin/keys/advance")
	page.press(kb.Tab + kb.Enter)
	page.awaitText("#dialog-submit", "Saving")
	page.press(kb.Escape + kb.Escape + kb.Tab + kb.Enter)
	page.await(`document.getElementById("key-dialog").open`, "true")
	g.holds.Store("")
	page.awaitText("#key-rows", "500")
	page.press(kb.Escape) // on a very busy machine the page has given up waiting, and says so

	t.Log("hung replies")
	page.paste("decode-id", "529448671641604103")
	page.awaitText("#decode-values", "2024-01-01")
	g.holds.Store("GET /v1/")
	page.paste("decode-id", "5")
	page.awaitText("#state", "No answer")
	page.await(`decoded.matches(".overdue") || !decoded.innerText.includes("2024")`, "true")
	page.await(`document.getElementById("key-list").matches(".overdue, .stale")`, "true")

	t.Log("a short cut")
	g.cut.Store(true)
	g.holds.Store("")
	page.awaitText("#decode-error", "does not answer")
	page.awaitText("#key-error", "This list is from")
	g.cut.Store(false)
	page.awaitText("#decode-values", "2020-01-01")
	page.await(`!/does not answer|list is from/.test(dashboard.innerText) && !document.querySelector(".offline, .stale, .overdue")`, "true")
	page.await(`document.getElementById("key-done").innerText === ""`, "true")

	t.Log("a removed token, and a wrong one while the server is away")
	m.WriteFile("admins", strings.SplitAfter(tokens, "\n")[1])
	page.awaitText("#sign-in-error", "no longer takes your token")
	g.cut.Store(true)
	page.pressIn("#token", "wrong"+kb.Enter)
	page.awaitText("#sign-in-error", "does not answer")
	page.await(`/order|Ready/.test(document.body.innerText)`, "false")
	g.cut.Store(false)

	t.Log("a read-only token")
	page.pressIn("#token", "viewer-secret"+kb.Enter)
	page.awaitText("header", "Read-only")
	page.choose("Settings order")
	page.awaitText("#key-dialog", "read-only", "500")
	page.await(`/Create key|Advance|Manage|Retire|Review/.test(document.body.innerText)`, "false")
	page.await(`document.getElementById("set-step").matches(":disabled")`, "true")
	requireContains(t, loadAPIContract(t).call(s, 200, "GET /v1/admin/status", "Authorization: Bearer viewer-secret"), `"read_only":true`)
}
