package figure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// reader makes boxes of a heap's blocks.
type reader struct {
	machine *machine.Machine
	survey  *draw.Survey
	focus   heap.Addr
	name    string // the one that the block at focus is about to get, if any
}

// heads returns those of the lists whose first block is among boxes.
func (r *reader) heads(boxes []box) (heads []box) {
	a := r.machine.Heap
	for _, list := range a.Describe().Lists {
		value, _ := a.Memory().Peek(list.First)
		if first := chunk.Chunk(value); first != 0 && slices.ContainsFunc(boxes, func(b box) bool { return b.chunk == first }) {
			heads = append(heads, box{chunk: list.Head, cells: []cell{{caption: "head of", value: list.Name, note: first.String(), link: first}}})
		}
	}
	return heads
}

func (r *reader) box(c heap.ChunkInfo) box {
	b := box{chunk: c.Chunk}
	all := parts.Of(r.machine, c.Span, c.State)
	payload := r.machine.Heap.Layout().Payload(c.Chunk)
	if block, ok := r.machine.Tracker.StatusAt(payload); ok && block.Size == 0 { // which needs a cell for its name
		all = slices.Insert(all, 1, chunk.Part{Name: "payload", Holds: chunk.UserBytes, Start: payload, End: payload})
	}
	for _, part := range all {
		b.cells = append(b.cells, r.cell(c, part))
	}
	first := &b.cells[0]
	first.caption, first.note = c.Chunk.String(), cmp.Or(first.note, first.caption)
	if c.State == chunk.Prologue || c.State == chunk.Epilogue {
		first.note = c.State.String()
	}
	return b
}

// unreadable is the box of a block whose size cannot be followed, with all that
// lies before the next block that is known.
func (r *reader) unreadable(c heap.ChunkInfo) box {
	hidden := cell{caption: "unreadable", value: "?", note: words.Count(c.Size, "byte"), look: omitted}
	hidden.name(r.machine.Label(r.machine.Heap.Layout().Payload(c.Chunk)))
	return box{chunk: c.Chunk, cells: []cell{
		{caption: c.Chunk.String(), value: "?", note: fmt.Sprintf("%#x", uint64(c.Head)), damaged: true}, hidden,
	}}
}

func (r *reader) cell(c heap.ChunkInfo, part chunk.Part) cell {
	m := r.machine
	size := uint64(part.End - part.Start)
	value, _ := m.Heap.Memory().Peek(part.Start)
	out := cell{caption: part.Name, damaged: r.survey.IsFaulty(part.Start)}
	switch part.Holds {
	case chunk.SizeAndFlags:
		out.value, out.note = r.tag(chunk.Tag(value)), fmt.Sprintf("%#x", value)
	case chunk.Number:
		out.value = fmt.Sprint(value)
	case chunk.Link:
		out.link, out.note = chunk.Chunk(value), chunk.Chunk(value).String()
		out.backwards = slices.Contains([]string{chunk.PreviousFree.String(), chunk.Bk.String(), chunk.Parent.String()}, part.Name)
		if out.caption, out.value = "", part.Name; value == 0 {
			out.note = "NULL"
		} else if out.link == c.Chunk {
			out.link, out.note = 0, "itself"
		} else if _, isHead := parts.HeadedBy(m.Heap.Describe(), out.link); isHead {
			out.link, out.note = 0, "the bin"
		}
	case chunk.UserBytes:
		out = cell{caption: part.Name, note: words.Count(size, "byte"), look: shaded, words: size / m.Heap.Layout().Word, payload: part.Start}
		if block, ok := m.Tracker.StatusAt(part.Start); ok {
			out.id = block.ID
		}
		out.name(m.Label(part.Start))
		if part.Start == r.focus {
			out.name(r.name)
		}
	default:
		out = r.filler(c, part)
	}
	return out
}

// filler is the cell of a part that holds nothing to read.
func (r *reader) filler(c heap.ChunkInfo, part chunk.Part) cell {
	m, size := r.machine, uint64(part.End-part.Start)
	if c.State.IsFree() {
		return cell{value: c.State.String(), words: size / m.Heap.Layout().Word}
	}
	short := map[string]string{parts.Padding: "pad", parts.Guard: parts.Guard, parts.Quarantined: "quarantined"}
	out := cell{caption: cmp.Or(short[part.Name], "unused"), note: words.Comma(size), look: hatched}
	if block, ok := m.Tracker.StatusAt(m.Heap.Layout().Payload(c.Chunk)); ok && part.Name == parts.Guard && !block.GuardIntact {
		out.value, out.damaged = "overrun", true
	}
	return out
}

// tag spells a header as the book does, as in "24/1", with a digit for each flag.
func (r *reader) tag(tag chunk.Tag) string {
	text := fmt.Sprint(r.machine.Heap.Memory().SizeIn(tag), "/")
	for _, flag := range flagsOf(r.machine.Heap) {
		text += fmt.Sprint(min(uint64(tag&flag.Bit), 1))
	}
	return text
}

// flagsOf returns the flags in the order of a binary number's digits.
func flagsOf(a heap.Allocator) []heap.Flag {
	return slices.SortedFunc(slices.Values(a.Describe().Flags), func(x, y heap.Flag) int { return cmp.Compare(y.Bit, x.Bit) })
}
