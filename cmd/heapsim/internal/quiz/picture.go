package quiz

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/chunk"
)

// picture is the heap as an exercise shows it. Unlike a dump it names the free
// chunks, so that answers can, and leaves out the flags and bins that are asked for.
type picture struct {
	noun   string
	rows   []row
	orders []string // of each list with more than one chunk
}

type row struct {
	chunk.Span
	name string
	free bool
}

func (g *generator) draw() picture {
	h, p := g.machine.Heap, picture{noun: g.noun()}
	names := map[chunk.Chunk]string{}
	var lists []int // one for each listed chunk
	for _, c := range g.chunks() {
		switch c.State {
		case chunk.Live:
			names[c.Chunk] = g.nameAt(h.Layout().Payload(c.Chunk))
		case chunk.Binned:
			lists = append(lists, h.Describe().ListFor(c.Size))
			names[c.Chunk] = fmt.Sprint("F", len(lists))
		case chunk.Epilogue:
			names[c.Chunk], c.Size = c.State.String(), 0
		default:
			names[c.Chunk] = c.State.String()
		}
		p.rows = append(p.rows, row{c.Span, names[c.Chunk], c.State.IsFree()})
	}
	slices.Sort(lists)
	for _, list := range slices.Compact(lists) {
		if list < 0 || isTree(h.Describe().Lists[list]) {
			continue
		}
		var order []string
		for _, c := range g.chunksIn(list) {
			order = append(order, names[c])
		}
		if len(order) > 1 {
			p.orders = append(p.orders, fmt.Sprintf("From the front of their %s: %s.", g.syllabus.listNoun, strings.Join(order, ", ")))
		}
	}
	return p
}

func (p picture) write(w io.Writer) {
	fmt.Fprintf(w, "    %s     size  name\n", p.noun)
	for _, r := range p.rows {
		line := fmt.Sprintf("    %v  %5d  %s", r.Chunk, r.Size, r.name)
		if r.free {
			line = fmt.Sprintf("%-24s (free)", line)
		}
		fmt.Fprintln(w, line)
	}
	for _, order := range p.orders {
		fmt.Fprintln(w, "   ", order)
	}
}
