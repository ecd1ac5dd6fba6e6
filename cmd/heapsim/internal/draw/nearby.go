package draw

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// A picture of one place needs no walk of a heap whose tags are known to be sound.
// It starts at the nearest block that the tracker has, and so a loop that asks
// about every block takes linear time.

// nearbySurvey finds the areas, and leaves each chunk until it is asked for.
func nearbySurvey(m *machine.Machine) *Survey {
	s := blankSurvey(m)
	s.nearby = true
	s.walk(nil)
	return s
}

// findNear returns the extent that the byte at a serves, in the area with this index.
func (s *Survey) findNear(a heap.Addr, index int) *extent {
	in := s.areas[index]
	var e extent
	switch in.origin {
	case foreignBreak:
		e = extent{Span: between(chunk.Chunk(in.base), chunk.Chunk(in.end)), state: foreign, first: true}
	case directMapping:
		e = extent{Span: in.mapping.Chunk, state: heap.Mapped, first: true}
	default:
		e = s.walkTo(a, in)
	}
	e.area = int32(index)
	block, _ := s.machine.Tracker.StatusAt(s.layout.Payload(e.Chunk))
	e.block = block.ID
	return &e
}

func (s *Survey) walkTo(a heap.Addr, in area) (e extent) {
	start := chunk.Chunk(0)
	if below := s.machine.Tracker.StartBelow(a); below > s.layout.Payload(s.layout.FirstChunk(in.base)) {
		start = s.layout.ChunkOf(below)
	}
	for c, fault := range s.machine.Heap.ChunksFrom(in.segment, start) {
		e = extent{Span: c.Span, head: c.Head, state: c.State, first: start == 0 && e.Chunk == 0}
		if fault != nil || a < parts.HeadOf(s.layout, c.Next()) {
			return e
		}
	}
	return extent{Span: between(e.Next(), chunk.Chunk(in.end)), state: reserve}
}
