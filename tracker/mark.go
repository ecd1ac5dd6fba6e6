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
	var slots []slot
	for s := range t.since(mark) {
		slots = append(slots, s)
	}
	blocks := make([]Block, len(slots))
	for i, s := range t.sortByID(slots) {
		blocks[i] = t.block(t.records.at(s))
	}
	return blocks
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
