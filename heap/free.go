package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// Free releases the chunk that p points to, and merges it with its free
// neighbours. Free(0) does nothing.
func (h *Heap) Free(p Addr) error {
	if p == 0 {
		return nil
	}
	s, head, err := h.liveChunk(p)
	if err != nil {
		return err
	}
	chunk.Emit(&h.mem, Freeing{Span: s, Head: head})
	if h.isMapped(s.Chunk, head) {
		return h.unmapChunk(s.Chunk)
	}
	return h.release(s, head, true)
}

// liveChunk returns the chunk that a user's pointer belongs to. Like the real
// allocator it has only the tags to go by, so it catches many bad pointers,
// and cannot catch all.
func (h *Heap) liveChunk(p Addr) (span, chunk.Tag, error) {
	m := &h.mem
	c := m.ChunkOf(p)
	if c < chunk.Reserved || !m.Holds(c) || uint64(p)&(m.Align-1) != 0 {
		return span{}, 0, h.refuse(p, nil)
	}
	head := m.Head(c)
	s := span{Chunk: c, Size: head.Size()}
	var fault *chunk.Fault
	switch {
	case !head.InUse() || !m.Fits(c, s.Size):
		if h.hasMapping(c) {
			if fault = h.checkMapping(c); fault == nil {
				return s, head, nil
			}
		} else if head.InUse() {
			fault = m.Fault(c, chunk.Head, "a size of at least %d that ends inside the arena", m.MinSize)
		} else {
			fault = m.Fault(c, chunk.Head, "CINUSE set, as in a live chunk")
		}
	case !m.Head(s.Next()).PrevInUse():
		fault = m.Fault(s.Next(), chunk.Head, "PINUSE set, since it follows the live chunk %v", c)
	case m.Footers && m.Get(s.Next(), chunk.PrevFoot) != chunk.Footer:
		fault = h.wrongFooter(s)
	default:
		return s, head, nil
	}
	return span{}, 0, h.refuse(p, fault)
}

func (h *Heap) wrongFooter(s span) *chunk.Fault {
	return h.mem.Fault(s.Next(), chunk.PrevFoot, "%#x, the footer of %v", uint64(chunk.Footer), s.Chunk)
}

// release makes a live chunk free. With tidy it may go on to give memory back
// to the system.
func (h *Heap) release(s span, head chunk.Tag, tidy bool) error {
	if !head.PrevInUse() {
		before, err := h.claimPrevious(s.Chunk)
		if err != nil {
			return err
		}
		s = h.merge(before, s)
	}
	s, state, err := h.settle(s)
	switch {
	case err != nil || !tidy:
		return err
	case state == Top && s.Size > h.trimMark:
		chunk.Emit(&h.mem, OverTrimMark{Top: s, Mark: h.trimMark})
		_, err = h.Trim(0)
	case state == Binned && h.v286 && s.Size >= bins.MinTreeSize:
		if h.untilRelease--; h.untilRelease == 0 {
			_, err = h.releaseUnusedSegments()
		}
	}
	return err
}

// claimPrevious finds the free chunk before c through c's prev_foot, and
// takes it out of its bin.
func (h *Heap) claimPrevious(c chunk.Chunk) (span, error) {
	m := &h.mem
	size := m.Get(c, chunk.PrevFoot)
	before := span{Chunk: c - chunk.Chunk(size), Size: size}
	if size < m.MinSize || size > uint64(c-chunk.Reserved) || size%8 != 0 {
		return before, m.Fault(c, chunk.PrevFoot, "the size of a free chunk before it, since PINUSE is clear")
	}
	if m.Head(before.Chunk) != chunk.FreeTag(size) {
		return before, m.Fault(before.Chunk, chunk.Head, "%#x, since %v has PINUSE clear and prev_foot %#x",
			chunk.FreeTag(size), c, size)
	}
	if before.Chunk == h.dv.Chunk {
		chunk.Emit(m, FoundPrevious{Span: before, State: DV})
		return before, nil
	}
	chunk.Emit(m, FoundPrevious{Span: before, State: Binned})
	return before, h.unbin(before)
}

// settle merges s with the chunk after it, if that is free, and puts the
// result in its place. The span s is in no bin, and may start with dv.
func (h *Heap) settle(s span) (span, State, error) {
	m := &h.mem
	isDV := s.Chunk == h.dv.Chunk
	switch next := s.Next(); {
	case m.Head(next).InUse():
		chunk.Emit(m, FoundNext{Span: span{Chunk: next, Size: m.Head(next).Size()}, State: Live})
		m.ClearPINUSE(next)
	case next == h.top.Chunk:
		chunk.Emit(m, FoundNext{Span: h.top, State: Top})
		if isDV {
			h.dv = span{}
		}
		h.setTop(h.merge(s, h.top))
		return h.top, Top, nil
	case next == h.dv.Chunk:
		chunk.Emit(m, FoundNext{Span: h.dv, State: DV})
		s, isDV = h.merge(s, h.dv), true
	default:
		after, err := m.FreeSpan(next)
		if err != nil {
			return s, Live, err
		}
		chunk.Emit(m, FoundNext{Span: after, State: Binned})
		if err := h.unbin(after); err != nil {
			return s, Live, err
		}
		s = h.merge(s, after)
	}
	if isDV {
		h.setDV(s)
		return s, DV, nil
	}
	return s, Binned, h.bin(s)
}

// giveBack releases a piece that realloc or memalign has cut off. In 2.8.3
// that is a call of free; 2.8.6 leaves out the tidying.
func (h *Heap) giveBack(piece span, flags chunk.Tag) error {
	h.mem.MarkLive(piece, flags)
	chunk.Emit(&h.mem, GivingBack{Span: piece})
	return h.release(piece, flags, !h.v286)
}

// cutTail shortens the live chunk s to size, and gives the rest back.
func (h *Heap) cutTail(s span, size uint64, flags chunk.Tag) error {
	kept, tail := h.split(s, size)
	h.markLive(kept, flags)
	return h.giveBack(tail, live)
}
