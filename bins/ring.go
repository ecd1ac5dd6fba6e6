package bins

import "github.com/heapsim/heapsim/chunk"

// A ring is a circular list, linked forward by fd and backward by bk. A small
// bin is one, and so are the chunks of one size in a tree bin.

// startRing makes c a ring of one.
func (b *Bins) startRing(c chunk.Chunk) {
	b.mem.Set(c, chunk.Fd, uint64(c))
	b.mem.Set(c, chunk.Bk, uint64(c))
}

// joinRing puts c directly after anchor.
func (b *Bins) joinRing(anchor, c chunk.Chunk) error {
	m := b.mem
	after := m.Link(anchor, chunk.Fd)
	if !m.Holds(after) {
		return b.brokenRing(anchor, chunk.Fd, chunk.Bk)
	}
	m.Set(c, chunk.Fd, uint64(after))
	m.Set(c, chunk.Bk, uint64(anchor))
	m.Set(anchor, chunk.Fd, uint64(c))
	m.Set(after, chunk.Bk, uint64(c))
	return nil
}

// leaveRing links the two chunks beside c to each other, and returns them.
func (b *Bins) leaveRing(c chunk.Chunk) (before, after chunk.Chunk, err error) {
	m := b.mem
	before, after = m.Link(c, chunk.Bk), m.Link(c, chunk.Fd)
	if !m.Holds(after) || m.Link(after, chunk.Bk) != c {
		return 0, 0, b.brokenRing(c, chunk.Fd, chunk.Bk)
	}
	if !m.Holds(before) || m.Link(before, chunk.Fd) != c {
		return 0, 0, b.brokenRing(c, chunk.Bk, chunk.Fd)
	}
	m.Set(before, chunk.Fd, uint64(after))
	m.Set(after, chunk.Bk, uint64(before))
	return before, after, nil
}

// brokenRing reports a link of c that the opposite link does not undo.
func (b *Bins) brokenRing(c chunk.Chunk, link, opposite chunk.Field) *chunk.Fault {
	other := b.mem.Link(c, link)
	if !b.isChunk(other) {
		return b.mem.Fault(c, link, "a chunk whose %v points back", opposite)
	}
	return b.mem.Fault(c, link, "a chunk whose %v points back, but that %v is %v",
		opposite, opposite, b.mem.Link(other, opposite))
}
