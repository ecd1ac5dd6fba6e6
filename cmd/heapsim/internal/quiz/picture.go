package quiz

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// picture is the heap as an exercise shows it. Unlike a dump it names the free
// chunks, so that answers can, and leaves out the flags and bins that are asked for.
type picture struct {
	rows  []row
	rings []string // the order of each small bin that has a choice to make
}

type row struct {
	chunk.Span
	name string
	free bool
}

func (s *scene) draw() (p picture) {
	h, holes := s.machine.Heap, 0
	names := map[chunk.Chunk]string{}
	for _, c := range s.chunks() {
		switch c.State {
		case heap.Live:
			names[c.Chunk] = s.nameAt(h.Layout().Payload(c.Chunk))
		case heap.Binned:
			holes++
			names[c.Chunk] = fmt.Sprint("F", holes)
		default:
			names[c.Chunk] = c.State.String()
		}
		p.rows = append(p.rows, row{c.Span, names[c.Chunk], c.State.IsFree()})
	}
	for bin := range bins.FirstTree {
		var ring []string
		for _, c := range s.chunksIn(bin) {
			ring = append(ring, names[c])
		}
		if len(ring) > 1 {
			p.rings = append(p.rings, "From the front of their bin: "+strings.Join(ring, ", ")+".")
		}
	}
	return p
}

func (p picture) write(w io.Writer) {
	fmt.Fprintln(w, "    chunk     size  name")
	for _, r := range p.rows {
		line := fmt.Sprintf("    %v  %5d  %s", r.Chunk, r.Size, r.name)
		if r.free {
			line = fmt.Sprintf("%-25s(free)", line)
		}
		fmt.Fprintln(w, line)
	}
	for _, ring := range p.rings {
		fmt.Fprintln(w, "   ", ring)
	}
}
