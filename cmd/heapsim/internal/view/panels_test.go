package view

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	b "github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
	"github.com/heapsim/heapsim/tracker"
)

func TestFindingsAreGroupedAndOutrankAPin(t *testing.T) {
	const source = `
kept = malloc(8)
for i in range(700):
    p = malloc(4)
    write(p, "12345")
    free(p)
twice = malloc(100)
free(twice)
free(twice)`
	tab := open(t, record(t, source, "", Range{}), "call=1&chunk=0x10000")
	tab.Shows(".finding b, .finding span + small", "overrun|and 699 more like it|double-free|leak")
	tab.Shows("#chunk-title b", "kept")
	tab.Press(b.Right + b.Right)
	tab.Shows("#chunk-title b, .finding.current b", "p|overrun")
	tab.Click("#rows .live")
	tab.Shows("#chunk-title b", "kept")
	tab.Press("f")
	tab.Shows("#call, #listing .faulty code, #chunk-title b", "call 2,104 of 2,104|free(twice)|top")

	// The timeline marks the overruns to the last, and they hide no other mistake.
	tab.Expect(`marks.children.length > 140`, "true")
	tab.Expect(`marks.querySelectorAll("[title^=double-free]").length`, "1")
	tab.Eval(`location.hash = "call=2100"`)
	tab.Shows("#call, .finding.current b", "call 2,100 of 2,104|overrun")
}

func TestAPinnedBlockLeadsToItsCalls(t *testing.T) {
	tab := open(t, record(t, "a = malloc(8)\nb = malloc(8)\nmalloc(8)\nfree(b)", "", Range{}), "call=3")
	tab.Press(",")
	tab.Shows("#origin span", "allocated by call 2 at test.star:2|freed by call 4")
	tab.Click("#origin button")
	tab.Shows("#call", "call 2 of 4")
	tab.Click("#origin .end button")
	tab.Shows("#story h3", "free(b)")
}

func TestATextbookHeapHasItsTagsAndItsList(t *testing.T) {
	const source = "a = malloc(8)\nb = malloc(16)\nc = malloc(8)\nfree(a)"
	tab := open(t, record(t, source, "allocator=explicit guard=0", Range{}), "call=4")
	tab.Shows("#rows .cell", "8/1|8/1|16/0|16/0|24/1|24/1|16/1|16/1|4040/0|0/1")
	tab.Shows(".ring > span", "head|16 0x1000c|4,040 0x10044|NULL")
	tab.Shows("#words h2 [data-do=words], .word .role", "Block|header|next|prev|footer")
	tab.Shows("#bitmaps *", "")
}

func TestZoomingStaysWhereTheUserClicked(t *testing.T) {
	tab := open(t, record(t, "for i in range(20000): malloc(4)", "guard=0", Range{}), "call=20000")
	tab.Expect(`(window.clicked = Number(document.querySelector("#rows .row:nth-child(4) .crowd")?.dataset.zoom)) > 0`, "true")
	tab.Click("#rows .row:nth-child(4) .crowd")
	for range 3 {
		scale := tab.Eval("scale.textContent")
		tab.Press("+")
		assert.NotEqual(t, scale, tab.Eval("scale.textContent"))
	}
	tab.Expect("document.querySelector(`#rows [data-chunk='0x${clicked.toString(16)}']`) !== null", "true")
}

func TestWideWordsFitANarrowScreen(t *testing.T) {
	tab := open(t, record(t, "a = malloc(99)\nb = malloc(900)\nmalloc(1)\nwrite_word(a, b)\nfree(b)", "bits=64", Range{}), "")
	tab.Resize(1024, 768)
	for _, call := range []string{"4", "5"} {
		tab.Eval(`location.hash = "call=` + call + `"`)
		tab.Shows("#call", "call "+call+" of 5")
		tab.Expect(`Array.from(document.querySelectorAll(".word *:not(:empty)")).every((e) =>
			e.getBoundingClientRect().width > 0 && e.getBoundingClientRect().right < words.getBoundingClientRect().right)`, "true")
	}
}

func TestTheKeyboardScrollsAndChooses(t *testing.T) {
	tab := open(t, record(t, "a = malloc(8)\nb = malloc(8)\nc = malloc(8)"+strings.Repeat("\n#", 200), "", Range{}), "call=3")
	tab.Shows("#chunk-title b", "c")
	tab.Press(",,.")
	tab.Shows("#chunk-title b", "b")

	tabTo := func(id string) {
		for i := 0; tab.Eval("document.activeElement.id") != id; i++ {
			require.Less(t, i, 40, "Tab never reaches %s", id)
			tab.Press(b.TabKey)
		}
	}
	tabTo("source-pane")
	tab.Press(b.Down + b.Down)
	tab.Expect(`document.activeElement.scrollTop > 0`, "true")
	tabTo("memory-pane")
	tab.Press(b.Left)
	tab.Shows("#call, #chunk-title b", "call 3 of 3|a")
	tab.Press(b.Escape + b.Left)
	tab.Shows("#call, #chunk-title b", "call 2 of 3|b")
}

// mallocsAt records a malloc at each of some sites, and then ends with an error or nil.
func mallocsAt(t *testing.T, sites []tracker.Site, ending error) *Recording {
	t.Helper()
	recording, err := Record(t.Context(), "app", Range{}, func(_ context.Context, r *Recorder) (*report.Outcome, error) {
		settings, err := machine.Resolve()
		require.NoError(t, err)
		m, err := machine.New("app", settings)
		require.NoError(t, err)
		defer m.Close()
		r.Watch(m)
		for _, site := range sites {
			require.NoError(t, m.Do(&machine.Call{Op: machine.Malloc, Size: 8, Site: m.Tracker.Site(site...)}, &machine.Result{}))
		}
		return &report.Outcome{Report: m.Report(tracker.ReportOptions{Unfinished: ending != nil})}, ending
	})
	require.ErrorIs(t, err, ending)
	return recording
}

func TestCallsLeadToTheirLinesOfC(t *testing.T) {
	file := func(name, text string) string {
		name = filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		return name
	}
	main, list, notes := file("main.c", "int main() {\r\n  strdup(s);\r\n}\r\n"), file("list.c", "malloc(8); // a node"), file("notes.txt", "private")
	recording := mallocsAt(t, []tracker.Site{
		{{File: "no/such/strdup.c", Line: 1}, {File: main, Line: 2}}, {{File: list, Line: 1}}, {{File: notes, Line: 1}},
	}, nil)
	assert.Len(t, recording.Sources, 2)

	tab := open(t, recording, "call=1")
	tab.Shows("#file, #listing .current code", "main.c|  strdup(s);")
	tab.Press(b.Right)
	tab.Shows("#file, #listing .current .comment", "list.c|// a node")
	tab.Click("#list-calls")
	tab.Shows("#listing .number", "1|2|3")
}

func TestARunThatIsCutShortIsNotCalledClean(t *testing.T) {
	recording := mallocsAt(t, []tracker.Site{nil}, errors.New("the arena is full"))
	assert.Equal(t, "cut short by an error, so leaks were not looked for", recording.Verdict)
	open(t, recording, "").Shows("#findings:not([hidden]) .verdict", recording.Verdict)
}
