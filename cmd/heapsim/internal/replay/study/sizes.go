package study

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	// Fewer leaks than this are all in the list of findings.
	manyLeaks  = 16
	sizesShown = 6
)

// leakSizes counts leaked blocks by size. In a trace with no call sites, that
// is the best clue to which of them come from the same line.
type leakSizes map[uint64]uint64

func sizesOf(player *replay.Player) leakSizes {
	sizes := leakSizes{}
	for b := range player.Live() {
		sizes[b.Size]++
	}
	return sizes
}

func (l leakSizes) write(p printer) {
	sizes := slices.SortedFunc(maps.Keys(l), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(b*l[b], a*l[a]), cmp.Compare(b, a))
	})
	if len(sizes) == 0 {
		return
	}
	p.heading("The sizes that leak most")
	for _, size := range sizes[:min(len(sizes), sizesShown)] {
		p.line("  %s in %s of %s", words.Count(size*l[size], "byte"), words.Count(l[size], "block"), words.Comma(size))
	}
	p.line("  This trace has no call sites. One from `heapsim record` would.")
	p.line("")
}
