package tracker

import (
	"iter"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// zone is a fixed piece of the address space. It is small, so a search within
// one takes constant time, however many blocks the heap has.
type zone uint64

const zoneSize = 16 << 10

// zonesOf yields the zones that the bytes from start up to end touch.
func zonesOf(start, end heap.Addr) iter.Seq[zone] {
	return func(yield func(zone) bool) {
		for z := zone(start / zoneSize); z <= zone((end-1)/zoneSize) && yield(z); z++ {
		}
	}
}

// index finds blocks by address. A [Ptr] leads straight to its record, so only
// bare addresses and mistakes need one, and it is built when the first comes.
type index struct {
	zones map[zone][]indexEntry // every block that touches the zone, in address order
}

// indexEntry is a slot, under the offset in the zone at which its block begins.
type indexEntry uint64

func entryFor(z zone, start heap.Addr, s slot) indexEntry {
	base := heap.Addr(z) * zoneSize
	return indexEntry(max(start, base)-base)<<32 | indexEntry(s)
}

// extent returns the bytes that go with a block: from its head to the next head.
func (t *Tracker) extent(r *record) (start, end heap.Addr) {
	start = r.addr - heap.Addr(t.layout.Word)
	return start, start + heap.Addr(r.head.Size())
}

func (t *Tracker) addToIndex(s slot, r *record) {
	start, end := t.extent(r)
	for z := range zonesOf(start, end) {
		entries, entry := t.index.zones[z], entryFor(z, start, s)
		i, _ := slices.BinarySearch(entries, entry)
		t.index.zones[z] = slices.Insert(entries, i, entry)
	}
}

func (t *Tracker) removeFromIndex(s slot, r *record) {
	start, end := t.extent(r)
	for z := range zonesOf(start, end) {
		entries := t.index.zones[z]
		i, _ := slices.BinarySearch(entries, entryFor(z, start, s))
		t.index.zones[z] = slices.Delete(entries, i, i+1)
	}
}

// blockBefore returns the last live block that begins at or below addr and
// touches its zone, or nil.
func (t *Tracker) blockBefore(addr heap.Addr) (slot, *record) {
	if t.index == nil {
		t.index = &index{zones: map[zone][]indexEntry{}}
		for s, r := range t.records.all() {
			t.addToIndex(s, r)
		}
	}
	z := zone(addr / zoneSize)
	entries := t.index.zones[z]
	after, _ := slices.BinarySearch(entries, entryFor(z, addr+1, 0))
	if after == 0 {
		return 0, nil
	}
	s := slot(entries[after-1])
	return s, t.records.at(s)
}

// blockAround returns the live block in whose extent addr lies, or nil.
func (t *Tracker) blockAround(addr heap.Addr) (slot, *record) {
	if uint64(addr) >= t.heap.Options().Arena {
		return 0, nil
	}
	if s, r := t.blockBefore(addr); r != nil {
		if _, end := t.extent(r); addr < end {
			return s, r
		}
	}
	return 0, nil
}
