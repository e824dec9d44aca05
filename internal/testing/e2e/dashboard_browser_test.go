package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/firn/firn/internal/testing/testserver"
)

// A browserPage is a tab of headless Chromium. An error in its console fails the test.
type browserPage struct {
	t   *testing.T
	ctx context.Context
}

func openBrowserPage(t *testing.T) *browserPage {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testserver.Program(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // as root Chromium will not start with its sandbox
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			// Chromium notes every refused request, and the tests ask for some.
			if err == nil && (message.Type == "error" || message.Type == chromedp.ConsoleException) && !strings.Contains(message.Text, "Failed to load resource") {
				t.Errorf("in the console: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		watching.Wait()
	})
	return &browserPage{t, ctx}
}

func (p *browserPage) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func (p *browserPage) visit(url string) { p.t.Helper(); p.do(chromedp.Navigate(url)) }

// press sends keys to whatever has the focus.
func (p *browserPage) press(keys string) { p.t.Helper(); p.do(chromedp.KeyEvent(keys)) }

// pressIn focuses an element, with any text in it selected, and sends keys.
func (p *browserPage) pressIn(selector, keys string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => (e?.focus(), e?.select?.(), e === document.activeElement))(document.querySelector(%q))`, selector), "true")
	p.press(keys)
}

// await waits until a JavaScript expression, as text, has all the parts.
func (p *browserPage) await(expression string, parts ...string) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for _, part := range parts {
		for ; ; time.Sleep(25 * time.Millisecond) {
			text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
			if strings.Contains(text, part) {
				break
			}
			if time.Now().After(deadline) {
				p.t.Fatalf("want %q in %s, which is %q (error %v)", part, expression, text, err)
			}
		}
	}
}

// awaitText waits until an element is on show with all the parts in its text.
func (p *browserPage) awaitText(selector string, parts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => e?.checkVisibility() && e.innerText)(document.querySelector(%q))`, selector), parts...)
}
