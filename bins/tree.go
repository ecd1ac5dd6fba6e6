package bins

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/chunk/inline"
)

// maxDepth bounds every walk down a trie, since each step uses up one bit of
// a size. Only a loop of damaged links is deeper.
const maxDepth = 64

// slot is where a node can hang: one child link of a node or of a bin's head.
type slot struct {
	parent chunk.Chunk
	side   chunk.Field
}

func rootOf(bin Bin) slot { return slot{bin.Head(), chunk.Left} }

// sideFor returns the child that a size belongs under, at a node that tests bit.
func sideFor(size uint64, bit int) chunk.Field {
	return chunk.Left + chunk.Field(size>>(bit&63)&1)
}

// rightIf returns Right if right is true, and else Left. Written so, it compiles
// without a branch, which the processor would often mispredict.
func rightIf(right bool) chunk.Field {
	var step chunk.Field
	if right {
		step = 1
	}
	return chunk.Left + step
}

// node returns the chunk at a slot, or 0 if it is empty, and whether the
// link is one that may be followed.
func (at slot) node(m chunk.Words) (chunk.Chunk, bool) {
	c := m.Link(at.parent, at.side)
	return c, m.Holds(c)
}

// insertLarge walks down by the bits of a size. If it comes to an empty slot, s becomes
// a leaf there. If it comes to a node of that size, s joins that node's ring.
// (dlmalloc: insert_large_chunk)
func (b Core[M]) insertLarge(s chunk.Span) error {
	m, bin := b.mem(), For(s.Size)
	b.occupied.set(bin)
	m.Set(s.Chunk, chunk.Index, uint64(bin.Index()))
	m.Set(s.Chunk, chunk.Left, 0)
	m.Set(s.Chunk, chunk.Right, 0)

	at := rootOf(bin)
	for bit := bin.FirstBit(&m.Layout); ; bit-- {
		node, ok := at.node(m)
		if !ok || bit < 0 {
			b.Abandon(s)
			return b.badChild(at)
		}
		if node == 0 {
			b.startRing(s.Chunk)
			b.hang(s.Chunk, at)
			if b.events().Observed() {
				b.listed(s, placeOf(at), at.parent)
			}
			return nil
		}
		here := chunk.Span{Chunk: node, Size: m.Head(node).Size()}
		if here.Size == s.Size {
			m.Set(s.Chunk, chunk.Parent, 0)
			after := m.Link(node, chunk.Fd)
			if !m.Holds(after) || m.Link(after, chunk.Bk) != node {
				return b.cannotJoin(s, node)
			}
			join(m, s.Chunk, node, after)
			if b.events().Observed() {
				b.listed(s, InRing, node)
			}
			return nil
		}
		at = slot{node, sideFor(s.Size, bit)}
		if b.events().Observed() {
			event.Emit(b.events(), Stepped{From: here, Key: s.Size, Bit: bit, Side: at.side})
		}
	}
}

// hang links c and a slot to each other.
func (b Core[M]) hang(c chunk.Chunk, at slot) {
	inline.Do(func() {
		m := b.mem()
		m.Set(at.parent, at.side, uint64(c))
		m.Set(c, chunk.Parent, uint64(at.parent))
	})
}

// removeNode takes s, which has left its ring, out of the trie. Its heir is the
// chunk that was before it in the ring or, if it was alone there, a leaf. Any
// chunk below a node shares the node's path, so nothing needs rebalancing.
// (dlmalloc: unlink_large_chunk)
func (b Core[M]) removeNode(s chunk.Span, heir chunk.Chunk) (err error) {
	m, c, bin := b.mem(), s.Chunk, For(s.Size)
	alone := heir == c
	if alone {
		if heir, err = b.detachLeaf(c); err != nil {
			return err
		}
	} else if m.Link(c, chunk.Parent) == 0 { // a ring mate, and no node
		if b.events().Observed() {
			b.unlisted(s)
		}
		return nil
	}
	if err := b.replace(c, heir); err != nil {
		b.startRing(c) // as in Abandon
		return err
	}
	b.occupied.clearIf(bin, m.Link(bin.Head(), chunk.Left) == 0)
	if b.events().Observed() {
		b.unlisted(s)
		if heir != 0 {
			event.Emit(b.events(), Replaced{Node: c, Heir: heir, WasLeaf: alone})
		}
	}
	return nil
}

// detachLeaf unlinks and returns the leaf below c that is reached by going
// right wherever possible. It returns 0 if c has no children.
func (b Core[M]) detachLeaf(c chunk.Chunk) (chunk.Chunk, error) {
	m := b.mem()
	var at slot
	for range maxDepth {
		below := slot{c, rightIf(m.Link(c, chunk.Right) != 0)}
		child, ok := below.node(m)
		switch {
		case !ok || child != 0 && m.Link(child, chunk.Parent) != c:
			return 0, b.badChild(below)
		case child != 0:
			at, c = below, child
		case at.parent == 0:
			return 0, nil
		default:
			m.Set(at.parent, at.side, 0)
			return c, nil
		}
	}
	return 0, b.badChild(at)
}

// replace gives heir, which may be 0, the parent and the children of node.
func (b Core[M]) replace(node, heir chunk.Chunk) error {
	m := b.mem()
	parent := m.Link(node, chunk.Parent)
	if !m.Holds(parent) {
		return b.badParent(node)
	}
	at := slot{parent, rightIf(m.Link(parent, chunk.Left) != node)}
	if m.Link(parent, at.side) != node {
		return b.badParent(node)
	}
	if heir == 0 {
		m.Set(at.parent, at.side, 0)
		return nil
	}
	b.hang(heir, at)
	for side := chunk.Left; side <= chunk.Right; side++ {
		child, ok := slot{node, side}.node(m)
		if !ok || child != 0 && m.Link(child, chunk.Parent) != node {
			return b.badChild(slot{node, side})
		}
		if child != 0 {
			b.hang(child, slot{heir, side})
		}
	}
	return nil
}
