package study

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// A holder is the live blocks of one site. For blocks with no site it is those
// of one size, which is the best clue to which come from the same line.
type holder struct {
	site          tracker.Site
	size          uint64
	blocks, bytes uint64
}

// How many holders are kept, and shown without --all.
const (
	holdersKept  = 20
	holdersShown = 5
)

// holdersOf returns those that hold most, the largest first.
func holdersOf(player *replay.Player) []holder {
	type key struct {
		site tracker.SiteID
		size uint64
	}
	type sum struct {
		key
		blocks, bytes uint64
	}
	var sums []sum
	places := map[key]int{}
	at := -1 // the last block's sum, which is often the next one's
	for b := range player.Live() {
		k := key{site: b.Site}
		if b.Site >= tracker.Line(0) { // a line of the trace
			k = key{size: b.Size}
		}
		if known := at >= 0 && sums[at].key == k; !known {
			if at, known = places[k]; !known {
				at, places[k], sums = len(sums), len(sums), append(sums, sum{key: k})
			}
		}
		sums[at].blocks++
		sums[at].bytes += b.Size
	}
	slices.SortFunc(sums, func(a, b sum) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.site, b.site), cmp.Compare(a.size, b.size))
	})
	holders := make([]holder, min(len(sums), holdersKept))
	for i := range holders {
		holders[i] = holder{player.Machine.Tracker.Frames(sums[i].site), sums[i].size, sums[i].blocks, sums[i].bytes}
	}
	return holders
}

// writeHolders lists who holds most of so many bytes.
func (p printer) writeHolders(holders []holder, total uint64) {
	if !p.All {
		holders = holders[:min(len(holders), holdersShown)]
	}
	rest := total
	for _, h := range holders {
		rest -= h.bytes
		amount := words.Count(h.bytes, "byte") + " in " + words.Count(h.blocks, "block")
		if h.site == nil {
			p.line("  %6s  %s of %s", Percent(share(h.bytes, total)), amount, words.Comma(h.size))
			continue
		}
		p.line("  %6s  %s, from %v", Percent(share(h.bytes, total)), amount, h.site.Top())
		for _, caller := range h.site[1:] {
			p.line("            called from %v", caller)
		}
	}
	if rest > 0 {
		p.line("  %6s  %s in other blocks", Percent(share(rest, total)), words.Count(rest, "byte"))
	}
}
