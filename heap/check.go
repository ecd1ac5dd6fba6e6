package heap

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// Check verifies every invariant of the heap. It returns the faults in
// address order, one for each damaged word, or nil if the heap is sound.
//
// The tags and the bins each say which chunks are free. Check walks both, and
// then compares the two answers.
func (h *Heap) Check() []*chunk.Fault {
	if h.closed {
		return nil
	}
	free, faults := h.checkChunks()
	binned, binFaults := h.bins.Check()
	faults = append(faults, binFaults...)
	if len(faults) == 0 { // else a walk was cut short, and the lists must differ
		faults = h.compareFree(free, binned)
	}

	byWord := func(a, b *chunk.Fault) int {
		return cmp.Compare(h.mem.FieldAddr(a.Chunk, a.Field), h.mem.FieldAddr(b.Chunk, b.Field))
	}
	slices.SortStableFunc(faults, byWord)
	return slices.CompactFunc(faults, func(a, b *chunk.Fault) bool { return byWord(a, b) == 0 })
}

// checkChunks checks each chunk's tags, and lists those that should be in a
// bin or be dv.
func (h *Heap) checkChunks() (free []chunk.Chunk, faults []*chunk.Fault) {
	var previous ChunkInfo
	for c, fault := range h.Chunks() {
		if fault == nil && c.State != Mapped {
			followsFree := previous.Next() == c.Chunk && previous.State.IsFree()
			fault = cmp.Or(h.checkPINUSE(c, followsFree), h.checkTags(c))
		}
		if fault != nil {
			faults = append(faults, fault)
		}
		if c.State == Binned || c.State == DV {
			free = append(free, c.Chunk)
		}
		previous = c
	}
	return free, faults
}

func (h *Heap) checkPINUSE(c ChunkInfo, followsFree bool) *chunk.Fault {
	switch {
	case followsFree && c.State.IsFree():
		return h.mem.Fault(c.Chunk, chunk.Head, "a live chunk, since no two free chunks touch")
	case followsFree && c.Head.PrevInUse():
		return h.mem.Fault(c.Chunk, chunk.Head, "PINUSE clear, since the chunk before is free")
	case !followsFree && !c.Head.PrevInUse():
		return h.mem.Fault(c.Chunk, chunk.Head, "PINUSE set, since no free chunk comes before")
	}
	return nil
}

// checkTags verifies the head and the foot of a chunk in a segment.
func (h *Heap) checkTags(c ChunkInfo) *chunk.Fault {
	m := &h.mem
	if c.State == Fenceposts {
		for post := c.Chunk; post.Plus(m.Word) < c.Next(); post = post.Plus(m.Word) {
			if m.Head(post) != m.Fencepost() {
				return m.Fault(post, chunk.Head, "%#x, a fencepost", m.Fencepost())
			}
		}
		return nil
	}
	want := chunk.FreeTag(c.Size)
	if !c.State.IsFree() {
		want = chunk.Tag(c.Size) | chunk.CINUSE | c.Head&chunk.PINUSE
	}
	foot := m.Get(c.Next(), chunk.PrevFoot)
	switch {
	case c.Head != want:
		return m.Fault(c.Chunk, chunk.Head, "%#x (%v, %d bytes)", want, c.State, c.Size)
	case c.State == Top:
		if m.Get(c.Next(), chunk.Head) != h.foot {
			return m.Fault(c.Next(), chunk.Head, "%#x, the bytes held back after top", h.foot)
		}
	case c.State.IsFree():
		if foot != c.Size {
			return m.Fault(c.Next(), chunk.PrevFoot, "%#x, the size of the free chunk %v", c.Size, c.Chunk)
		}
	case m.Footers && foot != chunk.Footer:
		return h.wrongFooter(c.Span)
	}
	return nil
}

// compareFree checks that the free chunks, in address order, are exactly the
// binned ones and dv.
func (h *Heap) compareFree(free, placed []chunk.Chunk) (faults []*chunk.Fault) {
	if h.dv.Size != 0 {
		placed = append(placed, h.dv.Chunk)
	}
	slices.Sort(placed)
	for len(free)+len(placed) > 0 {
		switch {
		case len(placed) == 0 || len(free) > 0 && free[0] < placed[0]:
			bin := bins.For(h.mem.Head(free[0]).Size())
			faults = append(faults, h.mem.Fault(free[0], chunk.Head, "CINUSE set, since the chunk is not in %v", bin))
			free = free[1:]
		case len(free) == 0 || placed[0] < free[0]:
			faults = append(faults, h.mem.Fault(placed[0], chunk.Head, "a free chunk of the heap, since it is in a bin or is dv"))
			placed = placed[1:]
		default:
			free, placed = free[1:], placed[1:]
		}
	}
	return faults
}

// CheckNext verifies what freeing the live chunk s would rely on after it:
// its footer, and the next chunk's tags as far as the heap can know them. Unlike [Heap.Check] it takes constant time.
func (h *Heap) CheckNext(s chunk.Span) *chunk.Fault {
	m := &h.mem
	if h.hasMapping(s.Chunk) {
		return h.checkMapping(s.Chunk)
	}
	if !m.Holds(s.Chunk) || !m.Fits(s.Chunk, s.Size) {
		return nil
	}
	if m.Footers && m.Get(s.Next(), chunk.PrevFoot) != chunk.Footer {
		return h.wrongFooter(s)
	}
	next := h.describe(s.Next())
	if next.State != Top && !m.Fits(next.Chunk, next.Size) {
		return m.BadSize(next.Chunk)
	}
	if next.State == Live && !m.Head(next.Next()).PrevInUse() {
		return m.Fault(next.Chunk, chunk.Head, "a head that agrees with the chunk after it")
	}
	return cmp.Or(h.checkPINUSE(next, false), h.checkTags(next))
}
