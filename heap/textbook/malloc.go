package textbook

import (
	"math/bits"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// Malloc returns a pointer to at least size bytes:
//
//  1. Add the tags, and round up to a block size.
//  2. Search for a free block that fits.
//  3. If there is none, grow the heap.
//  4. Allocate at the start of the block, and split off what is left.
//
// A size of 0 gets the smallest block, where the book's mm_malloc returns NULL.
func (h *Heap) Malloc(size uint64) (heap.Addr, error) {
	b, err := h.allocate(size)
	if err != nil {
		return 0, err
	}
	return h.mem.Payload(b.Chunk), nil
}

func (h *Heap) allocate(size uint64) (block, error) {
	if h.sys.Closed() {
		return block{}, heap.ErrClosed
	}
	if size >= h.mem.MaxRequest {
		return block{}, h.fail(heap.ErrOverflow)
	}
	need := h.mem.SizeFor(size)
	event.Emit(&h.events, event.Requested{Bytes: size, Need: need})

	free, fault := h.findFit(need)
	if fault != nil {
		return block{}, fault
	}
	if free.Size == 0 {
		var err error
		if free, err = h.grow(need); err != nil {
			return block{}, h.fail(err)
		}
	}
	return h.place(free.Chunk, need)
}

// grow adds a free block of at least need bytes at the end of the heap. The old
// epilogue becomes its header. (The book: extend_heap)
func (h *Heap) grow(need uint64) (span, error) {
	size, ok := h.mem.Pad(max(need, h.options.Grow), 0, max(h.mem.Align, 8))
	if !ok {
		return span{}, heap.ErrOverflow
	}
	epilogue, fault := h.verified(h.epilogue)
	if fault != nil {
		return span{}, fault
	}
	event.Emit(&h.events, Growing{Need: need, By: size, Free: h.freeBytes})
	start := h.sys.Sbrk(size)
	event.Emit(&h.events, event.SystemCall{Call: event.Sbrk, Addr: start, Size: size})
	if start == 0 {
		return span{}, h.sys.OutOfMemory()
	}
	event.Emit(&h.events, event.Grew{How: event.Appended, Base: chunk.Reserved, Size: h.Footprint(), By: size})

	h.epilogue, h.freeBytes = h.epilogue.Plus(size), h.freeBytes+size
	b := h.markFree(span{Chunk: epilogue.Chunk, Size: size}, epilogue.prevFlag())
	h.markEpilogue(0)
	return h.coalesce(b) // the last block may have been free
}

// place allocates need bytes at the start of the free block at c. If the rest is
// too small to be a block, it becomes internal fragmentation. (The book: place)
func (h *Heap) place(c chunk.Chunk, need uint64) (block, error) {
	free, next, fault := h.verifiedWithNext(c)
	if fault == nil && (!free.isFree() || free.Size < need) {
		fault = h.fault(free.span, chunk.BlockHeader, "a free block of at least %d bytes", need)
	}
	if fault == nil {
		fault = h.unlist(free.span)
	}
	if fault != nil {
		return block{}, fault
	}
	h.rover.allocated(h.options.Order)
	if free.Size-need < h.mem.MinSize {
		h.freeBytes -= free.Size
		h.setPrevFlag(next, h.mem.PrevFlag)
		return h.markAllocated(free.span, free.prevFlag()), nil
	}
	h.freeBytes -= need
	taken, rest := h.split(free.span, need)
	b := h.markAllocated(taken, free.prevFlag())
	if remainder, fault := h.markFree(rest, h.mem.PrevFlag), h.enlist(rest); fault != nil {
		return block{}, h.giveUp(remainder, fault)
	}
	return b, nil
}

func (h *Heap) split(s span, size uint64) (low, high span) {
	event.Emit(&h.events, event.Split{Whole: s, Low: size})
	return s.Split(size)
}

// Calloc returns a pointer to count × size zeroed bytes.
func (h *Heap) Calloc(count, size uint64) (heap.Addr, error) {
	overflow, total := bits.Mul64(count, size)
	if overflow != 0 {
		return 0, h.fail(heap.ErrOverflow)
	}
	p, err := h.Malloc(total)
	if err == nil {
		h.sys.Zero(p, total)
		event.Emit(&h.events, event.Zeroed{Addr: p, Size: total})
	}
	return p, err
}

// Realloc is malloc, copy and free, so the block always moves. A failure leaves
// it as it was, but if damage only shows when it is freed, Realloc returns the
// new pointer as well as the error.
func (h *Heap) Realloc(p heap.Addr, size uint64) (heap.Addr, error) {
	usable, err := h.UsableSize(p)
	if err != nil {
		return 0, err
	}
	moved, err := h.Malloc(size)
	if err != nil || p == 0 {
		return moved, err
	}
	h.sys.Copy(moved, p, min(size, usable))
	event.Emit(&h.events, event.Copied{From: p, To: moved, Size: min(size, usable)})
	return moved, h.Free(p)
}

// Memalign is Malloc for a pointer that is a multiple of alignment, which is
// raised to a power of two. It allocates enough to be sure of containing such a
// block, and frees what lies on either side.
func (h *Heap) Memalign(alignment, size uint64) (heap.Addr, error) {
	m := &h.mem
	if alignment <= m.Align {
		return h.Malloc(size)
	}
	if alignment > m.MaxWord/4 || size > m.MaxWord/4 {
		return 0, h.fail(heap.ErrOverflow)
	}
	alignment = 1 << bits.Len64(alignment-1)
	need := m.SizeFor(size)
	event.Emit(&h.events, Aligning{Alignment: alignment, Bytes: size, Need: need})
	b, err := h.allocate(need + alignment + m.MinSize - m.Overhead)
	if err != nil {
		return 0, err
	}
	if p := uint64(m.Payload(b.Chunk)); p&(alignment-1) != 0 {
		lead, rest := h.split(b.span, chunk.RoundUp(p+m.MinSize, alignment)-p)
		h.markAllocated(lead, b.prevFlag())
		h.markAllocated(rest, m.PrevFlag)
		if err := h.Free(m.Payload(lead.Chunk)); err != nil {
			return 0, err
		}
		b = block{span: rest} // with no flag, since the lead is free now
	}
	if b.Size-need >= m.MinSize {
		kept, tail := h.split(b.span, need)
		h.markAllocated(kept, b.prevFlag())
		h.markAllocated(tail, m.PrevFlag)
		if err := h.Free(m.Payload(tail.Chunk)); err != nil {
			return 0, err
		}
	}
	return m.Payload(b.Chunk), nil
}
