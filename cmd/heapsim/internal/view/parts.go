package view

import (
	"math"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// shape is all that a chunk's parts depend on.
type shape struct {
	size, asked uint64
	state       heap.State
	linked      bool
}

// bare is the state of a chunk of which only the head means anything.
const bare heap.State = math.MaxUint8

// mostShapes is how many are remembered. Programs use few sizes, so chunks share their parts.
const mostShapes = 8192

// partsOf is [tables.divide], but its result must not be changed.
func (t *tables) partsOf(s chunk.Span, state heap.State, linked bool) []shownPart {
	if t.layout.PayloadOffset == 0 { // a student's allocator, whose parts follow from what it has written
		return t.divide(s, state, linked)
	}
	key := shape{size: s.Size, state: state, linked: linked}
	if state == heap.Live || state == heap.Mapped {
		block, ok := t.machine.Tracker.StatusAt(t.layout.Payload(s.Chunk))
		if key.asked = block.Size; !ok && t.machine.KeptBack(t.layout.Payload(s.Chunk)) {
			return t.divide(s, state, linked)
		}
	}
	shown, known := t.shapes[key]
	if !known {
		if len(t.shapes) == mostShapes {
			clear(t.shapes)
		}
		shown = t.divide(s, state, linked)
		t.shapes[key] = shown
	}
	return shown
}

// divide divides a chunk from its first byte on. Unless it is linked, its links
// have yet to be written, and count as free space.
func (t *tables) divide(s chunk.Span, state heap.State, linked bool) []shownPart {
	var all []chunk.Part
	next := heap.Addr(s.Next())
	if state == bare {
		head := t.headOf(s.Chunk)
		body := head + heap.Addr(t.layout.Word)
		all = []chunk.Part{
			{Name: parts.TermsOf(t.machine.Heap).Head, Holds: chunk.SizeAndFlags, Start: head, End: body},
			{Name: freeSpace, Holds: chunk.Nothing, Start: body, End: next},
		}
	} else {
		all = parts.Of(t.machine, s, state)
	}
	shown := make([]shownPart, 0, len(all)+1)
	if len(all) > 0 && all[0].Start > heap.Addr(s.Chunk) {
		shown = append(shown, shownPart{role: chunk.PrevFoot.String(), size: uint64(all[0].Start) - uint64(s.Chunk)})
	}
	for _, p := range all {
		if !linked && (p.Holds == chunk.Link || p.Name == chunk.Index.String()) {
			p.Name, p.Holds = freeSpace, chunk.Nothing
		}
		if p.Start >= t.headOf(s.Next()) {
			break
		}
		if p.Holds == chunk.Nothing && state != heap.Live { // nothing that is borrowed from the next
			p.End = min(p.End, next)
		}
		switch last := len(shown) - 1; {
		case p.End <= p.Start:
		case last >= 0 && shown[last].role == p.Name:
			shown[last].size += uint64(p.End - p.Start)
		case p.Name == chunk.PrevFoot.String():
			shown = append(shown, shownPart{role: mappingOffset, size: uint64(p.End - p.Start)})
		default:
			shown = append(shown, shownPart{p.Name, uint64(p.End - p.Start), p.Holds == chunk.SizeAndFlags})
		}
	}
	return shown
}

// shownPart is one of the format's roles, and how many bytes have it.
type shownPart struct {
	role   string
	size   uint64
	isHead bool // or a copy of one
}

func (t *tables) headOf(c chunk.Chunk) heap.Addr { return parts.HeadOf(t.layout, c) }
