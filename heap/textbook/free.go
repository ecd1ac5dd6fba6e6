package textbook

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// Free marks the block that p points to free, and coalesces it with its free
// neighbours. Free(0) does nothing.
func (h *Heap) Free(p heap.Addr) error {
	if p == 0 {
		return nil
	}
	b, next, err := h.blockOf(p)
	if err != nil {
		return err
	}
	event.Emit(&h.events, event.Freeing{Span: b.span, Head: b.header})
	h.freeBytes += b.Size
	h.setPrevFlag(next, 0)
	_, err = h.coalesce(h.markFree(b.span, b.prevFlag()))
	return err
}

// coalesce merges a block that has just become free with its free neighbours, and
// enters the result in its list. Without that the heap would fill with small
// free blocks side by side, which is false fragmentation. The book's four cases
// are the two questions here:
//
//	                  next allocated    next free
//	before allocated  1: no merge       2: forwards
//	before free       3: backwards      4: both ways
func (h *Heap) coalesce(b block) (span, error) {
	var fault *chunk.Fault
	if !h.options.NoCoalescing {
		b, fault = h.mergeNeighbours(b)
	}
	if fault == nil {
		fault = h.enlist(b.span)
	}
	if fault != nil {
		return span{}, h.giveUp(b, fault)
	}
	return b.span, nil
}

// mergeNeighbours returns the merged block, as far as it got if there is a fault.
func (h *Heap) mergeNeighbours(b block) (block, *chunk.Fault) {
	before, fault := h.freeBefore(b)
	if fault != nil {
		return b, fault
	}
	after, fault := h.freeAfter(b.span)
	if fault != nil {
		return b, fault
	}
	if h.events.Observed() {
		event.Emit(&h.events, Coalescing{Span: b.span, Before: before.span, After: after})
	}

	whole := b
	if before.Size != 0 {
		if fault := h.unlist(before.span); fault != nil {
			return b, fault
		}
		whole = block{h.merge(before.span, b.span), before.header}
	}
	for after.Size != 0 { // more than once only under HeaderOnly, where free blocks can touch
		if fault := h.unlist(after); fault != nil {
			return whole, fault
		}
		if whole.span, after = h.merge(whole.span, after), (span{}); h.options.Tags == HeaderOnly {
			if after, fault = h.freeAfter(whole.span); fault != nil {
				return whole, fault
			}
		}
	}
	if whole != b {
		h.markFree(whole.span, whole.prevFlag())
	}
	return whole, nil
}

// giveUp marks a free block allocated when damage keeps it out of its list. Its
// memory is lost, but it does not look like more damage.
func (h *Heap) giveUp(b block, fault *chunk.Fault) error {
	h.markAllocated(b.span, b.prevFlag())
	if next, fault := h.verified(b.Next()); fault == nil {
		h.setPrevFlag(next, h.mem.PrevFlag)
	}
	return fault
}

// merge writes nothing: the tags between two merged blocks just stop being tags.
func (h *Heap) merge(low, high span) span {
	event.Emit(&h.events, event.Merged{Low: low, High: high})
	whole := span{Chunk: low.Chunk, Size: low.Size + high.Size}
	h.rover.merged(whole)
	return whole
}

// freeAfter returns the block after s if it is free, else the zero span.
func (h *Heap) freeAfter(s span) (span, *chunk.Fault) {
	next, fault := h.verified(s.Next())
	if fault != nil || !next.isFree() {
		return span{}, fault
	}
	return next.span, nil
}

// freeBefore returns the block before b if it is free and its footer, the word
// just below b, leads to it. Otherwise the block is zero.
func (h *Heap) freeBefore(b block) (block, *chunk.Fault) {
	if h.options.Tags == HeaderOnly || b.prevFlag() != 0 {
		return block{}, nil
	}
	addr := heap.Addr(b.Chunk) - heap.Addr(h.mem.Word)
	footer := chunk.Tag(h.mem.Load(addr))
	if footer&allocated != 0 && h.options.Tags == Both {
		return block{}, nil
	}
	if c := b.Chunk - chunk.Chunk(h.mem.SizeIn(footer)); c < b.Chunk && h.isBlock(c) {
		if before, ok := h.read(c); ok && before.header == footer && before.isFree() {
			return before, nil
		}
	}
	// With that word wrong there is no telling where its block starts.
	return block{}, &chunk.Fault{
		Chunk: b.Chunk, Field: chunk.BlockFooter, Addr: addr, Found: uint64(footer), Before: true,
		Expected: "a copy of the header of the block that ends there",
	}
}

// UsableSize returns how many bytes the block that p points to can hold, which
// may be more than were asked for. It is 0 for NULL.
func (h *Heap) UsableSize(p heap.Addr) (uint64, error) {
	if p == 0 {
		return 0, nil
	}
	b, _, err := h.blockOf(p)
	if err != nil {
		return 0, err
	}
	return b.Size - h.mem.Overhead, nil
}

// blockOf returns the allocated block that a user's pointer belongs to, and the
// one after it. The book's allocator checks nothing; this one has only the tags
// to go by, so it catches many bad pointers, and cannot catch all.
func (h *Heap) blockOf(p heap.Addr) (b, next block, err error) {
	switch c := h.mem.ChunkOf(p); {
	case h.sys.Closed():
		return b, next, heap.ErrClosed
	case c >= h.first && c < h.epilogue && uint64(p)%h.mem.Align != 0:
		return b, next, fmt.Errorf("%w: %v is not a multiple of %d", heap.ErrBadPointer, p, h.mem.Align)
	case !h.isBlock(c):
		return b, next, fmt.Errorf("%w: %v is outside the heap", heap.ErrBadPointer, p)
	}
	if b, _ = h.read(h.mem.ChunkOf(p)); b.isFree() {
		return b, next, h.fault(b.span, chunk.BlockHeader, "bit 0 set, as in an allocated block")
	}
	b, next, fault := h.verifiedWithNext(b.Chunk)
	if fault != nil {
		return b, next, fault
	}
	return b, next, nil
}

func (h *Heap) verifiedWithNext(c chunk.Chunk) (b, next block, fault *chunk.Fault) {
	if b, fault = h.verified(c); fault != nil {
		return b, next, fault
	}
	if next, fault = h.verified(b.Next()); fault != nil {
		return b, next, fault
	}
	return b, next, h.checkPrevFlag(b, next)
}
