package tracker

import (
	"cmp"
	"slices"
)

// LeakGroup is the leaked blocks of one site and one [Reach].
type LeakGroup struct {
	First         *Block // the one with the lowest ID
	Blocks, Bytes uint64
}

// findLeaks adds to r the live blocks that no rule ignores, and their groups.
func (t *Tracker) findLeaks(r *Report, options ReportOptions) {
	var reach []Reach
	wanted := 0
	if options.Roots != nil && !t.closed() {
		for range t.since(options.Since) {
			wanted++
		}
	}
	if wanted > 0 {
		reach = t.classify(options, wanted)
	}
	describe := func(s slot) Block {
		block := t.block(t.records.at(s))
		if reach != nil {
			block.Reach = reach[s]
		}
		return block
	}

	var leaked []slot
	for s, live := range t.since(options.Since) {
		switch {
		case reach != nil && reach[s] == exempt:
		case reach != nil && reach[s] == Reachable && options.OnlyLost:
			r.ReachableBlocks, r.ReachableBytes = r.ReachableBlocks+1, r.ReachableBytes+live.size
		case len(t.options.Ignore) == 0 || !t.ignores(&Finding{Kind: Leak, Block: describe(s)}):
			leaked = append(leaked, s)
		}
	}
	groups := t.group(leaked, reach)
	r.Groups = make([]LeakGroup, len(groups))
	for i, g := range groups {
		r.Groups[i].Blocks, r.Groups[i].Bytes = g.blocks, g.bytes
		if options.LargestGroups == 0 || i < options.LargestGroups {
			r.Groups[i].First = new(describe(g.first))
		}
	}
	if options.LargestGroups == 0 {
		r.Leaks = make([]Block, len(leaked))
		for i, s := range t.sortByID(leaked) {
			r.Leaks[i] = describe(s)
		}
	}
}

type slotGroup struct {
	first                  slot
	firstID, blocks, bytes uint64
}

// group sums blocks up by site and reach, the largest group first.
func (t *Tracker) group(slots []slot, reach []Reach) (groups []slotGroup) {
	groupOf := map[uint64]int{}
	for _, s := range slots {
		r := t.records.at(s)
		key := uint64(r.site)
		if reach != nil {
			key |= uint64(reach[s]) << 32
		}
		i, known := groupOf[key]
		if !known {
			i, groupOf[key] = len(groups), len(groups)
			groups = append(groups, slotGroup{first: s, firstID: r.id})
		}
		g := &groups[i]
		if g.blocks, g.bytes = g.blocks+1, g.bytes+r.size; r.id < g.firstID {
			g.first, g.firstID = s, r.id
		}
	}
	slices.SortFunc(groups, func(a, b slotGroup) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.firstID, b.firstID))
	})
	return groups
}
