package draw

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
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

// Bins draws the allocator's bitmaps, each list that holds a chunk, and the free
// chunks that are in no list.
func (dr *Drawer) Bins() string {
	b := binPicture{dr.machine, dr.machine.Heap.Describe(), picture{style: dr.style}}
	if len(b.Bitmaps) == 0 { // else they are the headings
		b.add(b.style.Strong, "%s", b.Name)
	}
	if len(b.Lists) > 0 {
		b.lists()
	} else {
		b.implicitList(dr.survey())
	}
	b.unlisted()
	if dr.anyDamage || dr.mayHaveNewDamage() {
		b.listDamage(dr.survey())
	}
	return b.String()
}

type binPicture struct {
	machine *machine.Machine
	*heap.Description
	picture
}

// lists draws each list by its shape, below its bitmap if it has one.
func (b *binPicture) lists() {
	occupied := b.machine.Heap.Occupied()
	sharing := occupied // the lists under one heading share a budget
	for i, list := range b.Lists {
		if bitmap, bit := parts.BitOf(b.Description, i); bitmap != "" && bit == 0 {
			m := uint32(occupied >> i)
			b.add(b.style.Strong, "%-8s  %08b %08b %08b %08b  (bins 31 to 0)", bitmap, m>>24, m>>16&0xff, m>>8&0xff, m&0xff)
			sharing = uint64(m)
		}
		switch {
		case list.FirstBit != 0:
			b.trie(i, share(trieNodesShown, sharing))
		case list.Ring:
			b.ring(i, share(ringChunksShown, sharing))
		default:
			b.list(i, share(ringChunksShown, sharing))
		}
	}
	if occupied == 0 && len(b.machine.Heap.Unlisted()) == 0 {
		b.add(unpainted, "  no block is free")
	}
}

func (b *binPicture) unlisted() {
	for _, c := range b.machine.Heap.Unlisted() {
		if c.Size == 0 {
			b.add(unpainted, "%-8v  none", c.State)
		} else {
			b.add(unpainted, "%-8v  %v, %d bytes, in no bin", c.State, c.Chunk, c.Size)
		}
	}
}

// share divides a budget among the lists that hold a chunk.
func share(budget int, occupied uint64) int { return max(1, budget/max(1, bits.OnesCount64(occupied))) }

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
			c.add(entry.Span, min(limit, longestChain))
		}
	}
	return c, broken
}

func (b *binPicture) ring(bin, limit int) {
	ring, broken := b.follow(bin, limit)
	end, paint := "head", unpainted
	if broken {
		end, paint = "! broken link", b.style.Bad
	}
	if len(ring.shown) > 0 || broken {
		links := append(append([]string{"head"}, ring.labels(b.label)...), end)
		_, number := parts.BitOf(b.Description, bin)
		b.flow(paint, fmt.Sprintf("  bin %d, size %d: ", number, b.Lists[bin].MinSize), strings.Join(links, " <-> "))
	}
}
