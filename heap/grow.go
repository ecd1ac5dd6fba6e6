package heap

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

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
//  3. mapping a new segment or, with no mmap, taking a whole one from the break.
//
// The break comes before mmap since its space joins top, so nothing is stranded
// at the end of an old segment. (dlmalloc: sys_alloc)
func (h *Heap) fromSystem(need uint64) (Addr, error) {
	if h.sys.Closed() {
		return 0, ErrClosed
	}
	event.Emit(&h.events, decision.Missed{Source: decision.FromDV, Span: h.dv})
	event.Emit(&h.events, decision.Missed{Source: decision.FromTop, Span: h.top})
	if need >= h.mmapThreshold && !h.options.NoMmap && (!h.v286 || h.top.Chunk != 0) {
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
	event.Emit(&h.events, decision.Growing{Need: need, Pad: h.padding(), Unit: h.granularity, Contiguous: h.contiguous})
	var space region
	if h.contiguous {
		space = h.extendBreak(need)
		h.contiguous = space.base != 0
	}
	mapped := !h.contiguous && !h.options.NoMmap
	if mapped {
		space = h.mmap(segmentSize)
	} else if !h.contiguous {
		space = h.sbrk(segmentSize)
	}
	if space.base == 0 {
		return 0, h.fail(h.sys.OutOfMemory())
	}
	h.addFootprint(space.size)
	return h.useSpace(space, mapped, need)
}

// padding is what new space needs beyond the request: the bytes held back
// after top, and enough that top does not vanish.
func (h *Heap) padding() uint64 {
	if h.v286 {
		return h.reserve + h.mem.Align
	}
	return h.reserve + 1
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
	event.Emit(&h.events, decision.BreakMoved{Expected: h.topSegment().End(), Found: space.base})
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
		h.startSegment(space, mapped, event.FirstSegment)
	} else if newest := h.topSegment(); newest.End() == space.base && newest.Mapped == mapped {
		h.appendToTop(space)
	} else if after := h.segmentAt[space.end()]; after != nil && after.Mapped == mapped {
		return h.prepend(after, space, need)
	} else {
		oldTop := h.top
		h.startSegment(space, mapped, event.NewSegment)
		if err := h.closeSegment(newest, oldTop); err != nil {
			return 0, err
		}
	}
	if need >= h.top.Size {
		return 0, h.fail(ErrOutOfMemory)
	}
	m := h.general().mem()
	h.choose(m, decision.FromSystem, h.top)
	return h.cutTop(m, h.top, need, inUse), nil
}
