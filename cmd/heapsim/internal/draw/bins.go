package draw

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// What the bins that hold chunks share between them.
const (
	ringChunksShown = 48
	trieNodesShown  = 32
)

// longestChain is the most that is shown of one ring or list.
const longestChain = 12

// Bins draws every bin that holds a chunk, both bitmaps, and the two free
// chunks that are in no bin; or another allocator's free lists.
func (dr *Drawer) Bins() string {
	b := binPicture{machine: dr.machine, picture: picture{style: dr.style}}
	switch m := dr.machine; {
	case m.Dlmalloc != nil:
		b.bins(m.Dlmalloc)
	case len(m.Heap.Describe().Lists) > 0:
		b.lists()
	default:
		b.implicitList(dr.survey())
	}
	b.listDamage(dr.damage())
	return b.String()
}

func (b *binPicture) bins(h *heap.Heap) {
	occupied := h.BinMap()
	b.bitmap("smallmap", occupied.Small())
	for bin := range bins.FirstTree {
		b.ring(bin, share(ringChunksShown, occupied.Small()))
	}
	b.bitmap("treemap", occupied.Tree())
	for bin := bins.FirstTree; bin < bins.Count; bin++ {
		b.trie(bin, share(trieNodesShown, occupied.Tree()))
	}
	b.unbinned("dv", h.DV())
	b.unbinned("top", h.Top())
}

type binPicture struct {
	machine *machine.Machine
	picture
}

// share divides a budget among the bins of a bitmap.
func share(budget int, bitmap uint32) int { return max(1, budget/max(1, bits.OnesCount32(bitmap))) }

func (b *binPicture) bitmap(name string, m uint32) {
	b.add(b.style.Strong, "%-8s  %08b %08b %08b %08b  (bins 31 to 0)", name, m>>24, m>>16&0xff, m>>8&0xff, m&0xff)
}

func (b *binPicture) unbinned(name string, s chunk.Span) {
	if s.Size == 0 {
		b.add(unpainted, "%-8s  none", name)
	} else {
		b.add(unpainted, "%-8s  %v, %d bytes, in no bin", name, s.Chunk, s.Size)
	}
}

// label returns a free chunk's address, with the name that its block had.
func (b *binPicture) label(s chunk.Span) string {
	if name := formerName(b.machine, s); name != "" {
		return fmt.Sprintf("%v (%s)", s.Chunk, name)
	}
	return s.Chunk.String()
}

// chain is the start of a ring or a list, and a count of the rest.
type chain struct {
	shown []chunk.Span
	more  int
}

func (c *chain) add(s chunk.Span, limit int) {
	if len(c.shown) < limit {
		c.shown = append(c.shown, s)
	} else {
		c.more++
	}
}

func (c *chain) labels(label func(chunk.Span) string) (labels []string) {
	for _, s := range c.shown {
		labels = append(labels, label(s))
	}
	if c.more > 0 {
		labels = append(labels, words.Comma(c.more)+" more")
	}
	return labels
}

// follow walks a ring or a list, and reports whether a link of it is broken.
func (b *binPicture) follow(list, limit int) (c chain, broken bool) {
	for entry, fault := range b.machine.Heap.Entries(list) {
		if broken = fault != nil; !broken {
			c.add(entry.Span, limit)
		}
	}
	return c, broken
}

func (b *binPicture) ring(bin bins.Bin, limit int) {
	ring, broken := b.follow(int(bin), min(limit, longestChain))
	end, paint := "head", unpainted
	if broken {
		end, paint = "! broken link", b.style.Bad
	}
	if len(ring.shown) > 0 || broken {
		links := append(append([]string{"head"}, ring.labels(b.label)...), end)
		b.flow(paint, fmt.Sprintf("  bin %d, size %d: ", bin.Index(), bin.MinSize()), strings.Join(links, " <-> "))
	}
}
