package replay

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/tracker"
)

// LeakGroups returns the live blocks by site, as the tracker's report groups
// them, but without describing every block. Only the largest few groups have
// their first block filled in.
func (p *Player) LeakGroups(few int) []tracker.LeakGroup {
	type sum struct {
		first         tracker.Ptr
		blocks, bytes uint64
	}
	var sums []sum
	sumOf := map[tracker.SiteID]int{}
	for b := range p.Live() {
		i, known := sumOf[b.Site]
		if !known {
			if i = len(sums); b.Site < tracker.Line(0) { // a line of the trace has only one block
				sumOf[b.Site] = i
			}
			sums = append(sums, sum{first: b.Ptr})
		}
		s := &sums[i]
		s.blocks, s.bytes = s.blocks+1, s.bytes+b.Size
		if b.Ptr.ID() < s.first.ID() {
			s.first = b.Ptr
		}
	}
	slices.SortFunc(sums, func(a, b sum) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.first.ID(), b.first.ID()))
	})
	groups := make([]tracker.LeakGroup, len(sums))
	for i, s := range sums {
		groups[i].Blocks, groups[i].Bytes = s.blocks, s.bytes
		if i < few {
			first, _ := p.Machine.Tracker.Lookup(s.first)
			groups[i].First = &first
		}
	}
	return groups
}
