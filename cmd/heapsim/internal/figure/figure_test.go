package figure

import (
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

var update = flag.Bool("update", false, "rewrite the golden figures; look at them afterwards")

func figureOf(t *testing.T, source string, call int) *Figure {
	t.Helper()
	f, _, _, err := Of(t.Context(), playground.Script("t.star", source, nil, script.DefaultLimits), call)
	require.NoError(t, err)
	require.NotNil(t, f)
	return f
}

// svgOf also returns the texts, as a parser of XML reads them.
func svgOf(t *testing.T, f *Figure) (svg string, texts []string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, f.WriteSVG(&out))
	var parsed struct {
		Lines []string `xml:"text"`
		Cells []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(out.String()), &parsed))
	return out.String(), append(parsed.Lines, parsed.Cells...)
}

func TestGoldenFigures(t *testing.T) {
	for file, c := range map[string]struct {
		source string
		call   int
	}{
		"../../../../docs/figure.svg": {`heap(allocator="explicit", guard=0, grow=96)
a, b, c, d = malloc(16), malloc(5), malloc(8), malloc(12)
free(a)
free(c)
e = malloc(8)`, 6},
		"testdata/bins.svg": {`heap(guard=0)
blocks = [malloc(n) for n in [20, 4, 20, 4, 600, 4, 700, 4]]
for p in blocks[::2]:
    free(p)`, 0},
		"testdata/large.svg": {`heap(allocator="segregated", tags="free-footer", bits=64)
blocks = [malloc(n % 90) for n in range(3000)]
for p in blocks[1000:2000:3]:
    free(p)`, 3100},
		"testdata/damage.svg": {`a, b, big = malloc(12), malloc(12), malloc(300000)
poke(a, "A" * 24)`, 4},
	} {
		svg, _ := svgOf(t, figureOf(t, c.source, c.call))
		if *update {
			require.NoError(t, os.WriteFile(file, []byte(svg), 0o600))
		}
		want, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, string(want), svg, file)
		require.NoError(t, Kind.Check(file))
	}
}

func TestTagsAreTheBooks(t *testing.T) {
	_, texts := svgOf(t, figureOf(t, "heap(fit='first', tags='header', guard=0)\na = malloc(1)\nb = malloc(13)\nb = 0", 2))
	assert.Subset(t, texts, []string{"After call 2: b = malloc(13)", "8/1", "0x9", "a", "24/1", "0x19", "b", "4064/0", "0/1"})
}

func TestUsersTextStaysText(t *testing.T) {
	_, texts := svgOf(t, figureOf(t, `d = {"</text>&\x1b": malloc(20)}`+"\n"+`strcpy(d.values()[0], "<a>")`, 2))
	assert.Contains(t, texts, `d["</text>&\x1b"]`)
	assert.Contains(t, texts[0], "<a>")
}

func TestBlocksAfterABadSizeAreDrawn(t *testing.T) {
	// The first size is impossible. The second is possible, and runs over c.
	for _, size := range []string{`"AAAA"`, `"\x33"`} {
		for _, allocator := range []string{"implicit", "explicit", "dlmalloc"} {
			_, texts := svgOf(t, figureOf(t, fmt.Sprintf(`heap(allocator=%q)
a, b, c, d = malloc(8), malloc(8), malloc(8), malloc(8)
poke(b - 4, %s)`, allocator, size), 0))
			assert.Subset(t, texts, []string{"a", "unreadable", "b", "c", "d"}, "%s %s", allocator, size)
		}
	}
}

func TestMuchDamageMakesNoLargeFigure(t *testing.T) {
	f := figureOf(t, "for p in [malloc(8) for _ in range(1000)]:\n    poke(p - 4, 'AAAA')", 0)
	assert.Less(t, len(f.boxes), mostBlocks)
}

func TestAnEmptyHeap(t *testing.T) {
	_, texts := svgOf(t, figureOf(t, "pass", 0))
	assert.Contains(t, texts, "The heap is empty.")
}

func TestEachLinkHasAnArrowInALaneOfItsOwn(t *testing.T) {
	for _, allocator := range []string{"explicit", "segregated", "dlmalloc"} {
		f := figureOf(t, fmt.Sprintf(`heap(allocator=%q)
blocks = [malloc(n * 53 %% 700) for n in range(34)]
for n in range(17):
    free(blocks[n * 14 %% 34])`, allocator), 0)
		l := f.layOut()
		links := len(f.heads)
		for _, b := range f.boxes {
			for _, c := range b.cells {
				if c.link != 0 {
					links++
				}
			}
		}
		assert.Greater(t, links, 17, allocator)
		assert.Len(t, l.arrows, links, allocator)
		for i, a := range l.arrows {
			for _, b := range l.arrows[:i] {
				if a.side == b.side && a.via == b.via && a.leaving == b.leaving && a.via == a.to.row && b.via == b.to.row {
					assert.True(t, max(a.start, a.end) < min(b.start, b.end) || max(b.start, b.end) < min(a.start, a.end), allocator)
				}
			}
		}
	}
}
