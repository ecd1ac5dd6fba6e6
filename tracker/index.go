package tracker

import (
	"iter"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// zone is a fixed part of the address space. It is small, so a search within
// one takes constant time, however many blocks the heap has.
type zone uint64

const zoneSize = 16 << 10

// zonesOf yields the zones that the bytes from start up to end touch.
func zonesOf(start, end heap.Addr) iter.Seq[zone] {
	return func(yield func(zone) bool) {
		for z := zone(start / zoneSize); z <= zone((end-1)/zoneSize); z++ {
			if !yield(z) {
				return
			}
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
	start = r.addr - heap.Addr(t.mem.Word)
	return start, start + heap.Addr(t.mem.SizeIn(r.head))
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

func (t *Tracker) buildIndex() {
	if t.index == nil {
		t.index = &index{zones: map[zone][]indexEntry{}}
		for s, r := range t.records.all() {
			t.addToIndex(s, r)
		}
	}
}

// blockAbove returns the nearest live block above r, or nil if there is none
// within the megabyte that an unchecked overrun is followed across.
func (t *Tracker) blockAbove(r *record) *record {
	t.buildIndex()
	_, end := t.extent(r)
	for z := range zonesOf(end, end+1<<20) {
		entries := t.index.zones[z]
		if i, _ := slices.BinarySearch(entries, entryFor(z, end, 0)); i < len(entries) {
			return t.records.at(slot(entries[i]))
		}
	}
	return nil
}

// blockAround returns the live block in whose extent addr lies, or nil.
func (t *Tracker) blockAround(addr heap.Addr) (slot, *record) {
	t.buildIndex()
	z := zone(addr / zoneSize)
	entries := t.index.zones[z]
	if after, _ := slices.BinarySearch(entries, entryFor(z, addr+1, 0)); after > 0 {
		s := slot(entries[after-1])
		if _, end := t.extent(t.records.at(s)); addr < end {
			return s, t.records.at(s)
		}
	}
	return 0, nil
}
