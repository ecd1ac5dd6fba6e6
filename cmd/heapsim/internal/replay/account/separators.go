package account

import (
	"cmp"
	"slices"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/tracker"
)

// The live chunks between two free ones are separators when they take no more
// room than the hole on one side of them: then a little memory is what stops much
// more from merging.

// pair is two free chunks with separators between them.
type pair struct{ below, above chunk.Span }

// pairs are in address order.
type pairs []pair

// consider takes two free chunks of a segment that have no other between them.
func (p *pairs) consider(below chunk.Span, above chunk.Span, aboveCanGrow bool) {
	hole := below.Size
	if !aboveCanGrow { // else it is no hole
		hole = max(hole, above.Size)
	}
	if below.Size != 0 && below.Next() != above.Chunk && uint64(above.Chunk-below.Next()) <= hole {
		*p = append(*p, pair{below, above})
	}
}

// blockBetween is a live block that separates a pair.
type blockBetween struct {
	site tracker.SiteID
	pair int
	size uint64
}

// blocksBetween returns the blocks that separate pairs, by site and then by address.
func (p pairs) blocksBetween(player *replay.Player) (blocks []blockBetween) {
	for b := range player.Live() {
		at := chunk.Chunk(b.Ptr.Addr())
		i := sort.Search(len(p), func(i int) bool { return p[i].above.Chunk >= at })
		if i < len(p) && p[i].below.Chunk < at {
			blocks = append(blocks, blockBetween{b.Site, i, b.Size})
		}
	}
	slices.SortFunc(blocks, func(a, b blockBetween) int { return cmp.Or(cmp.Compare(a.site, b.site), a.pair-b.pair) })
	return blocks
}

// bySite returns the sites that keep the most free bytes apart.
func (p pairs) bySite(player *replay.Player) []Group {
	var best leaders
	for blocks := p.blocksBetween(player); len(blocks) > 0; {
		g := Group{id: blocks[0].site}
		var counted chunk.Chunk // the highest so far
		for ; len(blocks) > 0 && blocks[0].site == g.id; blocks = blocks[1:] {
			g.Blocks, g.Bytes = g.Blocks+1, g.Bytes+blocks[0].size
			for _, free := range [...]chunk.Span{p[blocks[0].pair].below, p[blocks[0].pair].above} {
				if free.Chunk > counted {
					counted = free.Chunk
					g.Apart.add(free.Size)
				}
			}
		}
		best.consider(g)
	}
	return best.withSites(player)
}
