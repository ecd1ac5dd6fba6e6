package tracker

import (
	"math/bits"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// index finds blocks by address. A [Ptr] leads straight to its record, so only
// bare addresses and mistakes need one, and it is built when the first comes.
//
// It is a page table. No two blocks start in one cell of the address space, since
// a cell is no larger than the smallest chunk.
type index struct {
	cellBits  uint8
	directory []*[leavesPerTable]*leaf
	listed    []uint64 // in order, the numbers of the leaves that may hold an entry
}

const cellsPerLeaf, leavesPerTable = 1024, 1024

type leaf [cellsPerLeaf]entry

// entry is a live block's slot plus one, or inQuarantine plus a place in that
// queue. Zero is no block.
type entry uint32

const inQuarantine entry = 1 << 31

// leaf returns nil for one that is not listed.
func (x *index) leaf(number uint64) *leaf {
	if table := number / leavesPerTable; table < uint64(len(x.directory)) && x.directory[table] != nil {
		return x.directory[table][number%leavesPerTable]
	}
	return nil
}

// get returns the entry of the block that starts in addr's cell.
func (x *index) get(addr heap.Addr) entry {
	cell := uint64(addr) >> (x.cellBits & 63)
	if l := x.leaf(cell / cellsPerLeaf); l != nil {
		return l[cell%cellsPerLeaf]
	}
	return 0
}

func (x *index) set(addr heap.Addr, e entry) {
	cell := uint64(addr) >> (x.cellBits & 63)
	l := x.leaf(cell / cellsPerLeaf)
	if l == nil {
		l = x.list(cell / cellsPerLeaf)
	}
	l[cell%cellsPerLeaf] = e
}

func (x *index) list(number uint64) *leaf {
	table := int(number / leavesPerTable)
	x.directory = append(x.directory, make([]*[leavesPerTable]*leaf, max(0, table+1-len(x.directory)))...)
	if x.directory[table] == nil {
		x.directory[table] = new([leavesPerTable]*leaf)
	}
	i, _ := slices.BinarySearch(x.listed, number)
	x.listed = slices.Insert(x.listed, i, number)
	x.directory[table][number%leavesPerTable] = new(leaf)
	return x.leaf(number)
}

// nearest returns the first entry that is wanted, going from addr's cell down if
// step is -1, and up if it is 1. It drops the leaves that it finds empty, so no
// search passes one twice.
func (x *index) nearest(addr heap.Addr, step int, wanted func(entry) bool) entry {
	cell := uint64(addr) >> x.cellBits
	i, inOwnLeaf := slices.BinarySearch(x.listed, cell/cellsPerLeaf)
	if !inOwnLeaf && step < 0 {
		i--
	}
	for ; i >= 0 && i < len(x.listed); i, inOwnLeaf = i+step, false {
		number := x.listed[i]
		l, from, empty := x.leaf(number), max(0, -step*(cellsPerLeaf-1)), !inOwnLeaf
		if inOwnLeaf {
			from = int(cell % cellsPerLeaf)
		}
		for j := from; j >= 0 && j < cellsPerLeaf; j += step {
			if e := l[j]; e != 0 && wanted(e) {
				return e
			} else if e != 0 {
				empty = false
			}
		}
		if empty {
			x.directory[number/leavesPerTable][number%leavesPerTable] = nil
			x.listed = slices.Delete(x.listed, i, i+1)
			i -= max(step, 0)
		}
	}
	return 0
}

func (t *Tracker) newIndex() *index { return &index{cellBits: uint8(bits.Len64(t.mem.MinSize) - 1)} }

func (t *Tracker) buildIndex() {
	t.index = t.newIndex()
	for s, r := range t.records.all() {
		t.index.set(r.addr, entry(s+1))
	}
	for i := range t.quarantine.held {
		t.index.set(t.quarantine.held[i].addr, t.quarantine.entry(i))
	}
}

// recordOf returns the block that an entry stands for, or nil.
func (t *Tracker) recordOf(e entry) *record {
	if e == 0 {
		return nil
	}
	if e&inQuarantine == 0 {
		return t.records.at(slot(e - 1))
	}
	if old := t.quarantine.at(e); old != nil {
		return &old.record
	}
	return nil
}

// extent returns the bytes that go with a block: from its head to the next head.
func (t *Tracker) extent(r *record) (start, end heap.Addr) {
	start = r.addr - heap.Addr(t.mem.Word)
	return start, start + heap.Addr(t.mem.SizeIn(r.head))
}

// nearest returns the last block whose head is at or below addr if step is -1,
// and the first whose head is at or above it if step is 1. A block in quarantine
// counts.
func (t *Tracker) nearest(addr heap.Addr, step int) entry {
	if t.index == nil {
		t.buildIndex()
	}
	start := max(addr, addr+heap.Addr(t.mem.Word))
	return t.index.nearest(start, step, func(e entry) bool {
		r := t.recordOf(e)
		return r != nil && (r.addr == start || r.addr < start == (step < 0))
	})
}

func (t *Tracker) blockBelow(addr heap.Addr) *record { return t.recordOf(t.nearest(addr, -1)) }

func (t *Tracker) blockAbove(addr heap.Addr) *record { return t.recordOf(t.nearest(addr, 1)) }

// entryAround returns the block in whose extent addr lies, or 0.
func (t *Tracker) entryAround(addr heap.Addr) entry {
	if e := t.nearest(addr, -1); e != 0 {
		if _, end := t.extent(t.recordOf(e)); addr < end {
			return e
		}
	}
	return 0
}

// blockAround returns the live block in whose extent addr lies, or nil.
func (t *Tracker) blockAround(addr heap.Addr) (slot, *record) {
	if s, r := t.blockAt(addr); r != nil {
		return s, r
	}
	if e := t.entryAround(addr); e != 0 && e&inQuarantine == 0 {
		return slot(e - 1), t.recordOf(e)
	}
	return 0, nil
}

// blockAt returns the live block that starts at addr, or nil.
func (t *Tracker) blockAt(addr heap.Addr) (slot, *record) {
	if t.index == nil {
		t.buildIndex()
	}
	if e := t.index.get(addr); e != 0 && e&inQuarantine == 0 {
		if r := t.records.at(slot(e - 1)); r.addr == addr {
			return slot(e - 1), r
		}
	}
	return 0, nil
}
