package bins

import "github.com/heapsim/heapsim/chunk"

// Check verifies every bin. It returns the chunks that it found in them, for
// the heap to compare with its own walk, and every fault.
func (b *Bins) Check() (binned []chunk.Chunk, faults []*chunk.Fault) {
	for bin := range Count {
		empty := true
		var node Entry
		nodeSizes := map[uint64]bool{}
		for entry, fault := range b.Entries(bin) {
			empty = false
			if fault == nil {
				binned = append(binned, entry.Chunk)
				switch fault = b.checkEntry(bin, entry); {
				case entry.Mate && fault == nil:
					fault = b.checkMate(entry, node)
				case bin.IsTree() && !entry.Mate:
					if fault == nil {
						fault = b.checkNode(bin, entry, nodeSizes)
					}
					node = entry
				}
			}
			if fault != nil {
				faults = append(faults, fault)
			}
		}
		if empty == b.occupied.Has(bin) {
			faults = append(faults, b.wrongMap(bin))
		}
	}
	return binned, faults
}

// CheckLinks verifies the links of one free chunk, whose tags are sound.
func (b *Bins) CheckLinks(s chunk.Span) *chunk.Fault {
	m, c := b.mem, s.Chunk
	for _, pair := range [...][2]chunk.Field{{chunk.Fd, chunk.Bk}, {chunk.Bk, chunk.Fd}} {
		if other := m.Link(c, pair[0]); !m.Holds(other) || m.Link(other, pair[1]) != c {
			return b.brokenRing(c, pair[0], pair[1])
		}
	}
	if s.Size < MinTreeSize {
		return nil
	}
	for side := chunk.Left; side <= chunk.Right; side++ {
		if child, ok := (slot{c, side}).node(m.Words(0)); !ok || child != 0 && m.Link(child, chunk.Parent) != c {
			return b.badChild(slot{c, side})
		}
	}
	parent := m.Link(c, chunk.Parent)
	isMate := parent == 0 && m.Link(c, chunk.Fd) != c
	if !isMate && (!m.Holds(parent) || m.Link(parent, chunk.Left) != c && m.Link(parent, chunk.Right) != c) {
		return b.badParent(c)
	}
	return b.checkEntry(For(s.Size), Entry{Span: s})
}

func (b *Bins) checkEntry(bin Bin, e Entry) *chunk.Fault {
	if For(e.Size) != bin {
		return b.mem.Fault(e.Chunk, chunk.Head, "a size that belongs in %v", bin)
	}
	if bin.IsTree() && b.mem.Get(e.Chunk, chunk.Index) != uint64(bin.Index()) {
		return b.mem.Fault(e.Chunk, chunk.Index, "%#x, since it is in %v", bin.Index(), bin)
	}
	return nil
}

func (b *Bins) checkNode(bin Bin, node Entry, nodeSizes map[uint64]bool) *chunk.Fault {
	for depth, step := range node.Path {
		if (step == 'L') != (sideFor(node.Size, bin.FirstBit(&b.mem.Layout)-depth) == chunk.Left) {
			return b.mem.Fault(node.Chunk, chunk.Head, "a size whose bits spell its path, %s", node.Path)
		}
	}
	if nodeSizes[node.Size] {
		return b.mem.Fault(node.Chunk, chunk.Head, "a size that no other node has")
	}
	nodeSizes[node.Size] = true
	return nil
}

func (b *Bins) checkMate(mate, node Entry) *chunk.Fault {
	if mate.Size != node.Size {
		return b.mem.Fault(mate.Chunk, chunk.Head, "the size of %v, whose ring it is in", node.Chunk)
	}
	for side := chunk.Left; side <= chunk.Right; side++ {
		if b.mem.Link(mate.Chunk, side) != 0 {
			return b.mem.Fault(mate.Chunk, side, "0, since a ring mate has no children")
		}
	}
	return nil
}

func (b *Bins) wrongMap(bin Bin) *chunk.Fault {
	if b.occupied.Has(bin) {
		return b.badFirst(bin)
	}
	return b.mem.Fault(bin.Head(), firstLink(bin), "no chunk, since the bitmap says that %v is empty", bin)
}
