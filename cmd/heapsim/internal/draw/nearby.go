package draw

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// A picture of one place needs no walk of a heap whose tags are known to be sound.
// It starts at the nearest block that the tracker has, and so a loop that asks
// about every block takes linear time.

// findNear returns the extent that the byte at a serves, in the area with this index.
func (s *Survey) findNear(a heap.Addr, index int) *extent {
	e := s.areas[index].whole
	if e.Chunk == 0 {
		e = s.walkTo(a, s.areas[index].Segment)
	}
	e.area = int32(index)
	block, _ := s.machine.Tracker.StatusAt(s.layout.Payload(e.Chunk))
	e.block = block.ID
	return &e
}

func (s *Survey) walkTo(a heap.Addr, in heap.Segment) (e extent) {
	start := chunk.Chunk(0)
	if below := s.machine.Tracker.StartBelow(a); below > s.layout.Payload(s.layout.FirstChunk(in.Base)) {
		start = s.layout.ChunkOf(below)
	}
	for c, fault := range s.machine.Heap.ChunksFrom(in, start) {
		e = extent{Span: c.Span, head: c.Head, state: c.State, first: start == 0 && e.Chunk == 0}
		if fault != nil || a < parts.HeadOf(s.layout, c.Next()) {
			return e
		}
	}
	return extent{Span: between(e.Next(), chunk.Chunk(in.End())), state: reserve}
}
