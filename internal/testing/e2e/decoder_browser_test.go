package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// paste replaces a field's text as the clipboard does: in one piece, and subject to the field's own limits.
func (p *browserPage) paste(id, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => e?.checkVisibility() && (e.focus(), e.select(), document.execCommand("insertText", false, %q)))(document.getElementById(%q))`, text, id), "true")
}

func TestDecoderReadsWhatPeoplePaste(t *testing.T) {
	t.Parallel()
	const message = "https://discord.com/channels/81384788765712384/381887113391505410/175928847299117063"
	s := newMachine(t).Serve()
	page := openBrowserPage(t)
	page.visit(s.URL)

	for _, text := range []string{
		"529.448.671.641.604.103", "529'448'671'641'604'103", "“529448671641604103”", "5294 4867 1641 6041 03",
		"5294486716\n41604103", "529448671\u200b641604103", strings.Repeat(" ", 90) + "529448671641604103", "0EP7TRC000407",
	} {
		page.paste("decode-id", "1.2E+18") // so that the last result cannot pass for this one
		page.awaitText("#decode-error", "rounded")
		page.paste("decode-id", text)
		page.awaitText("#decode-values", "2024-01-01T00:00:00.000Z", "worker · 5 bits\n1", "sequence · 12 bits\n7")
	}

	page.paste("decode-id", message)
	page.awaitText("#decode-values", "2016-04-30T11:18:25.796Z", "process · 5 bits\n0")
	page.awaitText("#decode-note", "175928847299117063", "discord")

	page.paste("decode-id", "<b>order</b> 529448671641604103")
	page.awaitText("#decode-note", "529448671641604103 was taken from the text")

	for text, cause := range map[string]string{
		"529448671641604103 175928847299117063": "several numbers",
		"<b>bold</b>":                           `"<b>bold</b>" is not an ID`,
		strings.Repeat("９", 3000):               "over 2,048 bytes",
	} {
		page.paste("decode-id", text)
		page.awaitText("#decode-error", cause)
		page.await(`["decode-values", "decode-note"].every(id => document.getElementById(id).textContent === "")`, "true")
	}
}

func TestInspectRouteReadsWhatPeoplePaste(t *testing.T) {
	t.Parallel()
	const tweet = "https://x.com/API/status/1050118621198921728"
	c, s := loadAPIContract(t), newMachine(t).Serve()
	for _, route := range []string{"GET /v1/inspect/", "GET /v1/inspect?id="} {
		requireContains(t, c.call(s, 200, route+url.QueryEscape(tweet)), `"time":"2018-10-10T20:19:24.211Z"`, `"layout":"twitter"`)
		requireContains(t, c.call(s, 200, route+"-9223372036854775807"), `"id":"9223372036854775809"`, "signed")
		requireContains(t, c.call(s, 400, route), "not an ID")
	}
	requireContains(t, c.call(s, 200, "GET /v1/inspect?id=1641633266425417700"), "may have been rounded")
	for _, call := range []string{"GET /v1/inspect/1641633266425417700", "GET /v1/inspect?layout=js&id=" + url.QueryEscape(tweet)} {
		if body := c.call(s, 200, call); !strings.HasSuffix(strings.TrimSpace(body), "}}") {
			t.Errorf("%s has a member after the fields: %s", call, body)
		}
	}
}
