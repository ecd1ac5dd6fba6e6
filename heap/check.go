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
	if h.sys.Closed() {
		return nil
	}
	free, faults := h.checkChunks()
	binned, binFaults := h.bins.Check()
	faults = append(faults, binFaults...)
	if len(faults) == 0 { // else a walk was cut short, and the lists must differ
		faults = h.compareFree(free, binned)
	}
	return chunk.SortFaults(faults)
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
		if m.Get(c.Next(), chunk.Head) != h.reserve {
			return m.Fault(c.Next(), chunk.Head, "%#x, the bytes held back after top", h.reserve)
		}
	case c.State.IsFree():
		if foot != c.Size {
			return m.Fault(c.Next(), chunk.PrevFoot, "%#x, the size of the free chunk %v", c.Size, c.Chunk).Against(m.FieldAddr(c.Chunk, chunk.Head))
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
	for c, isFree := range chunk.Differences(free, placed) {
		expected := "a free chunk of the heap, since it is in a bin or is dv"
		if isFree {
			expected = "CINUSE set, since the chunk is not in " + bins.For(h.mem.Head(c).Size()).String()
		}
		faults = append(faults, h.mem.Fault(c, chunk.Head, "%s", expected))
	}
	return faults
}

// CheckNext verifies what freeing the chunk s would rely on after it: its footer,
// and the next chunk's tags and links, as far as the heap can know them. It returns
// that chunk, if there is one. A span of size 0 checks the chunk at its address,
// as one that follows no free chunk. Unlike [Heap.Check] it takes constant time.
func (h *Heap) CheckNext(s chunk.Span) (next ChunkInfo, fault *chunk.Fault) {
	m := &h.mem
	if h.hasMapping(s.Chunk) {
		return next, h.checkMapping(s.Chunk)
	}
	if !m.Holds(s.Chunk) || s.Size != 0 && !m.Fits(s.Chunk, s.Size) {
		return next, nil
	}
	isFree := s.Size != 0 && h.chunkAt(s.Chunk).State.IsFree()
	if next = h.chunkAt(s.Next()); next.State == Live && m.Fits(next.Chunk, next.Size) && m.Head(next.Next()) == m.Fencepost() {
		next.State = Record
	}
	switch {
	case m.Footers && s.Size != 0 && !isFree && m.Get(s.Next(), chunk.PrevFoot) != chunk.Footer:
		return next, h.wrongFooter(s)
	case next.State != Top && !m.Fits(next.Chunk, next.Size):
		return next, m.BadSize(next.Chunk)
	case next.State == Live && !m.Head(next.Next()).PrevInUse():
		return next, m.Fault(next.Chunk, chunk.Head, "a head that agrees with the chunk after it").Against(m.FieldAddr(next.Next(), chunk.Head))
	}
	fault = cmp.Or(h.checkPINUSE(next, isFree), h.checkTags(next))
	if next.State == Binned && (fault == nil || fault.Field == chunk.PrevFoot) {
		// If the ring's links and the foot are both wrong, the write began at the links.
		if link := h.bins.CheckLinks(next.Span); fault == nil || link != nil && (link.Field == chunk.Fd || link.Field == chunk.Bk) {
			fault = link
		}
	}
	return next, fault
}
