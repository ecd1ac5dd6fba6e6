package tracker

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Mark is a point in a tracker's life. The zero Mark is its start.
type Mark uint64

// Mark returns the present point, for [Tracker.LiveSince].
func (t *Tracker) Mark() Mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent == nil {
		t.recent = []recentBlock{{id: t.lastID}} // which is no block, and shows where the list starts
	}
	return Mark(t.lastID)
}

// recentBlock is a block that was made after the first mark. The list of them spares
// a loop that asks what is new from looking at all that is old.
type recentBlock struct {
	id   uint64
	slot slot
}

func (t *Tracker) noteRecent(s slot) {
	if uint64(len(t.recent)) > 2*t.stats.ActiveBlocks+1024 {
		t.dropFreed(1)
	}
	t.recent = append(t.recent, recentBlock{t.lastID, s})
}

func (t *Tracker) dropFreed(from int) {
	kept := slices.DeleteFunc(t.recent[from:], func(b recentBlock) bool { return t.records.at(b.slot).id != b.id })
	t.recent = t.recent[:from+len(kept)]
}

// since yields the live blocks that were made after a mark, in no useful order.
func (t *Tracker) since(mark Mark) iter.Seq2[slot, *record] {
	if t.recent == nil || uint64(mark) < t.recent[0].id {
		return t.records.since(mark)
	}
	from := sort.Search(len(t.recent), func(i int) bool { return t.recent[i].id > uint64(mark) })
	t.dropFreed(from)
	return func(yield func(slot, *record) bool) {
		for _, b := range t.recent[from:] {
			if !yield(b.slot, t.records.at(b.slot)) {
				return
			}
		}
	}
}

// Live returns the live blocks, in ID order.
func (t *Tracker) Live() []Block { return t.LiveSince(0) }

// LiveSince returns the blocks that are live now and were not at the mark, in
// ID order.
func (t *Tracker) LiveSince(mark Mark) []Block {
	t.mu.Lock()
	defer t.mu.Unlock()
	slots := t.slotsByID(mark)
	blocks := make([]Block, len(slots))
	for i, s := range slots {
		blocks[i] = t.block(t.records.at(s))
	}
	return blocks
}

func (t *Tracker) slotsByID(since Mark) (slots []slot) {
	for s := range t.since(since) {
		slots = append(slots, s)
	}
	return t.sortByID(slots)
}

// sortByID sorts in place. It copies the IDs out, to touch each record only once.
func (t *Tracker) sortByID(slots []slot) []slot {
	type entry struct {
		id   uint64
		slot slot
	}
	entries := make([]entry, len(slots))
	for i, s := range slots {
		entries[i] = entry{t.records.at(s).id, s}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	for i, e := range entries {
		slots[i] = e.slot
	}
	return slots
}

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
