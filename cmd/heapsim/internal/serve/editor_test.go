package serve

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	b "github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

const (
	run       = b.Control + b.Enter
	selectAll = b.Control + "a"
	marked    = `document.querySelector("#lines .faulty")?.textContent`
)

func withFile(source string) Config {
	return Config{Page: playground.Page{File: &playground.File{Name: "mine.star", Source: source}}, MaxCalls: 2000}
}

// paste replaces the script, without the indents that typing would add.
func paste(tab *b.Tab, source string) {
	tab.Click("#text")
	tab.Eval(fmt.Sprintf(`text.value = %q; text.dispatchEvent(new Event("input"))`, source))
}

// choose picks from a setting's menu, whose list is no part of the page.
func choose(tab *b.Tab, name, value string) {
	tab.Eval(fmt.Sprintf(`choices.elements[%q].value = %q; choices.dispatchEvent(new Event("change"))`, name, value))
}

func TestEditing(t *testing.T) {
	config := withFile("first = malloc(40)\n")
	config.Limits = script.Limits{Steps: 1 << 60, Time: time.Hour}
	b.InEach(t, start(t, config).URL(), func(_ *testing.T, tab *b.Tab) {
		tab.Shows("#call", "call 0 of 1")
		tab.Click("#text")
		tab.Press("if first:\nsecond = malloc(40)\nfree(other)" + run)
		tab.Expect("text.value", "first = malloc(40)\nif first:\n    second = malloc(40)\n    free(other)")
		tab.Mentions("#status", "mine.star:4: undefined: other")
		tab.Expect(marked, "4")

		// The keyboard stays in the editor when a run ends.
		tab.Press(strings.Repeat(b.Backspace, len("other)")) + "first)" + run)
		tab.Shows("#call, #lines .faulty", "call 0 of 3")
		tab.Press(" # f")
		tab.Expect("text.value.slice(-15)", "free(first) # f")
		tab.Click("#run")
		tab.Mentions("#status", "1 leaked block")
		tab.Press(b.End + b.Left)
		tab.Shows("#lines .current, #rows .live b", "3|first|second")

		paste(tab, "a\nb\nc")
		tab.Eval(`window.edits = 0; text.addEventListener("input", () => edits++)`)
		tab.Press(b.Shift + b.Up + b.TabKey)
		tab.Expect("text.value", "a\n    b\n    c")
		tab.Expect("edits", "1")
		tab.Press(selectAll + b.Shift + b.TabKey)
		tab.Expect("text.value", "a\nb\nc")
		tab.Press(b.Control + "z")
		tab.Expect("text.value", "a\n    b\n    c")

		// A click edits the line whose number is beside it, far down and below long lines.
		paste(tab, strings.Repeat("# "+strings.Repeat("wide ", 40)+"\n", 300)+"\nfree(oops)\n"+strings.Repeat("\n", 50))
		tab.Press(run)
		tab.Expect(marked, "302")
		tab.Click("#lines .faulty")
		tab.Press("!")
		tab.Expect(`text.value.split("\n")[301]`, "free(oops)!")

		paste(tab, "p = malloc(8\nq = malloc(8)\n")
		tab.Press(run)
		tab.Expect(marked, "1")
		paste(tab, "n = 0\nwhile n < 3:\n    free(malloc(8))\n")
		tab.Press(run)
		tab.Shows("#status", "mine.star:2: this loop seems endless: more than 2,000 calls are too many for one page")
		tab.Expect(marked, "2")
		paste(tab, "while True:\n    pass\n")
		tab.Press(run)
		tab.Click("#stop")
		tab.Shows("#status", "Stopped.")

		// A failed expect leads to its own line, and its reads are no calls.
		paste(tab, "p = malloc(8)\n\nexpect(read(p, 1) == b'x')\nfree(p)")
		tab.Press(run)
		tab.Shows("#call", "call 0 of 2")
		tab.Click(".finding")
		tab.Shows("#call, #lines :is(.faulty, .current)", "call 1 of 2|3")
	})
}

func TestNoScriptIsLost(t *testing.T) {
	s := start(t, Config{})
	b.InEach(t, s.URL(), func(t *testing.T, tab *b.Tab) {
		const typed = "mine = malloc(24) # é\n"
		tab.Shows("#status", "no findings")
		paste(tab, typed)
		tab.Click(`[popovertarget="choices"]`)
		choose(tab, "bits", "64")
		tab.Click(`#choices button`)
		tab.Mentions("#settings", "64-bit")
		isIntact := func(tab *b.Tab) {
			tab.Expect("text.value", typed)
			tab.Mentions("#settings", "64-bit")
		}

		// A lesson keeps to its own settings, and its copy is another script.
		tab.Click("#to-lessons")
		tab.Click("#lesson-list a")
		tab.Mentions("#settings", "32-bit")
		tab.Expect("location.hash", "#lesson=headers&call=0")
		tab.Reload()
		tab.Mentions("#settings", "32-bit")
		tab.Click("#to-editor")
		isIntact(tab)
		tab.Go(s.URL() + "#lesson=chunks")
		tab.Click("#edit-lesson")
		tab.Shows("#scripts option", "chunks.star|script.star")
		tab.Click("#delete")
		isIntact(tab)

		// A link carries the script, the settings and the step.
		tab.Press(b.Right)
		tab.Shows("#call", "call 1 of 1")
		tab.Click("#share")
		tab.Expect("sharing.checkVisibility()", "true")
		link := tab.Eval("link.value")
		tab.Press(b.Escape)

		// A second tab has the script too, and the first follows its edits.
		other := tab.Another(s.URL())
		isIntact(other)
		paste(other, "later = malloc(1)")
		tab.Expect("text.value", "later = malloc(1)")
		other.Reload()
		other.Expect("text.value", "later = malloc(1)")

		other = tab.Another(link)
		isIntact(other)
		other.Shows("#call, #scripts option", "call 1 of 1|script(2).star|script.star")
		other = tab.Another(link[:len(link)-9])
		other.Mentions("#status", "cut short")

		dir := t.TempDir()
		other.DownloadTo(dir)
		other.Click("#download")
		file := filepath.Join(dir, "script(2).star")
		require.Eventually(t, func() bool { text, _ := os.ReadFile(file); return string(text) == typed }, 3*time.Minute, 10*time.Millisecond)
		require.NoError(t, os.WriteFile(file, []byte("\ufeffa = malloc(1)\r\nfree(a)\r\n"), 0o600))
		other.Choose("#chooser", file)
		other.Shows("#call, #scripts option", "call 0 of 2|script(2)(2).star|script(2).star|script.star")
		other.Mentions("#settings", "32-bit") // and not as the script that was open
	})
}

func TestAPageBackFromTheCacheHasTheLatestText(t *testing.T) {
	tab := b.Open(t, start(t, Config{}).URL())
	tab.Shows("#status", "no findings")
	tab.Eval(`localStorage["heapsim script script.star"] = JSON.stringify({name: "script.star", source: "later = 1", settings: {}});
		dispatchEvent(new PageTransitionEvent("pageshow", {persisted: true}))`)
	tab.Expect("text.value", "later = 1")
}

func TestAReloadPrefersTheSavedScriptToItsOlderURL(t *testing.T) {
	tab := b.Open(t, start(t, Config{}).URL())
	tab.Shows("#status", "no findings")
	tab.Expect(`location.hash.includes("code=")`, "true")
	tab.Eval(`history.replaceState(null, ""); history.replaceState = () => {}`)
	paste(tab, "later = 1")
	tab.Reload()
	tab.Expect("text.value", "later = 1")
	tab.Shows("#scripts option", "script.star")
}

func TestALinkNamesOnlyAScript(t *testing.T) {
	const emptyScript = "eJwDAAAAAAE"
	tab := b.Open(t, start(t, Config{}).URL()+"#name=homework.bat&code="+emptyScript)
	tab.Shows("#scripts option", "homework.star")
}

func TestAChangedFileOpensBesideItsEditedCopy(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s, stopped := startUntil(ctx, t, withFile("malloc(1)"))
	tab := b.Open(t, s.URL())
	tab.Shows("#call", "call 0 of 1")
	paste(tab, "typed = malloc(2)")
	stop()
	stopped()

	again := withFile("malloc(3)")
	again.Port = s.listener.Addr().(*net.TCPAddr).Port
	start(t, again)
	tab.Reload()
	tab.Expect("text.value", "malloc(3)")
	tab.Eval(`scripts.value = "mine.star"; scripts.dispatchEvent(new Event("change"))`)
	tab.Expect("text.value", "typed = malloc(2)")
}

func TestFlagsStartTheSettings(t *testing.T) {
	config := withFile("p = malloc(8)\nfree(p)\nfree(p)\nmalloc(8)")
	config.Page.Choices = []machine.Choice{{Name: "ignore", Value: "leak"}, {Name: "ignore", Value: "double-free"}, {Name: "bits", Value: "64"}}
	tab := b.Open(t, start(t, config).URL())
	tab.Shows("#call, #status", "call 0 of 4|no findings")
	tab.Click(`[popovertarget="choices"]`)
	tab.Click(`[name="guard"]`)
	tab.Press("many" + b.Enter)
	tab.Mentions("#refusal", `guard: "many" is not a number`)
	tab.Press(selectAll + "16" + b.Enter)
	choose(tab, "bits", "32")
	tab.Mentions("#settings", "32-bit")
	tab.Reload()
	tab.Mentions("#settings", "32-bit")
	tab.Mentions("#settings", "guard 16")

	// Another allocator's settings drop out.
	choose(tab, "dlmalloc", "2.8.6")
	choose(tab, "allocator", "explicit")
	tab.Mentions("#settings", "explicit")
}
