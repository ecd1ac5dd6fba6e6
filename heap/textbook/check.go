package textbook

import (
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Check is the book's mm_checkheap. It returns the faults in address order, one
// for each damaged word, or nil if the heap is sound.
//
// The tags and the lists each say which blocks are free. Check walks both, and
// then compares the two answers.
func (h *Heap) Check() []*chunk.Fault {
	if h.sys.Closed() {
		return nil
	}
	free, faults := h.checkBlocks()
	var listed []chunk.Chunk
	for list, described := range h.description.Lists {
		var previous chunk.Chunk
		for entry, fault := range h.Entries(list) {
			switch {
			case fault != nil:
			case h.description.ListFor(entry.Size) != list:
				fault = h.fault(entry.Span, chunk.BlockHeader, "a size that belongs in %s", described.Name)
			case h.options.Order == ByAddress && entry.Chunk < previous:
				fault = h.fault(span{Chunk: previous}, chunk.NextFree, "a higher address, since the list is in address order")
			}
			if listed, previous = append(listed, entry.Chunk), entry.Chunk; fault != nil {
				faults = append(faults, fault)
			}
		}
	}
	if len(faults) == 0 && h.options.List != Implicit { // else a walk was cut short, and the two must differ
		slices.Sort(listed)
		for c, isFree := range chunk.Differences(free, listed) {
			expected := "a free block of the heap, since it is in a free list"
			if isFree {
				expected = "bit 0 set, since the block is in no free list"
			}
			faults = append(faults, h.fault(span{Chunk: c}, chunk.BlockHeader, "%s", expected))
		}
	}
	return chunk.SortFaults(faults)
}

// checkBlocks checks each block's tags, and lists the free ones.
func (h *Heap) checkBlocks() (free []chunk.Chunk, faults []*chunk.Fault) {
	previous := block{h.prologue(), chunk.Tag(h.prologue().Size) | allocated | h.mem.PrevFlag}
	for _, tag := range []chunk.Field{chunk.BlockHeader, chunk.BlockFooter} {
		if h.get(previous.span, tag) != uint64(previous.header) && (tag == chunk.BlockHeader || h.mem.Footers) {
			faults = append(faults, h.fault(previous.span, tag, "%#x, the prologue's", previous.header))
		}
	}
	mustCoalesce := !h.options.NoCoalescing && h.options.Tags != HeaderOnly
	for info, badSize := range h.ChunksFrom(heap.Segment{}, h.first) {
		if badSize != nil {
			return free, append(faults, badSize)
		}
		b, fault := h.verified(info.Chunk)
		switch {
		case fault != nil:
		case mustCoalesce && previous.isFree() && b.isFree():
			fault = h.fault(b.span, chunk.BlockHeader, "an allocated block, since free neighbours are coalesced")
		default:
			fault = h.checkPrevFlag(previous, b)
		}
		if previous = b; fault != nil {
			faults = append(faults, fault)
		} else if b.isFree() {
			free = append(free, b.Chunk)
		}
	}
	return free, faults
}

func (h *Heap) checkPrevFlag(b, next block) *chunk.Fault {
	switch {
	case b.isFree() && next.prevFlag() != 0:
		return h.fault(next.span, chunk.BlockHeader, "bit 1 clear, since the block before is free")
	case !b.isFree() && next.prevFlag() != h.mem.PrevFlag:
		return h.fault(next.span, chunk.BlockHeader, "bit 1 set, since the block before is allocated")
	}
	return nil
}

// CheckNext verifies what freeing the block s would rely on after it: its footer,
// and the next block's tags and links. It returns that block. A span of size 0
// checks the block at its address.
func (h *Heap) CheckNext(s chunk.Span) (next heap.ChunkInfo, fault *chunk.Fault) {
	if s.Chunk < h.first || s.Chunk > h.epilogue || s.Size > uint64(h.epilogue-s.Chunk) || h.sys.Closed() {
		return next, nil
	}
	if next = h.info(s.Next()); s.Size == 0 {
		_, fault = h.verified(s.Chunk)
	} else {
		_, _, fault = h.verifiedWithNext(s.Chunk)
	}
	if fault == nil && next.State == chunk.Binned && h.options.List != Implicit {
		_, _, fault = h.neighbours(h.description.ListFor(next.Size), next.Chunk)
	}
	return next, fault
}
