package textbook

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// Reading and writing the tags of a block.

// Sizes are multiples of 4 at least, which leaves two bits of a header for flags.
const (
	allocated     chunk.Tag = 1
	prevAllocated chunk.Tag = 2 // only under [FreeFooter]
)

type span = chunk.Span

// block is a block as its header describes it.
type block struct {
	span
	header chunk.Tag
}

func (b block) isFree() bool { return b.header&allocated == 0 }

// prevFlag returns the bit that a new header at b's start has to keep.
func (b block) prevFlag() chunk.Tag { return b.header & prevAllocated }

func (h *Heap) prologue() span {
	return span{Chunk: h.first - chunk.Chunk(2*h.mem.Word), Size: 2 * h.mem.Word}
}

// addrOf returns where one word of a block is. Only a footer needs the size.
func (h *Heap) addrOf(s span, f chunk.Field) heap.Addr {
	switch f {
	case chunk.BlockFooter:
		return heap.Addr(s.Chunk.Plus(s.Size - h.mem.Word))
	case chunk.NextFree:
		return heap.Addr(s.Chunk.Plus(h.mem.Word))
	case chunk.PreviousFree:
		return heap.Addr(s.Chunk.Plus(2 * h.mem.Word))
	}
	return heap.Addr(s.Chunk)
}

func (h *Heap) get(s span, f chunk.Field) uint64 { return h.mem.Load(h.addrOf(s, f)) }

// set writes one word of a block. Every tag and link is written here.
func (h *Heap) set(s span, f chunk.Field, value uint64) {
	addr := h.addrOf(s, f)
	if h.events.Observed() {
		event.Emit(&h.events, event.Wrote{Chunk: s.Chunk, Field: f, Addr: addr, Old: h.mem.Load(addr), New: value})
	}
	h.mem.Store(addr, value)
}

// fault reports that a word of a block is not what the format describes.
func (h *Heap) fault(s span, f chunk.Field, format string, args ...any) *chunk.Fault {
	return &chunk.Fault{Chunk: s.Chunk, Field: f, Addr: h.addrOf(s, f), Found: h.get(s, f), Expected: fmt.Sprintf(format, args...)}
}

// isBlock reports whether a block could start at c.
func (h *Heap) isBlock(c chunk.Chunk) bool {
	return h.first <= c && c < h.epilogue && uint64(h.epilogue-c) >= h.mem.MinSize && uint64(h.mem.Payload(c))&(h.mem.Align-1) == 0
}

// read returns the block at c, which lies before the epilogue, and whether its
// size is one that may be followed.
func (h *Heap) read(c chunk.Chunk) (block, bool) {
	header := chunk.Tag(h.mem.Get(c, 0))
	size := uint64(header &^ (allocated | prevAllocated))
	return block{span{Chunk: c, Size: size}, header}, size >= h.mem.MinSize && size <= uint64(h.epilogue-c) && size&(h.mem.Align-1) == 0
}

func (h *Heap) badSize(b block) *chunk.Fault {
	return h.fault(b.span, chunk.BlockHeader, "a size from %d to %d that is a multiple of %d", h.mem.MinSize, uint64(h.epilogue-b.Chunk), h.mem.Align)
}

// verified is read for a block that is about to be changed, or the epilogue. It
// checks the footer too.
func (h *Heap) verified(c chunk.Chunk) (block, *chunk.Fault) {
	b, ok := h.read(c)
	switch {
	case c == h.epilogue && b.header&^h.mem.PrevFlag != allocated:
		return b, h.fault(b.span, chunk.BlockHeader, "the epilogue: size 0, and allocated")
	case c == h.epilogue:
	case !ok:
		return b, h.badSize(b)
	case b.prevFlag() > h.mem.PrevFlag:
		return b, h.fault(b.span, chunk.BlockHeader, "bit 1 clear, since these tags do not use it")
	case h.hasFooter(b.header) && h.get(b.span, chunk.BlockFooter) != uint64(b.header):
		return b, h.fault(b.span, chunk.BlockFooter, "%#x, a copy of its header", b.header).Against(heap.Addr(c))
	}
	return b, nil
}

func (h *Heap) hasFooter(header chunk.Tag) bool {
	return h.mem.Footers || h.mem.PrevFlag != 0 && header&allocated == 0
}

// writeTags writes a block's header, and its footer if it has one.
func (h *Heap) writeTags(s span, flags chunk.Tag) block {
	b := block{s, chunk.Tag(s.Size) | flags}
	h.set(s, chunk.BlockHeader, uint64(b.header))
	if h.hasFooter(b.header) {
		h.set(s, chunk.BlockFooter, uint64(b.header))
	}
	return b
}

func (h *Heap) markAllocated(s span, prevFlag chunk.Tag) block {
	b := h.writeTags(s, allocated|prevFlag)
	event.Emit(&h.events, event.Marked{Span: s, State: chunk.Live})
	return b
}

func (h *Heap) markFree(s span, prevFlag chunk.Tag) block {
	b := h.writeTags(s, prevFlag)
	event.Emit(&h.events, event.Marked{Span: s, State: chunk.Binned})
	return b
}

func (h *Heap) markEpilogue(prevFlag chunk.Tag) {
	s := span{Chunk: h.epilogue, Size: h.mem.Word}
	h.set(s, chunk.BlockHeader, uint64(allocated|prevFlag))
	event.Emit(&h.events, event.Marked{Span: s, State: chunk.Epilogue})
}

// setPrevFlag tells a verified block, or the epilogue, whether the one before it
// is allocated. Only [FreeFooter] has a bit for that.
func (h *Heap) setPrevFlag(next block, prevFlag chunk.Tag) {
	if next.prevFlag() != prevFlag {
		h.writeTags(next.span, next.header&allocated|prevFlag)
	}
}
