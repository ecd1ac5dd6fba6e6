package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// Free releases the chunk that p points to, and coalesces it with its free
// neighbours. Doing that at once keeps a rule that all else leans on: no two free
// chunks touch, so one look to each side is enough. Free(0) does nothing.
// (dlmalloc: dlfree)
func (h *Heap) Free(p Addr) error {
	switch h.mem.PlainBits() {
	case 32:
		return core[chunk.Plain32]{h}.freeUsual(p)
	case 64:
		return core[chunk.Plain64]{h}.freeUsual(p)
	}
	return h.free(p)
}

// free checks the pointer, and then unmaps its chunk or releases it. freeUsual is
// only a short cut through this.
func (h *Heap) free(p Addr) error {
	if p == 0 {
		return nil
	}
	s, head, err := h.liveChunk(p)
	if err != nil {
		return err
	}
	event.Emit(&h.events, event.Freeing{Span: s, Head: head})
	if h.isMapped(s.Chunk, head) {
		return h.unmapChunk(s.Chunk)
	}
	return h.general().release(s, head, true)
}

// release merges s with its free neighbours, and puts the result in its place:
//
//   - top, if the next chunk was top;
//   - dv, if either neighbour was dv;
//   - else a bin.
//
// With mayTrim it may go on to give memory back to the system. (dlmalloc: the
// body of dlfree or, without mayTrim, dispose_chunk)
func (h core[M]) release(s span, head chunk.Tag, mayTrim bool) error {
	m := h.mem()
	if !head.PrevInUse() {
		var err error
		if s, err = h.mergePrevious(s); err != nil {
			return err
		}
	}
	isDV := s.Chunk == h.dv.Chunk
	next := s.Next()
	switch nextHead := m.Head(next); {
	case nextHead.InUse():
		event.Emit(h.events(), decision.FoundNext{Span: span{Chunk: next, Size: nextHead.Size()}, State: Live})
		m.Set(next, chunk.Head, uint64(nextHead&^chunk.PINUSE))
	case next == h.top.Chunk:
		event.Emit(h.events(), decision.FoundNext{Span: h.top, State: Top})
		if isDV {
			h.dv = span{}
		}
		h.setTop(h.merge(s, h.top))
		if h.top.Size > h.trimMark && mayTrim {
			return h.trimAfterFree()
		}
		return nil
	case next == h.dv.Chunk:
		event.Emit(h.events(), decision.FoundNext{Span: h.dv, State: DV})
		s, isDV = h.merge(s, h.dv), true
	default:
		after := span{Chunk: next, Size: nextHead.Size()}
		event.Emit(h.events(), decision.FoundNext{Span: after, State: Binned})
		if err := h.bins().Remove(after); err != nil {
			if !head.PrevInUse() && !isDV {
				h.bins().Abandon(span{Chunk: s.Chunk, Size: m.Head(s.Chunk).Size()})
			}
			return err
		}
		s = h.merge(s, after)
	}
	if isDV {
		h.setDV(s)
		return nil
	}
	// Only 2.8.6 has more to do, after a free into a tree bin.
	if !h.v286 || s.Size < bins.MinTreeSize || !mayTrim {
		return h.bins().Insert(s)
	}
	if err := h.bins().Insert(s); err != nil {
		return err
	}
	return h.countTreeFree()
}

// mergePrevious merges s with the free chunk that its prev_foot leads to. That
// one leaves its bin, or stays dv for now.
func (h core[M]) mergePrevious(s span) (span, error) {
	m, c := h.mem(), s.Chunk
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
		event.Emit(h.events(), decision.FoundPrevious{Span: before, State: DV})
	} else {
		event.Emit(h.events(), decision.FoundPrevious{Span: before, State: Binned})
		if err := h.bins().Remove(before); err != nil {
			return s, err
		}
	}
	return h.merge(before, s), nil
}

// giveBack releases a part that realloc or memalign has cut off. In 2.8.3
// that is a call of free; 2.8.6 never trims here.
func (h core[M]) giveBack(part span, flags chunk.Tag) error {
	h.mem().MarkLive(part, flags)
	event.Emit(h.events(), decision.GivingBack{Span: part})
	return h.release(part, flags, !h.v286)
}

// cutTail shortens the live chunk s to size, and gives the rest back.
func (h core[M]) cutTail(s span, size uint64, flags chunk.Tag) error {
	kept, tail := h.split(s, size)
	h.markLive(kept, flags)
	return h.giveBack(tail, inUse)
}
