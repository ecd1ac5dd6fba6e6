package draw

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// How a survey finds the extents of a heap, damaged or not.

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
	if h := s.machine.Dlmalloc; h != nil {
		known = append(known, h.DV().Chunk)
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
	s.areas, s.extents, s.overlaps, s.overrun, s.blocks = nil, s.extents[:0], nil, nil, 0
	h := s.machine.Heap
	segments, mappings := h.Segments(), h.Mappings()
	for len(segments)+len(mappings) > 0 {
		if len(segments) == 0 || len(mappings) > 0 && mappings[0].Base < segments[0].Base {
			s.addMapping(mappings[0])
			mappings = mappings[1:]
		} else {
			s.addSegment(segments[0], landmarks)
			segments = segments[1:]
		}
	}
	s.addForeign(h.Break())
}

func (s *Survey) startArea(a area) {
	s.addForeign(a.base)
	s.areas = append(s.areas, a)
}

// addForeign accounts for what sbrk has handed out below limit, but not to the heap.
func (s *Survey) addForeign(limit heap.Addr) {
	start, end := heap.Addr(chunk.Reserved), min(limit, s.machine.Heap.Break())
	if len(s.areas) > 0 {
		start = s.areas[len(s.areas)-1].end
	}
	if start < end {
		s.areas = append(s.areas, area{base: start, end: end, origin: foreignBreak})
		s.add(extent{Span: between(chunk.Chunk(start), chunk.Chunk(end)), state: foreign})
	}
}

func (s *Survey) addMapping(m heap.Mapping) {
	s.startArea(area{base: m.Base, end: m.Base + heap.Addr(m.Size), origin: directMapping, mapping: m})
	s.add(extent{Span: m.Chunk, head: s.machine.Heap.Memory().Head(m.Chunk.Chunk), state: heap.Mapped})
}

func (s *Survey) addSegment(segment heap.Segment, landmarks []chunk.Chunk) {
	h, end := s.machine.Heap, chunk.Chunk(segment.End())
	a := area{base: segment.Base, end: segment.End(), origin: sbrkSegment, segment: segment}
	if segment.Mapped {
		a.origin = mmapSegment
	}
	if s.startArea(a); s.nearby {
		return
	}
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
		s.add(extent{Span: between(top.Next(), end), state: reserve})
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
			s.add(extent{Span: c.Span, head: c.Head, state: c.State})
			continue
		}
		if fault == nil {
			s.overlaps = append(s.overlaps, fmt.Sprintf("%s %v: its size, %d, runs over the %[1]s %[4]v", s.terms.Chunk, c.Chunk, c.Size, next))
		}
		s.add(extent{Span: between(c.Chunk, next), head: c.Head, state: unknown, damaged: true})
		return next
	}
	return 0
}

func between(start, end chunk.Chunk) chunk.Span {
	return chunk.Span{Chunk: start, Size: uint64(end - start)}
}

func (s *Survey) add(e extent) {
	if s.nearby {
		return
	}
	e.area = int32(len(s.areas) - 1)
	e.first = len(s.extents) == 0 || s.extents[len(s.extents)-1].area != e.area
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
