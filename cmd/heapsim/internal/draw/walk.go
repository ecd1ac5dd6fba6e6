package draw

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// How a survey finds the areas and the extents of a heap, damaged or not.

func (s *Survey) findAreas() {
	h := s.machine.Heap
	segments, mappings := h.Segments(), h.Mappings()
	own := make([]area, 0, len(segments)+len(mappings))
	for _, segment := range segments {
		own = append(own, area{Segment: segment})
	}
	for _, m := range mappings {
		mapped := extent{Span: m.Chunk, head: h.Memory().Head(m.Chunk.Chunk), state: heap.Mapped, first: true}
		own = append(own, area{heap.Segment{Base: m.Base, Size: m.Size}, mapped})
	}
	slices.SortFunc(own, func(a, b area) int { return cmp.Compare(a.Base, b.Base) })
	s.areas = make([]area, 0, len(own))
	for _, a := range own {
		s.addForeign(a.Base)
		s.areas = append(s.areas, a)
	}
	s.addForeign(h.Break())
}

// addForeign accounts for what sbrk has handed out below limit, but not to the heap.
func (s *Survey) addForeign(limit heap.Addr) {
	start, end := heap.Addr(chunk.Reserved), min(limit, s.machine.Heap.Break())
	if len(s.areas) > 0 {
		start = s.areas[len(s.areas)-1].End()
	}
	if start < end {
		taken := extent{Span: between(chunk.Chunk(start), chunk.Chunk(end)), state: foreign, first: true}
		s.areas = append(s.areas, area{heap.Segment{Base: start, Size: taken.Size}, taken})
	}
}

// findExtents trusts the heads, unless they are faulty or hide a live block.
func (s *Survey) findExtents(faulty bool) {
	live := s.machine.Stats().ActiveBlocks
	s.extents = make([]extent, 0, live+live/2)
	if !faulty {
		s.walk(nil)
	}
	if faulty || s.blocks != live {
		s.walk(s.landmarks())
	}
}

// landmarks returns the chunks that are known without trusting any head, in
// address order. A walk that has lost its way goes on from the next of them.
func (s *Survey) landmarks() []chunk.Chunk {
	var known []chunk.Chunk
	for _, free := range s.machine.Heap.Unlisted() {
		known = append(known, free.Chunk)
	}
	for _, block := range s.machine.Tracker.Live() {
		known = append(known, s.layout.ChunkOf(block.Addr))
	}
	for block := range s.machine.Tracker.Quarantined() {
		known = append(known, s.layout.ChunkOf(block.Addr))
	}
	for list := range s.machine.Heap.Describe().Lists {
		for entry, fault := range s.machine.Heap.Entries(list) {
			if fault == nil && s.layout.FirstChunk(heap.Addr(entry.Chunk)) == entry.Chunk {
				known = append(known, entry.Chunk)
			}
		}
	}
	slices.Sort(known)
	return known
}

func (s *Survey) walk(landmarks []chunk.Chunk) {
	s.extents, s.overlaps, s.overrun, s.blocks = s.extents[:0], nil, nil, 0
	for i, a := range s.areas {
		first := len(s.extents)
		if a.whole.Chunk != 0 {
			s.addExtent(a.whole)
		} else {
			s.addSegment(a.Segment, landmarks)
		}
		for j := first; j < len(s.extents); j++ {
			s.extents[j].area, s.extents[j].first = int32(i), j == first
		}
	}
}

func (s *Survey) addSegment(segment heap.Segment, landmarks []chunk.Chunk) {
	h, end := s.machine.Heap, chunk.Chunk(segment.End())
	last := end // becomes top, the record or the epilogue, whose places the heap itself knows
	for c, fault := range h.ChunksFrom(segment, end) {
		if fault == nil {
			last = min(last, c.Chunk)
		}
	}
	for from := chunk.Chunk(segment.Base); from != 0; {
		from = s.followHeads(segment, from, last, landmarks)
	}
	if top := s.extents[len(s.extents)-1]; top.state == heap.Top {
		s.addExtent(extent{Span: between(top.Next(), end), state: reserve})
	}
}

// followHeads adds the chunks of a segment from start on. If a head leads it
// astray it returns where to go on, else 0.
func (s *Survey) followHeads(segment heap.Segment, start, last chunk.Chunk, landmarks []chunk.Chunk) chunk.Chunk {
	passed, _ := slices.BinarySearch(landmarks, start)
	for c, fault := range s.machine.Heap.ChunksFrom(segment, start) {
		for passed < len(landmarks) && landmarks[passed] <= c.Chunk {
			passed++
		}
		next := last
		if passed < len(landmarks) {
			next = min(next, landmarks[passed])
		}
		if c.Chunk >= last || fault == nil && c.Next() <= next {
			s.addExtent(extent{Span: c.Span, head: c.Head, state: c.State})
			continue
		}
		if fault == nil {
			s.overlaps = append(s.overlaps, fmt.Sprintf("%s %v: its size, %d, runs over the %[1]s %[4]v", s.terms.Chunk, c.Chunk, c.Size, next))
		}
		s.addExtent(extent{Span: between(c.Chunk, next), head: c.Head, state: unknown, damaged: true})
		return next
	}
	return 0
}

func between(start, end chunk.Chunk) chunk.Span {
	return chunk.Span{Chunk: start, Size: uint64(end - start)}
}

func (s *Survey) addExtent(e extent) {
	addr := s.layout.Payload(e.Chunk)
	if block, ok := s.machine.Tracker.StatusAt(addr); ok {
		e.block = block.ID
		s.blocks++
		if !block.GuardIntact {
			e.damaged = true
			s.overrun = append(s.overrun, addr)
		}
	}
	s.extents = append(s.extents, e)
}
