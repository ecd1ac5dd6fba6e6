package view

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// nameOf is the machine's label, but it knows that the call's variable is about
// to hold the result, and so no longer any other block.
func (b *board) nameOf(payload heap.Addr) string {
	label, target := b.machine.Label(payload), b.step.Target
	switch {
	case target == "" || !b.step.Op.Allocates():
	case payload == b.step.Result.Ptr.Addr():
		label = target
	case label == target:
		label = ""
		if block, ok := b.machine.Tracker.Lookup(tracker.At(payload)); ok {
			label = fmt.Sprint("#", block.ID)
		}
	}
	return words.Printable(label)
}

// renamedAlways is how many chunks a heap may have, for all their names to be
// looked up after every call. In a larger one only those of the last two calls are.
const renamedAlways = 100

// rename brings the live chunks' names and blocks up to date. Both can change
// with no event: variables are assigned, and a realloc may keep its chunk.
func (b *board) rename() {
	starts := slices.Concat(b.touched, b.earlier)
	if target := b.step.Target; target != "" {
		starts = append(starts, b.holders[target])
		b.holders[target] = uint64(b.layout.ChunkOf(b.step.Result.Ptr.Addr()))
	}
	if isScript := b.machine.Name != nil; isScript && len(b.chunks.starts) <= renamedAlways {
		starts = b.chunks.starts
	}
	for _, start := range starts {
		if old := b.chunks.at[start]; old.isUsers() {
			p := b.usersPiece(chunk.Span{Chunk: chunk.Chunk(start), Size: old.Size}, old.State == heap.Mapped.String())
			if p.Size, p.Window = old.Size, old.Window; p.Name == "" && !b.machine.Settings.Raw {
				p.Name = "(freed)" // but kept from the allocator, by the quarantine or by damage
			}
			if p.Name != old.Name || !slices.Equal(p.Parts, old.Parts) {
				b.chunks.put(start, p)
				b.readChunk(start)
			}
		}
	}
}
