// Package parts says what the bytes of a chunk are for, and what the value of a
// word means. Pictures, narration, the quiz and the page all ask it, so they agree.
//
// The allocator knows its tags and links. What it calls payload, the tracker
// divides further:
//
//	allocator  | head |           payload           | footer |
//	tracker           | payload | guard | padding   |
package parts

import (
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

// The names of the parts that come from the tracker.
const (
	Guard       = "guard"
	Padding     = "padding"
	Quarantined = "quarantined payload"
)

// Of divides up the bytes that a chunk in this state has a use for.
func Of(m *machine.Machine, s chunk.Span, state heap.State) []chunk.Part {
	all := m.Heap.Parts(s, state)
	i := slices.IndexFunc(all, func(p chunk.Part) bool { return p.Holds == chunk.UserBytes })
	if i < 0 {
		return all
	}
	whole := all[i]
	inside := chunk.Parts{At: whole.Start}
	if block, ok := m.Tracker.StatusAt(whole.Start); ok {
		end := whole.Start + heap.Addr(block.Size)
		inside.UpTo(min(end, whole.End), whole.Name, chunk.UserBytes)
		inside.UpTo(min(end+heap.Addr(m.Tracker.Guard()), whole.End), Guard, chunk.Pattern)
		inside.UpTo(whole.End, Padding, chunk.Nothing)
	} else if _, ok := m.Tracker.QuarantinedAt(whole.Start); ok {
		inside.UpTo(whole.End, Quarantined, chunk.Nothing)
	} else {
		return all
	}
	return slices.Replace(all, i, i+1, inside.List...)
}

// HeadOf returns where the head of c is, and so the first byte that c has a use
// for. In an allocator that shows no heads, that is the payload.
func HeadOf(layout *chunk.Layout, c chunk.Chunk) heap.Addr {
	return heap.Addr(c.Plus(max(layout.PayloadOffset, layout.Word) - layout.Word))
}
