package account

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/tracker"
)

// A Group is some live blocks of one site, or else of one size.
type Group struct {
	Site   tracker.Site `json:"-"`
	Size   uint64       `json:"-"` // of each block, if there is no site
	Blocks uint64       `json:"blocks"`
	Bytes  uint64       `json:"bytes"`
	// Apart has the free chunks on either side of separators, each counted once.
	Apart Count `json:"keeps_apart,omitzero"`

	id tracker.SiteID
}

// MarshalJSON gives the site or the size, whichever applies.
func (g Group) MarshalJSON() ([]byte, error) {
	type sums Group // without this method
	var size *uint64
	if g.Site == nil {
		size = &g.Size
	}
	return json.Marshal(struct {
		AllocatedAt *report.SiteJSON `json:"allocated_at,omitempty"`
		Size        *uint64          `json:"size,omitempty"`
		sums
	}{report.JSONOf(g.Site), size, sums(g)})
}

// leaders are the groups that keep most apart or, failing that, hold most.
type leaders []Group

func (l *leaders) consider(g Group) {
	const kept = 20
	rank, _ := slices.BinarySearchFunc(*l, g, func(a, b Group) int {
		return cmp.Or(cmp.Compare(cmp.Or(b.Apart.Bytes, b.Bytes), cmp.Or(a.Apart.Bytes, a.Bytes)), cmp.Compare(a.id, b.id), cmp.Compare(a.Size, b.Size))
	})
	if rank < kept {
		*l = slices.Insert((*l)[:min(len(*l), kept-1)], rank, g)
	}
}

func (l leaders) withSites(player *replay.Player) []Group {
	for i := range l {
		l[i].Site, l[i].id = player.Machine.Tracker.Frames(l[i].id), 0
	}
	return l
}

// Holders returns the groups that hold most, the largest first. Blocks with no site
// are grouped by size, which is the best clue to which come from the same line.
func Holders(player *replay.Player) []Group {
	groups := map[uint64]*Group{}
	for b := range player.Live() {
		site, size, key := b.Site, uint64(0), ^uint64(b.Site) // which is no block's size
		if site >= tracker.Line(0) {                          // a line of the trace
			site, size, key = 0, b.Size, b.Size
		}
		g := groups[key]
		if g == nil {
			g = &Group{id: site, Size: size}
			groups[key] = g
		}
		g.Blocks, g.Bytes = g.Blocks+1, g.Bytes+b.Size
	}
	var best leaders
	for _, g := range groups {
		best.consider(*g)
	}
	return best.withSites(player)
}
