package view

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

func TestMain(m *testing.M) { browsertest.Main(m) }

func open(t *testing.T, recording *Recording, fragment string) *browsertest.Tab {
	t.Helper()
	var page bytes.Buffer
	require.NoError(t, recording.WritePage(&page))
	assert.Less(t, page.Len(), 10_000_000)
	name := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(name, page.Bytes(), 0o600))
	return browsertest.Open(t, (&url.URL{Scheme: "file", Path: filepath.ToSlash(name), Fragment: fragment}).String())
}

// labels finds the names in the picture of memory.
const labels = "#rows .chunk b"

func TestStepping(t *testing.T) {
	tab := open(t, record(t, "a = malloc(28)\nb = malloc(28)\nc = malloc(28)\nfree(a)\nfree(b)\nfree(b)\nfree(c)", "guard=0", Range{}), "")
	tab.Shows("#call", "call 0 of 7")
	tab.Shows(labels, "")

	tab.Press(strings.Repeat(browsertest.Right, 4))
	tab.Shows("#listing .current code, #story h3", "free(a)|free(a)")
	tab.Shows(labels, "small bin 4|b|c|top")
	tab.Shows("#smallmap .set, #smallmap code, .ring span", "4|0x00000010|head|0x10000")
	tab.Shows(".word.written .role", "head|fd|bk|foot")
	tab.Shows(".word.tag :is(.value, .meaning, .flag.set, .was)", "0x21|size 32|PINUSE 1|was 0x23")
	tab.Shows("#live", "56 B in 2 blocks")
	tab.Expect("location.hash", "#call=4")

	// The merge of free(b) passes through states that no whole call shows.
	var pictures []string
	for range 20 {
		before := tab.Eval("position.textContent")
		tab.Press(browsertest.Down)
		tab.Expect("String(position.textContent !== `"+before+"`)", "true")
		if strings.HasPrefix(tab.Eval("position.textContent"), "call 6") {
			break
		}
		pictures = append(pictures, tab.Eval(`Array.from(document.querySelectorAll("#rows .row:not(.fold) .chunk"), (e) => e.textContent).join(" ")`))
	}
	assert.Equal(t, "small bin 432 b32 c32 top3,960", pictures[0])
	assert.Contains(t, pictures, "in hand64 c32 top3,960")
	assert.Equal(t, "small bin 864 c32 top3,960", pictures[len(pictures)-1])
	tab.Expect("location.hash", "#call=6&decision=1")

	tab.Press(strings.Repeat(browsertest.Up, len(pictures)))
	tab.Expect("location.hash", "#call=5&decision=1")
	tab.Shows(labels, "small bin 4|b|c|top")
	tab.Press(browsertest.Left + browsertest.Left)
	tab.Shows(labels, "a|b|c|top")
	tab.Shows(".bit.set", "")

	tab.Click(".finding")
	tab.Shows("#call, .finding.current b", "call 6 of 7|double-free")
	tab.Press(browsertest.Home)
	tab.Shows("#call", "call 0 of 7")
	tab.Click("#marks .mistake")
	tab.Shows("#call", "call 6 of 7")

	// This is AltGr and 8 on a German keyboard.
	tab.Eval(`document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "[", ctrlKey: true, altKey: true, bubbles: true}))`)
	tab.Shows("#call", "call 0 of 7")

	tab.Eval(`speed.value = "20"`)
	tab.Press(browsertest.Home + " ")
	tab.Shows("#call, "+labels, "call 7 of 7|top")
	tab.Expect("play.ariaPressed", "false")
}

func TestTriesAndLinkedViews(t *testing.T) {
	const source = `
blocks = [(malloc(size - 4), malloc(100))[0] for size in [704, 520, 640, 520]]
for p in blocks: free(p)
malloc(636)
poke(blocks[1] + 8, "AAAA")`
	tab := open(t, record(t, source, "guard=0", Range{}), "call=12")
	tab.Shows(".node b, #treemap .set", "2|704|520|640")
	tab.Shows("span.edge", "bit 7 = 0|bit 7 = 1")
	tab.Shows(".mate span", "0x10880")

	const middle = `[data-chunk="0x10598"]`
	tab.Point(".node " + middle)
	tab.Shows("#rows .lit span, .node .lit b", "640|640")
	tab.Click(".node .chunk")
	tab.Shows("#chunk-title span", "704 bytes at 0x10000")
	tab.Click("#words .follow" + middle)
	tab.Shows("#chunk-title span", "640 bytes at 0x10598")
	tab.Expect("location.hash", "#call=12&chunk=0x10598")
	tab.Point("#rows .live")
	tab.Shows("#listing .origin .number", "2")

	tab.Eval(`location.hash = "call=13&decision=3"`)
	tab.Shows("span.edge.followed", "bit 7 = 1")
	tab.Press(browsertest.End)
	tab.Shows(".node .damaged b, .node .broken", "520|✕ 0x41414141")

	scale := tab.Eval("scale.textContent")
	tab.Press("++")
	tab.Expect("scale.textContent !== `"+scale+"`", "true")
	tab.Press("0")
	tab.Shows("#scale", scale)
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = `</script><img src=x><!--`
	source := "d = {'" + hostile + "': malloc(60)}\nprint(d.keys()[0])\nexpect(False, d.keys()[0])\nstrdup(d.keys()[0])"
	recording, err := recordScript(t.Context(), "<b>.star", source, nil, Range{})
	require.NoError(t, err)
	tab := open(t, recording, "call=2&chunk=0x10000")
	tab.Shows("#title", "<b>.star")
	tab.Shows("#output pre", hostile+"\n")
	tab.Shows(".finding:first-of-type span", hostile)
	tab.Shows(`[data-line="1"] .string`, "'"+hostile+"'")
	tab.Shows("#chunk-title b", `d["`+hostile+`"]`)
	tab.Expect("String(document.images.length)", "0")
}

func TestSeekingInALongTrace(t *testing.T) {
	sqlite := func(calls Range) *Recording {
		input, err := files.Open("../trace/testdata/sqlite3.mtrace.gz", nil)
		require.NoError(t, err)
		defer input.Close()
		reader, err := trace.NewReader(input.Name, input, trace.Options{})
		require.NoError(t, err)
		recording, err := recordTrace(t.Context(), input.Name, reader, calls)
		require.NoError(t, err)
		return recording
	}
	const shown = `["#story", "#cards", "#bitmaps", "#words", "#timeline dd + dt + dd"].map((s) => document.querySelector(s).textContent).join()`

	// A page of that one call starts from a walk of the heap, not from any changes.
	alone := open(t, sqlite(Range{First: 51_500, Last: 51_500}), "call=51500")
	alone.Shows("#call", "call 51,500 of 51,500")
	want := alone.Eval(shown)

	tab := open(t, sqlite(Range{}), "call=99999")
	tab.Shows("#call, #live", "call 54,586 of 54,586|0 B in 0 blocks")
	tab.Click("#slider")
	tab.Expect("String(Math.round(slider.value / 5458))", "5")
	tab.Eval(`location.hash = "call=51503"`)
	tab.Shows("#call", "call 51,503 of 54,586")
	tab.Press(strings.Repeat(browsertest.Left, 3))
	tab.Shows("#listing .current .number", "51,500")
	tab.Expect(shown, want)
	tab.Expect(`String(document.querySelectorAll("#rows *").length < 5000)`, "true")
}
