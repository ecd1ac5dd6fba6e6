package account

import (
	"cmp"
	"slices"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A Wall is the live blocks of one site that keep free chunks apart.
//
// Some live chunks lie between any two free ones. They count as a wall when
// they take no more room than the hole on one side of them: then a little
// memory is what stops much more from merging.
type Wall struct {
	Site          tracker.Site
	Blocks, Bytes uint64
	Apart         Count // the free chunks on either side, each counted once
}

// maxWalls is how many sites an account names.
const maxWalls = 20

// gap is two free chunks with a wall between them.
type gap struct{ below, above chunk.Span }

// walls lists the gaps in address order.
type walls []gap

// consider takes two free chunks of a segment that have no other between them.
func (w *walls) consider(below chunk.Span, above heap.ChunkInfo) {
	hole := below.Size
	if above.State != heap.Top { // which is no hole: it can grow
		hole = max(hole, above.Size)
	}
	if below.Size != 0 && uint64(above.Chunk-below.Next()) <= hole {
		*w = append(*w, gap{below, above.Span})
	}
}

// brick is a live block in a wall.
type brick struct {
	site tracker.SiteID
	gap  int
	size uint64
}

// bricks returns the blocks that lie in gaps, by site and then by address.
func (w walls) bricks(player *replay.Player) (bricks []brick) {
	for b := range player.Live() {
		at := chunk.Chunk(b.Ptr.Addr())
		i := sort.Search(len(w), func(i int) bool { return w[i].above.Chunk >= at })
		if i < len(w) && w[i].below.Chunk < at {
			bricks = append(bricks, brick{b.Site, i, b.Size})
		}
	}
	slices.SortFunc(bricks, func(a, b brick) int { return cmp.Or(cmp.Compare(a.site, b.site), a.gap-b.gap) })
	return bricks
}

// bySite returns the sites that keep the most free bytes apart.
func (w walls) bySite(player *replay.Player) []Wall {
	type siteWall struct {
		Wall
		id tracker.SiteID
	}
	var best []siteWall
	for bricks := w.bricks(player); len(bricks) > 0; {
		s := siteWall{id: bricks[0].site}
		var counted chunk.Chunk // the highest so far
		for ; len(bricks) > 0 && bricks[0].site == s.id; bricks = bricks[1:] {
			s.Blocks, s.Bytes = s.Blocks+1, s.Bytes+bricks[0].size
			for _, free := range [...]chunk.Span{w[bricks[0].gap].below, w[bricks[0].gap].above} {
				if free.Chunk > counted {
					counted = free.Chunk
					s.Apart.add(free.Size)
				}
			}
		}
		if rank := sort.Search(len(best), func(i int) bool { return best[i].Apart.Bytes < s.Apart.Bytes }); rank < maxWalls {
			best = slices.Insert(best[:min(len(best), maxWalls-1)], rank, s)
		}
	}
	found := make([]Wall, len(best))
	for i, s := range best {
		found[i] = s.Wall
		found[i].Site = player.Machine.Tracker.Frames(s.id)
	}
	return found
}
