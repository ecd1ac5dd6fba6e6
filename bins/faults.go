package bins

import "github.com/heapsim/heapsim/chunk"

// UnlinkFault names the test of [Core.CanUnlink] that s has failed.
func (b *Bins) UnlinkFault(s chunk.Span) error {
	m, c, bin := b.mem, s.Chunk, For(s.Size)
	switch {
	case !b.isChunk(c):
		return b.badFirst(bin)
	case !m.Fits(c, s.Size):
		return m.BadSize(c)
	case m.Head(c) != chunk.FreeTag(s.Size):
		return m.Fault(c, chunk.Head, "%#x, as for a free chunk of %d bytes in %v", chunk.FreeTag(s.Size), s.Size, bin)
	case m.Get(s.Next(), chunk.PrevFoot) != s.Size:
		return m.Fault(c, chunk.Head, "a size that its foot repeats, but prev_foot of %v is %#x",
			s.Next(), m.Get(s.Next(), chunk.PrevFoot)).Against(m.FieldAddr(s.Next(), chunk.PrevFoot))
	}
	if after := m.Link(c, chunk.Fd); !m.Holds(after) || m.Link(after, chunk.Bk) != c {
		return b.brokenRing(c, chunk.Fd, chunk.Bk)
	}
	return b.brokenRing(c, chunk.Bk, chunk.Fd)
}

// firstLink returns the field of a bin's head that leads to its first chunk.
func firstLink(bin Bin) chunk.Field {
	if bin.IsTree() {
		return chunk.Left
	}
	return chunk.Fd
}

func (b *Bins) badFirst(bin Bin) *chunk.Fault {
	return b.mem.Fault(bin.Head(), firstLink(bin), "a chunk, since the bitmap says that %v has one", bin)
}

// brokenRing reports a link of c that the opposite link does not undo.
func (b *Bins) brokenRing(c chunk.Chunk, link, opposite chunk.Field) *chunk.Fault {
	other := b.mem.Link(c, link)
	if !b.isChunk(other) {
		return b.mem.Fault(c, link, "a chunk whose %v points back", opposite)
	}
	return b.mem.Fault(c, link, "a chunk whose %v points back, but that %v is %v",
		opposite, opposite, b.mem.Link(other, opposite)).Against(b.mem.FieldAddr(other, opposite))
}

func (b *Bins) badChild(at slot) *chunk.Fault {
	return b.mem.Fault(at.parent, at.side, "a node of the trie, or 0").Against(b.mem.FieldAddr(b.mem.Link(at.parent, at.side), chunk.Parent))
}

func (b *Bins) badParent(node chunk.Chunk) *chunk.Fault {
	return b.mem.Fault(node, chunk.Parent, "the node that has it as a child").Against(b.mem.FieldAddr(b.mem.Link(node, chunk.Parent), chunk.Left))
}

// noFit reports a bin of larger sizes in which nothing was large enough.
func (b *Bins) noFit(bin Bin) *chunk.Fault {
	if root := b.mem.Link(bin.Head(), chunk.Left); root != 0 {
		return b.mem.Fault(root, chunk.Head, "a size that belongs in %v", bin)
	}
	return b.badFirst(bin)
}
