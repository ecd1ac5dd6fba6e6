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

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/chunk/inline"
)

// Bins is the 64 bins of one heap.
type Bins struct {
	mem      *chunk.Memory
	occupied Map
	events   *event.Stream
	// Examined counts the trie nodes that searches have weighed.
	Examined uint64
}

// New writes the heads of empty bins into mem.
func New(mem *chunk.Memory, events *event.Stream) Bins {
	b := Bins{mem: mem, events: events}
	for bin := range FirstTree {
		Core[chunk.General]{&b}.startRing(bin.Head())
	}
	for bin := FirstTree; bin < Count; bin++ {
		mem.Set(bin.Head(), chunk.Left, 0)
	}
	return b
}

// Clone returns the same bins for mem, which holds a copy of their memory.
func (b Bins) Clone(mem *chunk.Memory, events *event.Stream) Bins {
	b.mem, b.events = mem, events
	return b
}

// Occupied returns which bins hold a chunk.
func (b *Bins) Occupied() Map { return b.occupied }

// Front returns the newest chunk of a small bin that holds one. Like the
// result of [Core.BestFit], it is not verified until it is removed.
func Front(m chunk.Words, bin Bin) chunk.Span {
	return chunk.Span{Chunk: m.Link(bin.Head(), chunk.Fd), Size: 8 * uint64(bin)}
}

// Insert writes the tags of a free chunk, and files it in the bin for its size. In a
// small bin it goes to the front. (dlmalloc: set_size_and_pinuse_of_free_chunk, insert_chunk)
func (b Core[M]) Insert(s chunk.Span) error {
	return inline.Value(func() error {
		m := b.mem()
		m.MarkFree(s)
		event.Emit(b.events(), event.Marked{Span: s, State: chunk.Binned})
		if s.Size >= MinTreeSize {
			return b.insertLarge(s)
		}
		bin := For(s.Size)
		b.occupied.set(bin)
		front := m.Link(bin.Head(), chunk.Fd)
		if !m.Holds(front) {
			return b.cannotJoin(s, bin.Head())
		}
		join(m, s.Chunk, bin.Head(), front)
		if b.events().Observed() {
			b.listed(s, AtFront, bin.Head())
		}
		return nil
	})
}

// join puts c in a ring, between two neighbours.
func join(m chunk.Words, c, before, after chunk.Chunk) {
	inline.Do(func() {
		m.Set(c, chunk.Fd, uint64(after))
		m.Set(c, chunk.Bk, uint64(before))
		m.Set(before, chunk.Fd, uint64(c))
		m.Set(after, chunk.Bk, uint64(c))
	})
}

// cannotJoin gives up on s, since the ring is broken where s would go.
func (b Core[M]) cannotJoin(s chunk.Span, before chunk.Chunk) error {
	b.Abandon(s)
	return b.brokenRing(before, chunk.Fd, chunk.Bk)
}

// Remove takes a free chunk out of its bin, once its tags and its ring agree
// that it is there. (dlmalloc: unlink_chunk)
func (b Core[M]) Remove(s chunk.Span) error {
	if !b.CanUnlink(s) {
		return b.UnlinkFault(s)
	}
	// The link is read first, since in a damaged ring Unlink may write over it.
	before := b.mem().Link(s.Chunk, chunk.Bk)
	b.Unlink(s)
	if s.Size >= MinTreeSize {
		return b.removeNode(s, before)
	}
	return nil
}

// CanUnlink reports whether s has the tags of a free chunk, and neighbours in its
// ring that point back at it.
func (b Core[M]) CanUnlink(s chunk.Span) bool {
	return inline.Value(func() bool {
		m, c := b.mem(), s.Chunk
		return b.isChunk(c) && m.Fits(c, s.Size) &&
			m.Head(c) == chunk.FreeTag(s.Size) && m.Get(s.Next(), chunk.PrevFoot) == s.Size &&
			m.Holds(m.Link(c, chunk.Fd)) && m.Link(m.Link(c, chunk.Fd), chunk.Bk) == c &&
			m.Holds(m.Link(c, chunk.Bk)) && m.Link(m.Link(c, chunk.Bk), chunk.Fd) == c
	})
}

// Unlink takes s, which must have passed [Core.CanUnlink], out of its ring. That is all
// that a small bin needs. The ring is doubly linked so that this takes no search,
// wherever in it a coalescing free finds its neighbour. (dlmalloc: unlink_small_chunk)
func (b Core[M]) Unlink(s chunk.Span) {
	inline.Do(func() {
		m := b.mem()
		before, after := m.Link(s.Chunk, chunk.Bk), m.Link(s.Chunk, chunk.Fd)
		if before != s.Chunk {
			m.Set(before, chunk.Fd, uint64(after))
			m.Set(after, chunk.Bk, uint64(before))
		}
		if s.Size < MinTreeSize {
			b.occupied.clearIf(For(s.Size), before == after) // only the head is left
			if b.events().Observed() {
				b.unlisted(s)
			}
		}
	})
}

// Abandon makes a free chunk a ring of one, in no bin. A call that gives up
// half-way leaves its chunk so, since stale links would look like more damage.
func (b Core[M]) Abandon(s chunk.Span) {
	b.startRing(s.Chunk)
	if s.Size >= MinTreeSize {
		b.mem().Set(s.Chunk, chunk.Left, 0)
		b.mem().Set(s.Chunk, chunk.Right, 0)
		b.mem().Set(s.Chunk, chunk.Parent, 0)
	}
}

// startRing makes c a ring of one.
func (b Core[M]) startRing(c chunk.Chunk) {
	b.mem().Set(c, chunk.Fd, uint64(c))
	b.mem().Set(c, chunk.Bk, uint64(c))
}

// isChunk reports whether a link leads into the heap proper.
func (b *Bins) isChunk(c chunk.Chunk) bool { return c >= chunk.Reserved && b.mem.Holds(c) }
