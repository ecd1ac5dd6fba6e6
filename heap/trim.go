package heap

import (
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// releaseInterval is how many frees into tree bins 2.8.6 lets pass between
// two looks for unused segments.
const releaseInterval = 4095

// Trim gives the system the end of top, keeping at least pad bytes of it, and
// any mapped segment that is wholly free. It reports whether there was any.
// Free memory in the middle of a segment cannot be given back. (dlmalloc: sys_trim)
func (h *Heap) Trim(pad uint64) (bool, error) {
	if h.top.Chunk == 0 || pad >= h.mem.MaxRequest {
		return false, nil
	}
	shrunk, err := h.shrinkTop(pad + h.reserve)
	if err != nil {
		return false, err
	}
	released, err := h.releaseUnusedSegments()
	if err != nil || shrunk || released {
		return shrunk || released, err
	}
	// So that every free does not try again in vain.
	if !h.v286 || h.top.Size > h.trimMark {
		h.trimMark = h.mem.MaxWord
		event.Emit(&h.events, decision.TrimDisabled{})
	}
	return false, nil
}

func (h *Heap) trimAfterFree() error {
	event.Emit(&h.events, decision.OverTrimMark{Top: h.top, Mark: h.trimMark})
	_, err := h.Trim(0)
	return err
}

// countTreeFree looks for unused segments now and then. Without it, 2.8.3 keeps
// them for as long as top never grows large.
func (h *Heap) countTreeFree() (err error) {
	if h.untilRelease--; h.untilRelease == 0 {
		_, err = h.releaseUnusedSegments()
	}
	return err
}

// shrinkTop gives back whole granules of top, so that more than keep remains.
func (h *Heap) shrinkTop(keep uint64) (bool, error) {
	segment := h.topSegment()
	if Addr(h.top.Chunk) < segment.Base {
		return false, h.mem.Fault(h.top.Chunk, chunk.Head, "a top inside its segment, which starts at %v", segment.Base)
	}
	var spare uint64
	if h.top.Size > keep {
		spare = (h.top.Size - keep - 1) &^ (h.granularity - 1)
	}
	if !segment.Mapped {
		spare = min(spare, h.largestSbrk()&^(h.granularity-1))
	}
	pinned := !segment.Mapped && h.sys.Break() != segment.End()
	event.Emit(&h.events, decision.Trimming{Top: h.top, Keep: keep, Spare: spare, Pinned: pinned})
	if spare == 0 || pinned {
		return false, nil
	}

	segment.Size -= spare
	h.footprint -= spare
	if segment.Mapped {
		h.munmap(region{segment.End(), spare})
	} else {
		h.lowerBreak(spare)
	}
	h.stretchTop(h.top.Chunk)
	return true, nil
}

// releaseUnusedSegments unmaps each closed segment that is one free chunk,
// newest first. (dlmalloc: release_unused_segments)
func (h *Heap) releaseUnusedSegments() (released bool, err error) {
	closed := h.segments[:len(h.segments)-1]
	h.untilRelease = max(releaseInterval, len(closed))
	for i, segment := range slices.Backward(closed) {
		var unused bool
		if unused, err = h.releaseIfUnused(segment); err != nil {
			break
		}
		if unused {
			closed[i], released = nil, true
		}
	}
	if released {
		h.segments = slices.DeleteFunc(h.segments, func(s *Segment) bool { return s == nil })
	}
	return released, err
}

func (h *Heap) releaseIfUnused(segment *Segment) (bool, error) {
	if !segment.Mapped {
		return false, nil
	}
	first := h.chunkAt(h.mem.FirstChunk(segment.Base))
	if !first.State.IsFree() || Addr(first.Next().Plus(h.reserve)) < segment.End() {
		return false, nil
	}
	event.Emit(&h.events, decision.Releasing{Base: segment.Base})
	if first.State == DV {
		h.dv = span{}
	} else if err := h.general().bins().Remove(first.Span); err != nil {
		return false, err
	}
	delete(h.segmentAt, segment.Base)
	h.footprint -= segment.Size
	h.munmap(region{segment.Base, segment.Size})
	return true, nil
}
