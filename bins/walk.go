package bins

import (
	"iter"

	"github.com/heapsim/heapsim/chunk"
)

// Entry is a chunk in a bin.
type Entry struct {
	chunk.Span
	Path string // in a tree bin, the way from the root: "", "L", "LR" and so on
	Mate bool   // in the ring of the node at Path, and no node itself
}

// Entries walks one bin. A small bin comes front first. A tree bin comes as
// each node, its ring, its left subtree and then its right one.
//
// A link that does not point back is yielded as a fault, and what lies behind
// it is skipped. That is also why a walk cannot loop.
func (b *Bins) Entries(bin Bin) iter.Seq2[Entry, *chunk.Fault] {
	return func(yield func(Entry, *chunk.Fault) bool) {
		if bin.IsTree() {
			b.walkTrie(rootOf(bin), "", yield)
		} else {
			b.walkRing(bin.Head(), Entry{}, yield)
		}
	}
}

// walkRing yields the chunks after anchor, each as a copy of entry.
func (b *Bins) walkRing(anchor chunk.Chunk, entry Entry, yield func(Entry, *chunk.Fault) bool) bool {
	m := b.mem
	for c := anchor; ; {
		next := m.Link(c, chunk.Fd)
		if (next != anchor && !b.isChunk(next)) || m.Link(next, chunk.Bk) != c {
			return yield(entry, b.brokenRing(c, chunk.Fd, chunk.Bk))
		}
		if next == anchor {
			return true
		}
		if entry.Mate && m.Link(next, chunk.Parent) != 0 {
			return yield(entry, m.Fault(next, chunk.Parent, "0, since it is a ring mate of %v", anchor))
		}
		c = next
		entry.Span = chunk.Span{Chunk: c, Size: m.Head(c).Size()}
		if !yield(entry, nil) {
			return false
		}
	}
}

func (b *Bins) walkTrie(at slot, path string, yield func(Entry, *chunk.Fault) bool) bool {
	m := b.mem
	node := m.Link(at.parent, at.side)
	twice := at.side == chunk.Right && node == m.Link(at.parent, chunk.Left)
	switch {
	case node == 0:
		return true
	case !b.isChunk(node) || twice || len(path) >= maxDepth:
		return yield(Entry{Path: path}, b.badChild(at))
	case m.Link(node, chunk.Parent) != at.parent:
		return yield(Entry{Path: path}, m.Fault(node, chunk.Parent, "%v, which has it as a child", at.parent))
	}
	return yield(Entry{Span: chunk.Span{Chunk: node, Size: m.Head(node).Size()}, Path: path}, nil) &&
		b.walkRing(node, Entry{Path: path, Mate: true}, yield) &&
		b.walkTrie(slot{node, chunk.Left}, path+"L", yield) &&
		b.walkTrie(slot{node, chunk.Right}, path+"R", yield)
}
