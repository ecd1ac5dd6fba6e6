package tracker

import (
	"cmp"
	"slices"
)

// Mark is a point in a tracker's life. The zero Mark is its start.
type Mark uint64

// Mark returns the present point, for [Tracker.LiveSince].
func (t *Tracker) Mark() Mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Mark(t.lastID)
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

func (t *Tracker) slotsByID(since Mark) []slot {
	type entry struct {
		id   uint64
		slot slot
	}
	var entries []entry // sorted without touching the records
	for s, r := range t.records.all() {
		if r.id > uint64(since) {
			entries = append(entries, entry{r.id, s})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	slots := make([]slot, len(entries))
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

// leaks returns the live blocks that no rule ignores, and their groups with
// the largest first.
func (t *Tracker) leaks(options ReportOptions) (blocks []Block, groups []LeakGroup) {
	slots := t.slotsByID(options.Since)
	var reach []Reach
	if options.Roots != nil && !t.closed {
		reach = t.classify(options.Roots)
	}
	type groupKey struct {
		site  SiteID
		reach Reach
	}
	groupOf := map[groupKey]int{}
	blocks = make([]Block, 0, len(slots))
	for _, s := range slots {
		r := t.records.at(s)
		block := t.block(r)
		if reach != nil {
			block.Reach = reach[s]
		}
		if len(t.options.Ignore) > 0 && t.ignores(&Finding{Kind: Leak, Block: block}) {
			continue
		}
		blocks = append(blocks, block)
		key := groupKey{r.site, block.Reach}
		i, known := groupOf[key]
		if !known {
			i, groupOf[key] = len(groups), len(groups)
			groups = append(groups, LeakGroup{First: &blocks[len(blocks)-1]})
		}
		groups[i].Blocks++
		groups[i].Bytes += r.size
	}
	slices.SortFunc(groups, func(a, b LeakGroup) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.First.ID, b.First.ID))
	})
	return blocks, groups
}
