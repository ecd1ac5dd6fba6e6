// Package bins files free chunks by size, so that malloc finds a good one
// without looking at the others. It knows nothing of top, dv or the system.
//
// Below 256 bytes each size has a small bin, a ring of equal chunks. They
// enter and leave at the front:
//
//	head <-> newest <-> ... <-> oldest <-> head
//
// Larger chunks go to a tree bin, a bitwise trie. Each step down tests the
// next lower bit of the size, and 0 is left. A chunk sits at the first empty
// place on its path, and later chunks of its size join it in a ring:
//
//	                 704 (1011000000)        tree bin 2: 512 to 767
//	     bit 7 = 0  /   \  bit 7 = 1
//	520 <-> 520 <-'      '-> 640 (1010000000)
//
// So a trie is no search tree. All that lies left of a node is smaller than
// all that lies right of it, but the node itself may have any size that
// fits its path.
//
// The links live in the free chunks themselves, where an overrun can reach
// them. Each is checked as it is read, and every walk is bounded.
package bins

import "github.com/heapsim/heapsim/chunk"

// Bins is the 64 bins of one heap.
type Bins struct {
	mem      *chunk.Memory
	occupied Map
}

// New writes the heads of empty bins into mem.
func New(mem *chunk.Memory) Bins {
	b := Bins{mem: mem}
	for bin := range FirstTree {
		b.startRing(bin.Head())
	}
	for bin := FirstTree; bin < Count; bin++ {
		mem.Set(bin.Head(), chunk.Left, 0)
	}
	return b
}

// Occupied returns which bins hold a chunk.
func (b *Bins) Occupied() Map { return b.occupied }

// Insert files a free chunk in the bin for its size.
func (b *Bins) Insert(s chunk.Span) error {
	if s.Size >= MinTreeSize {
		return b.insertInTree(s)
	}
	bin := For(s.Size)
	if err := b.joinRing(bin.Head(), s.Chunk); err != nil {
		return err
	}
	b.occupied.set(bin)
	chunk.Emit(b.mem, Inserted{Span: s, Bin: bin, Place: AtFront, At: bin.Head()})
	return nil
}

// Remove takes a free chunk out of its bin.
func (b *Bins) Remove(s chunk.Span) error {
	if s.Size >= MinTreeSize {
		return b.removeFromTree(s)
	}
	before, after, err := b.leaveRing(s.Chunk)
	if err != nil {
		return err
	}
	bin := For(s.Size)
	if before == after { // only the head is left
		b.occupied.clear(bin)
	}
	chunk.Emit(b.mem, Removed{Span: s, Bin: bin, Emptied: before == after})
	return nil
}

// Front returns the newest chunk of a small bin that holds one.
func (b *Bins) Front(bin Bin) (chunk.Span, error) {
	s := chunk.Span{Chunk: b.mem.Link(bin.Head(), chunk.Fd), Size: 8 * uint64(bin)}
	if !b.isChunk(s.Chunk) || !b.mem.Fits(s.Chunk, s.Size) {
		return s, b.mem.Fault(bin.Head(), chunk.Fd, "the first chunk of %v", bin)
	}
	if want := chunk.FreeTag(s.Size); b.mem.Head(s.Chunk) != want {
		return s, b.mem.Fault(s.Chunk, chunk.Head, "%#x, as for every chunk of %v", want, bin)
	}
	return s, nil
}

// isChunk reports whether a link leads into the heap proper.
func (b *Bins) isChunk(c chunk.Chunk) bool { return c >= chunk.Reserved && b.mem.Holds(c) }
