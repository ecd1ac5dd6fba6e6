package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// A large request gets a direct mapping: pages of its own, which free can
// hand straight back, where in a segment one small live chunk above it could hold
// them for ever. The chunk has no neighbours, so its prev_foot is free to hold
// its offset in the mapping.
//
//	| offset | prev_foot | head | payload | fencepost | 0 |
//
// The real allocator keeps no list of these chunks. This one does, to walk
// them, and to refuse damaged tags before they unmap someone else's pages.

// isMapped tells a direct mapping from its tags, as each version does.
func (h *Heap) isMapped(c chunk.Chunk, head chunk.Tag) bool {
	if h.v286 {
		return head&inUse == 0
	}
	return !head.PrevInUse() && h.mem.Get(c, chunk.PrevFoot)&chunk.IsMapped != 0
}

func (h *Heap) hasMapping(c chunk.Chunk) bool {
	if Addr(c) < h.sys.Break() {
		return false
	}
	_, found := h.mappings[c]
	return found
}

// mappingLength returns the bytes to map for a chunk of need bytes that
// starts lead bytes later than usual.
func (h *Heap) mappingLength(need, lead uint64) (uint64, bool) {
	unit := h.granularity
	if h.v286 {
		unit = PageSize
	}
	return h.mem.Pad(need, lead+6*h.mem.Word+h.mem.Align-1, unit)
}

// mappedTags returns the extent and the tags of the chunk c in a mapping.
func (h *Heap) mappedTags(c chunk.Chunk, pages region) (s span, prevFoot uint64, flags chunk.Tag) {
	offset := uint64(Addr(c) - pages.base)
	s = span{Chunk: c, Size: pages.size - offset - 4*h.mem.Word}
	if h.v286 {
		return s, offset, 0
	}
	return s, offset | chunk.IsMapped, chunk.CINUSE
}

// markMapped makes c the chunk of a mapping.
func (h *Heap) markMapped(c chunk.Chunk, pages region) span {
	m := &h.mem
	s, prevFoot, flags := h.mappedTags(c, pages)
	m.Set(c, chunk.PrevFoot, prevFoot)
	m.MarkLive(s, flags)
	m.Set(s.Next(), chunk.Head, uint64(m.Fencepost()))
	m.Set(s.Next().Plus(m.Word), chunk.Head, 0)
	h.mappings[c] = pages
	event.Emit(&h.events, event.Marked{Span: s, State: Mapped})
	return s
}

// checkMapping verifies the tags of a chunk that claims to be a direct mapping.
func (h *Heap) checkMapping(c chunk.Chunk) *chunk.Fault {
	m := &h.mem
	pages, found := h.mappings[c]
	if !found {
		return m.Fault(c, chunk.PrevFoot, "an even number: its low bit marks a direct mapping, and this chunk has none")
	}
	s, prevFoot, flags := h.mappedTags(c, pages)
	switch {
	case m.Head(c) != chunk.Tag(s.Size)|flags:
		return m.Fault(c, chunk.Head, "%#x, to match its mapping", chunk.Tag(s.Size)|flags)
	case m.Get(c, chunk.PrevFoot) != prevFoot:
		return m.Fault(c, chunk.PrevFoot, "%#x, for its offset in its mapping", prevFoot)
	case m.Head(s.Next()) != m.Fencepost():
		return m.Fault(s.Next(), chunk.Head, "%#x, the fencepost after the direct mapping %v", m.Fencepost(), c)
	case m.Footers && m.Get(s.Next(), chunk.PrevFoot) != chunk.Footer:
		return h.wrongFooter(s)
	}
	return nil
}

// mapChunk returns a new direct mapping, or the zero span. (dlmalloc: mmap_alloc)
func (h *Heap) mapChunk(length uint64) span {
	event.Emit(&h.events, decision.OverMmapThreshold{Threshold: h.mmapThreshold})
	pages := h.mmap(length)
	if pages.base == 0 {
		return span{}
	}
	h.addFootprint(length)
	c := h.mem.FirstChunk(pages.base)
	s, _, _ := h.mappedTags(c, pages)
	h.choose(h.general().mem(), decision.FromMapping, s)
	return h.markMapped(c, pages)
}

func (h *Heap) unmapChunk(c chunk.Chunk) error {
	if fault := h.checkMapping(c); fault != nil {
		return h.refuse(h.mem.Payload(c), fault)
	}
	pages := h.mappings[c]
	delete(h.mappings, c)
	h.footprint -= pages.size
	h.munmap(pages)
	return nil
}

// skipLead moves a mapped chunk's start up, for memalign. The lead cannot be
// a free chunk here, so it is only added to the offset.
func (h *Heap) skipLead(c chunk.Chunk, lead uint64) chunk.Chunk {
	if lead != 0 {
		pages := h.mappings[c]
		delete(h.mappings, c)
		h.markMapped(c.Plus(lead), pages)
	}
	return c.Plus(lead)
}

// resizeMapping is realloc for a direct mapping. It returns where the chunk
// now is, or 0 if it has to be allocated anew. (dlmalloc: mmap_resize)
func (h *Heap) resizeMapping(s span, need uint64) (chunk.Chunk, error) {
	m := &h.mem
	if fault := h.checkMapping(s.Chunk); fault != nil {
		return 0, h.refuse(m.Payload(s.Chunk), fault)
	}
	if need < bins.MinTreeSize {
		event.Emit(&h.events, decision.Planned{Plan: decision.MoveOutOfMapping})
		return 0, nil
	}
	if s.Size >= need+m.Word && (s.Size-need)/2 <= h.granularity {
		event.Emit(&h.events, decision.Planned{Plan: decision.KeepMapping})
		return s.Chunk, nil
	}

	old := h.mappings[s.Chunk]
	offset := uint64(Addr(s.Chunk) - old.base)
	length, ok := h.mappingLength(need, offset-h.alignmentGap())
	if !ok {
		return 0, h.fail(ErrOverflow)
	}
	event.Emit(&h.events, decision.Planned{Plan: decision.Remap})
	pages := h.mremap(old, length)
	if pages.base == 0 {
		return 0, nil
	}
	delete(h.mappings, s.Chunk)
	h.footprint -= old.size
	h.addFootprint(pages.size)
	return h.markMapped(chunk.Chunk(pages.base).Plus(offset), pages).Chunk, nil
}
