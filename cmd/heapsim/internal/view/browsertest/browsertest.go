// Package browsertest drives the viewer's page in headless Chromium and Firefox, for tests.
package browsertest

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is long, since a loaded machine is slow, and only a failure waits it out.
const patience = 2 * time.Minute

// Keys for [Tab.Press], as WebDriver codes them. Shift and Control apply to the next key.
const (
	Backspace = "\ue003"
	TabKey    = "\ue004"
	Enter     = "\ue006"
	Shift     = "\ue008"
	Control   = "\ue009"
	Escape    = "\ue00c"
	End       = "\ue010"
	Home      = "\ue011"
	Left      = "\ue012"
	Up        = "\ue013"
	Right     = "\ue014"
	Down      = "\ue015"
)

type object = map[string]any

// Tab is one page of a browser. Any error in that page fails the test.
type Tab struct {
	t       *testing.T
	session *session
	user    string // a user context, which has its own storage
	context string
}

// Open opens a URL in Chromium, with empty storage. Without it, the test is skipped, but not in CI.
func Open(t *testing.T, url string) *Tab {
	t.Helper()
	return chromium.open(t, url)
}

// InEach runs a test in Chromium and in Firefox at once, each as [Open] would start it.
func InEach(t *testing.T, url string, test func(*testing.T, *Tab)) {
	t.Helper()
	var running sync.WaitGroup
	for name, b := range map[string]*browser{"chromium": chromium, "firefox": firefox} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, b.open(t, url)) }) })
	}
	running.Wait()
}

func (b *browser) open(t *testing.T, url string) *Tab {
	t.Helper()
	tab := &Tab{t: t, session: b.connect(t)}
	var created struct{ UserContext string }
	tab.send("browser.createUserContext", object{}, &created)
	tab.user = created.UserContext
	t.Cleanup(func() {
		assert.Empty(t, tab.session.pageErrors)
		tab.send("browser.removeUserContext", object{"userContext": tab.user}, nil)
		tab.session.pageErrors = nil
	})
	return tab.Another(url)
}

// Another opens a URL in a new tab with the same storage.
func (tab *Tab) Another(url string) *Tab {
	tab.t.Helper()
	var created struct{ Context string }
	tab.send("browsingContext.create", object{"type": "tab", "userContext": tab.user}, &created)
	other := &Tab{tab.t, tab.session, tab.user, created.Context}
	other.Resize(1366, 768)
	other.Go(url)
	return other
}

func (tab *Tab) send(method string, params object, result any) {
	tab.t.Helper()
	require.NoError(tab.t, tab.session.send(method, params, result))
}

// Go goes to a URL.
func (tab *Tab) Go(url string) {
	tab.t.Helper()
	tab.send("browsingContext.navigate", object{"context": tab.context, "url": url, "wait": "complete"}, nil)
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.send("browsingContext.reload", object{"context": tab.context, "wait": "complete"}, nil)
}

// Resize sets the size of the page, in pixels, and brings it to the front.
func (tab *Tab) Resize(width, height int) {
	tab.t.Helper()
	tab.send("browsingContext.activate", object{"context": tab.context}, nil)
	tab.send("browsingContext.setViewport", object{"context": tab.context, "viewport": object{"width": width, "height": height}}, nil)
}

// Eval runs JavaScript, and returns its value if that is a string, a number or a Boolean.
func (tab *Tab) Eval(code string) string {
	tab.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails struct{ Text string }
	}
	tab.send("script.evaluate", object{"expression": code, "target": object{"context": tab.context}, "awaitPromise": true}, &answer)
	require.Empty(tab.t, answer.ExceptionDetails.Text, code)
	switch value := answer.Result.Value.(type) {
	case string, float64, bool:
		return fmt.Sprint(value)
	}
	return ""
}

func (tab *Tab) perform(device string, actions ...object) {
	tab.t.Helper()
	source := object{"type": device, "id": device, "actions": actions}
	tab.send("input.performActions", object{"context": tab.context, "actions": []object{source}}, nil)
}

// Press types keys.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	var actions, releases []object
	for key := range strings.SplitSeq(strings.ReplaceAll(keys, "\n", Enter), "") {
		actions = append(actions, object{"type": "keyDown", "value": key})
		releases = append([]object{{"type": "keyUp", "value": key}}, releases...)
		if key != Shift && key != Control {
			actions, releases = append(actions, releases...), nil
		}
	}
	tab.perform("key", actions...)
}

// Click clicks the middle of the first element that a selector finds, once there is one.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	x, y := tab.middleOf(selector)
	tab.perform("pointer", object{"type": "pointerMove", "x": x, "y": y},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// Point moves the mouse onto the first element that a selector finds.
func (tab *Tab) Point(selector string) {
	tab.t.Helper()
	x, y := tab.middleOf(selector)
	tab.perform("pointer", object{"type": "pointerMove", "x": x, "y": y})
}

func (tab *Tab) middleOf(selector string) (x, y int) {
	tab.t.Helper()
	tab.Expect(fmt.Sprintf(`document.querySelector(%q)?.checkVisibility({visibilityProperty: true})`, selector), "true")
	_, err := fmt.Sscan(tab.Eval(fmt.Sprintf(`{
		const box = document.querySelector(%q).getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2].map(Math.round).join(" ")
	}`, selector)), &x, &y)
	require.NoError(tab.t, err)
	return x, y
}

// Choose gives a file to the first file input that a selector finds.
func (tab *Tab) Choose(selector, file string) {
	tab.t.Helper()
	var found struct{ Nodes []json.RawMessage }
	tab.send("browsingContext.locateNodes", object{"context": tab.context, "locator": object{"type": "css", "value": selector}}, &found)
	require.NotEmpty(tab.t, found.Nodes, selector)
	tab.send("input.setFiles", object{"context": tab.context, "element": found.Nodes[0], "files": []string{file}}, nil)
}

// DownloadTo has later downloads saved in a folder.
func (tab *Tab) DownloadTo(dir string) {
	tab.t.Helper()
	tab.send("browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": dir}, "userContexts": []string{tab.user}}, nil)
}

// Expect waits until an expression has a value.
func (tab *Tab) Expect(expression, want string) {
	tab.t.Helper()
	// The page does the waiting, since a call costs far more than a look. It
	// answers every second, so that an error in it ends the wait.
	wait := fmt.Sprintf(`(async (look, end) => {
		for (let seen; ; await new Promise((resume) => setTimeout(resume, 20)))
			if ((seen = look()) === %q || Date.now() > end) return seen;
	})(() => String((%s) ?? ""), Date.now() + 1000)`, want, expression)
	got := tab.Eval(wait)
	for start := time.Now(); got != want && time.Since(start) < patience && tab.session.pageErrors == nil; {
		got = tab.Eval(wait)
	}
	require.Equal(tab.t, want, got, expression)
}

// Texts is the expression for the texts of the elements that a selector finds, joined by "|".
func Texts(selector string) string {
	return fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (e) => e.textContent).join("|")`, selector)
}

// Shows waits until the elements that a selector finds have these texts, joined by "|".
func (tab *Tab) Shows(selector, want string) {
	tab.t.Helper()
	tab.Expect(Texts(selector), want)
}

// Mentions waits until the elements that a selector finds have some text among theirs.
func (tab *Tab) Mentions(selector, part string) {
	tab.t.Helper()
	tab.Expect(fmt.Sprintf(`((text) => text.includes(%[1]q) ? %[1]q : text)(%s)`, part, Texts(selector)), part)
}
