// Package browsertest drives the viewer's page in headless Chromium, for tests.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = 20 * time.Second

// Tab is a browser with one page. Any error in that page fails the test.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open starts a browser at a URL. Without one, the test is skipped, but not in CI.
func Open(t *testing.T, url string) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(find(t)), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium will not start as root with its sandbox
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	tab := &Tab{t, ctx}
	tab.Do(chromedp.EmulateViewport(1366, 768), chromedp.Navigate(url))
	tab.Eval(`window.errors = [];
		addEventListener("error", (event) => errors.push(event.message));
		addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
		addEventListener("securitypolicyviolation", (event) => errors.push(event.violatedDirective));`)
	t.Cleanup(func() { assert.Empty(t, tab.Eval(`errors.join("\n")`)) })
	return tab
}

func find(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "chromium must be on PATH in CI")
	t.Skip("no chromium on PATH, so the page is not tested")
	return ""
}

// Do performs actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	require.NoError(tab.t, chromedp.Do(tab.ctx, actions...))
}

// Eval runs JavaScript, and returns its value if that is a string.
func (tab *Tab) Eval(code string) string {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[any](code, chromedp.EvalAwaitPromise))
	require.NoError(tab.t, err)
	text, _ := value.(string)
	return text
}

// Press types keys.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.Do(chromedp.KeyEvent(keys))
}

// Click clicks the first element that a selector finds.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Do(chromedp.MouseClickXY(tab.middleOf(selector)))
}

// Point moves the mouse onto the first element that a selector finds.
func (tab *Tab) Point(selector string) {
	tab.t.Helper()
	x, y := tab.middleOf(selector)
	tab.Do(chromedp.MouseEvent("mouseMoved", x, y))
}

func (tab *Tab) middleOf(selector string) (x, y float64) {
	tab.t.Helper()
	_, err := fmt.Sscan(tab.Eval(fmt.Sprintf(`{
		const box = document.querySelector(%q).getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2].join(" ")
	}`, selector)), &x, &y)
	require.NoError(tab.t, err)
	return x, y
}

// Expect waits until an expression has a value.
func (tab *Tab) Expect(expression, want string) {
	tab.t.Helper()
	got := tab.Eval(expression)
	for start := time.Now(); got != want && time.Since(start) < patience; got = tab.Eval(expression) {
		time.Sleep(10 * time.Millisecond)
	}
	require.Equal(tab.t, want, got, expression)
}

// Shows waits until the elements that a selector finds have these texts, joined by "|".
func (tab *Tab) Shows(selector, want string) {
	tab.t.Helper()
	tab.Expect(fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (e) => e.textContent).join("|")`, selector), want)
}
