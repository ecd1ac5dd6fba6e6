package tracker

import (
	"iter"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Reach says whether a program could still get to a leaked block.
type Reach uint8

// The reaches. The zero Reach is unknown.
const (
	Lost      Reach = iota + 1 // nothing points to it, or only the blocks of a cycle do
	Indirect                   // only lost blocks point to it
	Reachable                  // a root leads to it
	exempt                     // it is in [ReportOptions.Exempt]
)

// String returns "lost", "indirect", "reachable", or "" if unknown.
func (r Reach) String() string { return [...]string{"", "lost", "indirect", "reachable"}[r] }

func (r Reach) phrase() string {
	return [...]string{"", "lost", "indirectly lost", "still reachable"}[r]
}

// classify returns the reach of each slot, or at least of each that is wanted. Like a
// conservative garbage collector, it takes any aligned word that points into a block
// for a pointer.
func (t *Tracker) classify(options ReportOptions, wanted int) []Reach {
	reach := make([]Reach, t.records.used)
	var pending []slot
	// spread marks the unmarked blocks that the pending ones lead to.
	spread := func(as Reach) {
		for len(pending) > 0 {
			r := t.records.at(pending[len(pending)-1])
			pending = pending[:len(pending)-1]
			for next := range t.pointees(r, options) {
				if reach[next] == 0 {
					reach[next], pending = as, append(pending, next)
				}
			}
		}
	}
	mark := func(s slot, as Reach) {
		if reach[s], pending = as, append(pending, s); t.records.at(s).id > uint64(options.Since) {
			wanted--
		}
	}
	if options.Exempt != nil {
		for p := range options.Exempt {
			if s, ok := t.target(p); ok && reach[s] == 0 {
				mark(s, exempt)
			}
		}
	}
	for root := range options.Roots {
		// A bare address inside a block is more often a count that happens to be as large.
		if s, ok := t.target(root); ok && reach[s] == 0 && (options.Native || root.id != 0 || root.addr == t.records.at(s).addr) {
			if mark(s, Reachable); wanted == 0 { // which spares a loop that asks about its newest block
				return reach
			}
		}
	}
	spread(Reachable)

	// A first pass finds blocks that no earlier one leads to. Taken in reverse,
	// those that are still unmarked at their turn have nothing leading to them.
	held := slices.Clone(reach)
	var candidates []slot
	var unmarked []slot
	for s := range t.records.all() {
		if reach[s] == 0 {
			unmarked = append(unmarked, s)
		}
	}
	for _, s := range t.sortByID(unmarked) {
		if reach[s] == 0 {
			candidates = append(candidates, s)
			mark(s, Lost)
			spread(Indirect)
		}
	}
	reach = held
	for _, s := range slices.Backward(candidates) {
		if reach[s] == 0 {
			mark(s, Lost)
			spread(Indirect)
		}
	}
	return reach
}

// target returns the live block that p keeps within the program's reach.
func (t *Tracker) target(p Ptr) (slot, bool) {
	s, r := t.resolve(p)
	return s, r != nil && (p.id != 0 || r.addr <= p.addr && p.addr <= r.end())
}

// pointees yields the live blocks that the words of r point to.
func (t *Tracker) pointees(r *record, options ReportOptions) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		memory, word := t.window(r.addr, r.size), t.mem.Word
		if options.Native {
			word = 8
		}
		const page, large = 4096, 64 << 10
		skips := options.SkipZeros != nil && r.size >= large && uint64(r.addr)%word == 0
		for offset := uint64(0); offset+word <= uint64(len(memory)); offset += word {
			if at := r.addr + heap.Addr(offset); skips && at%page == 0 {
				if offset = uint64(options.SkipZeros(at) - r.addr); offset+word > uint64(len(memory)) {
					return
				}
			}
			if addr := wordAt(memory[offset:offset+word]) - heap.Addr(options.Base); addr >= chunk.Reserved && t.mem.Holds(t.mem.ChunkOf(addr)) {
				if s, ok := t.target(t.stored.recall(r, offset, addr)); ok && !yield(s) {
					return
				}
			}
		}
	}
}
