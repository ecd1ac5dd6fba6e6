package view

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// piece is a chunk as the page draws it.
type piece struct {
	Size   uint64    `json:"size"`
	State  string    `json:"state"` // a [heap.State], or one of those below
	Bin    *bins.Bin `json:"bin,omitempty"`
	Name   string    `json:"name,omitempty"`
	Line   int       `json:"line,omitempty"` // of the script, where it was allocated
	Parts  []part    `json:"parts"`          // one after another, from its start
	Window uint64    `json:"window"`         // see [board.window]
}

func (p piece) length() uint64 { return p.Size }

func (p piece) isUsers() bool {
	return p.State == heap.Live.String() || p.State == heap.Mapped.String()
}

// The states that the heap has no word for.
const (
	inSmallBin = "small"
	inTreeBin  = "tree"
	loose      = "loose"   // in the middle of a call: neither live nor in any place for free chunks
	unknown    = "unknown" // a recording that starts on a damaged heap cannot walk past this
)

// part is one of the [roles], and how many bytes have it.
type part [2]any

// partList lays parts end to end, and cuts off what does not fit.
type partList struct {
	parts []part
	room  uint64
}

func (l *partList) add(role string, size uint64) {
	if size = min(size, l.room); size > 0 {
		l.parts, l.room = append(l.parts, part{role, size}), l.room-size
	}
}

// tags starts the parts of a chunk with its first two words.
func (b *board) tags(size uint64) *partList {
	list := &partList{room: size}
	list.add(chunk.PrevFoot.String(), b.layout.Word)
	list.add(chunk.Head.String(), b.layout.Word)
	return list
}

// put places a chunk, and reads the words that it shows.
func (b *board) put(s chunk.Span, p piece) {
	if p.Size, p.Window = s.Size, b.window(); p.Parts == nil {
		p.Parts = b.tags(s.Size).parts
	}
	start := uint64(s.Chunk)
	b.chunks.put(start, p)
	b.touched = append(b.touched, start)
	b.readChunk(start)
}

func (b *board) mark(s chunk.Span, state heap.State) {
	switch state {
	case heap.Live, heap.Mapped:
		b.put(s, b.usersPiece(s, state == heap.Mapped))
	case heap.Binned: // not yet: it has its tags, and is on its way there
		b.put(s, piece{State: loose, Parts: b.freeParts(s, nil)})
	case heap.DV:
		b.put(s, piece{State: state.String(), Parts: b.freeParts(s, nil)})
	default:
		list := b.tags(s.Size)
		if state == heap.Fenceposts {
			list.add("fencepost", list.room)
		}
		list.add("unused", list.room)
		b.put(s, piece{State: state.String(), Parts: list.parts})
	}
}

func (b *board) file(s chunk.Span, bin bins.Bin) {
	state := inSmallBin
	if bin.IsTree() {
		state = inTreeBin
	}
	b.put(s, piece{State: state, Bin: &bin, Parts: b.freeParts(s, []chunk.Field{chunk.Fd, chunk.Bk, chunk.Left, chunk.Right, chunk.Parent, chunk.Index}[:map[bool]int{false: 2, true: 6}[bin.IsTree()]])})
	b.count(bin, b.binned[bin]+1)
}

func (b *board) freeParts(s chunk.Span, links []chunk.Field) []part {
	list := b.tags(s.Size)
	for _, link := range links {
		list.add(link.String(), b.layout.Word)
	}
	list.add("unused", list.room)
	return append(list.parts, part{"foot", b.layout.Word})
}

// usersPiece describes a live chunk by what the tracker knows once the call is over.
func (b *board) usersPiece(s chunk.Span, mapped bool) piece {
	m, payload := b.machine, b.layout.Payload(s.Chunk)
	p, list := piece{State: heap.Live.String(), Name: b.nameOf(payload)}, b.tags(s.Size)
	if mapped {
		p.State = heap.Mapped.String()
	} else if !b.layout.Footers {
		list.room += b.layout.Word // it borrows the next chunk's prev_foot
	}
	if block, ok := m.Tracker.Lookup(tracker.At(payload)); ok && block.Addr == payload {
		list.add("payload", block.Size)
		list.add("guard", m.Tracker.Guard())
		list.add("padding", list.room)
		if m.Name != nil {
			p.Line = block.AllocatedAt.Top().Line
		}
	}
	list.add("payload", list.room)
	if p.Parts = list.parts; b.layout.Footers {
		p.Parts = append(p.Parts, part{"footer", b.layout.Word})
	}
	return p
}
