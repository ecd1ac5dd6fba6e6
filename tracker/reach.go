package tracker

import (
	"iter"
	"slices"

	"github.com/heapsim/heapsim/chunk"
)

// Reach says whether a program could still get to a leaked block.
type Reach uint8

// The reaches. The zero Reach is unknown.
const (
	Lost      Reach = iota + 1 // nothing points to it, or only the blocks of a cycle do
	Indirect                   // only lost blocks point to it
	Reachable                  // a root leads to it
)

// String returns "lost", "indirect", "reachable", or "" if unknown.
func (r Reach) String() string { return [...]string{"", "lost", "indirect", "reachable"}[r] }

func (r Reach) phrase() string {
	return [...]string{"", "lost", "indirectly lost", "still reachable"}[r]
}

// classify returns the reach of each slot. Like a conservative garbage
// collector, it takes any aligned word that points into a block for a pointer.
func (t *Tracker) classify(roots iter.Seq[Ptr]) []Reach {
	reach := make([]Reach, t.records.used)
	var pending []slot
	// flood marks the unmarked blocks that s leads to, and s itself as first.
	flood := func(s slot, first, rest Reach) {
		reach[s], pending = first, append(pending, s)
		for len(pending) > 0 {
			r := t.records.at(pending[len(pending)-1])
			pending = pending[:len(pending)-1]
			for next := range t.pointees(r) {
				if reach[next] == 0 {
					reach[next], pending = rest, append(pending, next)
				}
			}
		}
	}
	for root := range roots {
		// A bare address inside a block is more often a count that happens to be as large.
		if s, ok := t.target(root); ok && reach[s] == 0 && (root.id != 0 || root.addr == t.records.at(s).addr) {
			flood(s, Reachable, Reachable)
		}
	}

	// A first pass finds blocks that no earlier one leads to. Taken in reverse,
	// those that are still unmarked at their turn have nothing leading to them.
	held := slices.Clone(reach)
	var candidates []slot
	for _, s := range t.slotsByID(0) {
		if reach[s] == 0 {
			candidates = append(candidates, s)
			flood(s, Lost, Indirect)
		}
	}
	reach = held
	for _, s := range slices.Backward(candidates) {
		if reach[s] == 0 {
			flood(s, Lost, Indirect)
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
func (t *Tracker) pointees(r *record) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		memory, word, arena := t.window(r.addr, r.size), t.mem.Word, t.heap.Options().Arena
		for offset := uint64(0); offset+word <= uint64(len(memory)); offset += word {
			if addr := wordAt(memory[offset : offset+word]); addr >= chunk.Reserved && uint64(addr) < arena {
				if s, ok := t.target(t.stored.recall(r, offset, addr)); ok && !yield(s) {
					return
				}
			}
		}
	}
}
