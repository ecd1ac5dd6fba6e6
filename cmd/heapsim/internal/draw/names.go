package draw

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// What the pictures call things.

// nameOf returns the program's name for the block in e, or "".
func (s *Survey) nameOf(e extent) string {
	if e.block == 0 && !e.isLive() && e.state != unknown {
		return ""
	}
	return words.Short(s.machine.Label(s.layout.Payload(e.Chunk)))
}

// formerName returns the variable whose block was just this free chunk, or "".
func formerName(m *machine.Machine, free chunk.Span) string {
	layout := m.Heap.Layout()
	addr := layout.Payload(free.Chunk)
	block, _, ok := m.Tracker.LastFreed(addr)
	if !ok || block.Addr != addr || free.Size-layout.SizeFor(block.Size+m.Tracker.Guard()) >= layout.MinSize {
		return ""
	}
	return words.Short(block.Name)
}

func (s *Survey) stateName(state heap.State) string {
	switch state {
	case reserve:
		return "reserve"
	case foreign:
		return "foreign"
	case unknown:
		return "?"
	case heap.Fenceposts:
		return "fence"
	}
	return s.terms.State(state)
}

// listName returns where a free chunk is kept, or "" if there are no lists.
func (s *Survey) listName(e extent) string {
	d := s.machine.Heap.Describe()
	if len(d.Lists) == 0 {
		return ""
	}
	return d.Lists[d.ListFor(e.Size)].Name
}
