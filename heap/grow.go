package heap

import "github.com/heapsim/heapsim/chunk"

// region is a run of memory from the system.
type region struct {
	base Addr
	size uint64
}

func (r region) end() Addr { return r.base + Addr(r.size) }

// fromSystem serves a request that nothing in the heap can. It tries:
//
//  1. for a large request, a mapping of its own;
//  2. moving the break, until that has failed once;
//  3. mapping a new segment.
func (h *Heap) fromSystem(need uint64) (Addr, error) {
	if h.closed {
		return 0, ErrClosed
	}
	if need >= h.mmapThreshold && (!h.v286 || h.top.Chunk != 0) {
		length, ok := h.mappingLength(need, 0)
		if !ok {
			return 0, h.fail(ErrOverflow)
		}
		if s := h.mapChunk(length); s.Size != 0 {
			return h.mem.Payload(s.Chunk), nil
		}
	}

	segmentSize, ok := h.mem.Pad(need, h.padding(), h.granularity)
	if !ok {
		return 0, h.fail(ErrOverflow)
	}
	chunk.Emit(&h.mem, Growing{Need: need, Pad: h.padding(), Unit: h.granularity, Contiguous: h.contiguous})
	var space region
	if h.contiguous {
		space = h.extendBreak(need)
		h.contiguous = space.base != 0
	}
	mapped := !h.contiguous
	if mapped {
		space = h.mmap(segmentSize)
	}
	if space.base == 0 {
		return 0, h.fail(ErrOutOfMemory)
	}
	h.addFootprint(space.size)
	return h.useSpace(space, mapped, need)
}

// padding is what new space needs beyond the request: the bytes held back
// after top, and enough that top does not vanish.
func (h *Heap) padding() uint64 {
	if h.v286 {
		return h.foot + h.mem.Align
	}
	return h.foot + 1
}

// extendBreak gets space for need from sbrk, or returns the zero region.
func (h *Heap) extendBreak(need uint64) region {
	want := need + h.padding()
	if h.top.Chunk == 0 {
		toPageBoundary := -uint64(h.sys.Break()) % PageSize
		return h.sbrk(chunk.RoundUp(want, h.granularity) + toPageBoundary)
	}

	space := h.sbrk(chunk.RoundUp(want-h.top.Size, h.granularity))
	if space.base == 0 || space.base == h.topSegment().End() || space.size >= want {
		return space
	}
	// Someone else has moved the break, so top is of no use and the new space
	// must hold the whole request.
	chunk.Emit(&h.mem, BreakMoved{Expected: h.topSegment().End(), Found: space.base})
	more := h.sbrk(chunk.RoundUp(want-space.size, h.granularity))
	if more.base == 0 {
		h.lowerBreak(space.size)
		return region{}
	}
	return region{space.base, space.size + more.size}
}

// useSpace adds new space to the heap and serves need from it.
func (h *Heap) useSpace(space region, mapped bool, need uint64) (Addr, error) {
	if h.top.Chunk == 0 {
		h.startSegment(space, mapped, FirstSegment)
	} else if newest := h.topSegment(); newest.End() == space.base && newest.Mapped == mapped {
		h.appendToTop(space)
	} else if after := h.segmentAt[space.end()]; after != nil && after.Mapped == mapped {
		return h.prepend(after, space, need)
	} else {
		oldTop := h.top
		h.startSegment(space, mapped, NewSegment)
		if err := h.closeSegment(newest, oldTop); err != nil {
			return 0, err
		}
	}
	if need >= h.top.Size {
		return 0, h.fail(ErrOutOfMemory)
	}
	h.choose(FromSystem, h.top)
	return h.cutTop(h.top, need, live), nil
}
