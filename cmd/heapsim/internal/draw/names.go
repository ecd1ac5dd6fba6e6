package draw

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// What the pictures call things.

func nameOf(block tracker.Block) string {
	if block.Name == "" {
		return fmt.Sprintf("#%d", block.ID)
	}
	return shortName(block.Name)
}

// nameOf returns the program's name for the block in e, or "".
func (s *Survey) nameOf(e extent) string {
	if e.block == 0 && !e.isLive() && e.state != unknown {
		return ""
	}
	return shortName(s.machine.Label(s.layout.Payload(e.Chunk)))
}

// formerName returns the variable whose block was just this free chunk, or "".
func formerName(m *machine.Machine, free chunk.Span) string {
	layout := m.Heap.Layout()
	addr := layout.Payload(free.Chunk)
	block, _, ok := m.Tracker.LastFreed(addr)
	if !ok || block.Addr != addr || free.Size-layout.SizeFor(block.Size+m.Tracker.Guard()) >= layout.MinSize {
		return ""
	}
	return shortName(block.Name)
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

// shortName makes a user's name for a block fit into a picture.
func shortName(name string) string {
	const widest = 20
	return style.Clip(strings.ReplaceAll(words.Printable(name), "\t", " "), widest)
}
