package draw

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// list draws a free list from its head to its end, unless it is empty.
func (b *binPicture) list(number, limit int) {
	blocks, broken := b.follow(number, limit)
	text, paint := strings.Join(blocks.labels(b.sizedLabel), " <-> "), unpainted
	switch {
	case broken:
		text, paint = strings.TrimPrefix(text+" -> ! broken link", " -> "), b.style.Bad
	case text != "":
		text += " -> NULL"
	default:
		return
	}
	name := b.Lists[number].Name
	if len(b.Lists) > 1 {
		name += ", sizes " + parts.Sizes(b.Description, number)
	}
	b.flow(paint, "  "+name+": ", "head -> "+text)
}

// implicitList draws the free blocks of an allocator that keeps no links.
func (b *binPicture) implicitList(s *Survey) {
	var free chain
	blocks := 0
	for _, e := range s.extents {
		if e.state == heap.Binned {
			free.add(e.Span, longestChain)
		}
		if e.isChunk() {
			blocks++
		}
	}
	b.flow(unpainted, "  ", fmt.Sprintf("there are no links: a search goes from header to header, through %s", words.Count(blocks, "block")))
	if len(free.shown) == 0 {
		b.add(unpainted, "  no block is free")
	} else {
		b.flow(unpainted, "  free: ", strings.Join(free.labels(b.sizedLabel), ", "))
	}
}

// sizedLabel returns a free block's address and size, with the name that it had.
func (b *binPicture) sizedLabel(s chunk.Span) string {
	if name := formerName(b.machine, s); name != "" {
		return fmt.Sprintf("%v (%d, was %s)", s.Chunk, s.Size, name)
	}
	return fmt.Sprintf("%v (%d)", s.Chunk, s.Size)
}
