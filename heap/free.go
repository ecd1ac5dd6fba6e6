package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/chunk/inline"
	"github.com/heapsim/heapsim/heap/decision"
)

// Free releases the chunk that p points to, and coalesces it with its free
// neighbours. Doing that at once keeps a rule that all else leans on: no two free
// chunks touch, so one look to each side is enough. Free(0) does nothing.
// (dlmalloc: dlfree)
func (h *Heap) Free(p Addr) error { return h.freeInMode(p) }

// free checks the pointer, and then unmaps its chunk or releases it. freeUsual is
// a short cut through these checks.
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
// Head is that of the first part of s: a live chunk's, or a free one's once
// mergePrevious has run. With mayTrim it may go on to give memory back to the system.
// (dlmalloc: the body of dlfree or, without mayTrim, dispose_chunk)
func (h core[M]) release(s span, head chunk.Tag, mayTrim bool) error {
	return inline.Value(func() error {
		if !head.PrevInUse() {
			return h.mergePrevious(s, mayTrim)
		}
		m, next := h.mem(), s.Next()
		switch nextHead := m.Head(next); {
		case nextHead.InUse():
			event.Emit(m.events, decision.FoundNext{Span: span{Chunk: next, Size: nextHead.Size()}, State: Live})
			m.Set(next, chunk.Head, uint64(nextHead&^chunk.PINUSE))
			return h.insertUnlessDV(s, mayTrim)
		case next == h.top.Chunk:
			event.Emit(m.events, decision.FoundNext{Span: h.top, State: Top})
			if s.Chunk == h.dv.Chunk {
				h.dv = span{}
			}
			h.setTop(m, m.merge(s, h.top))
			if h.top.Size > h.trimMark && mayTrim {
				return h.trimAfterFree()
			}
			return nil
		}
		return h.mergeNext(s, head, mayTrim)
	})
}

// mergePrevious merges s with the free chunk that its prev_foot leads to. That
// one leaves its bin, or stays dv for now. The two are then released as one. A free
// chunk's head has PINUSE, so release does not come back here.
func (h core[M]) mergePrevious(s span, mayTrim bool) error {
	m, c := h.mem(), s.Chunk
	size := m.Get(c, chunk.PrevFoot)
	before := span{Chunk: c - chunk.Chunk(size), Size: size}
	if size < m.MinSize || size > uint64(c-chunk.Reserved) || size%8 != 0 {
		return m.Fault(c, chunk.PrevFoot, "the size of a free chunk before it, since PINUSE is clear")
	}
	if m.Head(before.Chunk) != chunk.FreeTag(size) {
		return m.Fault(before.Chunk, chunk.Head, "%#x, since %v has PINUSE clear and prev_foot %#x",
			chunk.FreeTag(size), c, size)
	}
	if before.Chunk == h.dv.Chunk {
		event.Emit(m.events, decision.FoundPrevious{Span: before, State: DV})
	} else {
		event.Emit(m.events, decision.FoundPrevious{Span: before, State: Binned})
		if err := h.bins().Remove(before); err != nil {
			return err
		}
	}
	return h.release(m.merge(before, s), chunk.FreeTag(size), mayTrim)
}

// mergeNext merges s with the free chunk after it, which is dv or in a bin.
func (h core[M]) mergeNext(s span, head chunk.Tag, mayTrim bool) error {
	m := h.mem()
	if s.Next() == h.dv.Chunk {
		event.Emit(m.events, decision.FoundNext{Span: h.dv, State: DV})
		h.setDV(m.merge(s, h.dv))
		return nil
	}
	after := span{Chunk: s.Next(), Size: m.Head(s.Next()).Size()}
	event.Emit(m.events, decision.FoundNext{Span: after, State: Binned})
	if err := h.bins().Remove(after); err != nil {
		// If s starts with a chunk that mergePrevious took from a bin, that one is now in none.
		if !head.InUse() && s.Chunk != h.dv.Chunk {
			h.bins().Abandon(span{Chunk: s.Chunk, Size: head.Size()})
		}
		return err
	}
	return h.insertUnlessDV(m.merge(s, after), mayTrim)
}

// insertUnlessDV puts a chunk that has no free neighbour in a bin. If it starts with dv,
// it becomes dv instead.
func (h core[M]) insertUnlessDV(s span, mayTrim bool) error {
	if s.Chunk == h.dv.Chunk {
		h.setDV(s)
		return nil
	}
	// Only 2.8.6 has more to do, after a free into a tree bin.
	if s.Size < bins.MinTreeSize || !h.v286 || !mayTrim {
		return h.bins().Insert(s)
	}
	if err := h.bins().Insert(s); err != nil {
		return err
	}
	return h.countTreeFree()
}

// giveBack releases a part that realloc or memalign has cut off. In 2.8.3
// that is a call of free; 2.8.6 never trims here.
func (h core[M]) giveBack(part span) error {
	m := h.mem()
	m.MarkLive(part, inUse)
	event.Emit(m.events, decision.GivingBack{Span: part})
	return h.release(part, inUse, !h.v286)
}

// cutTail shortens the live chunk s to size, and gives the rest back.
func (h core[M]) cutTail(s span, size uint64, flags chunk.Tag) error {
	m := h.mem()
	kept, tail := m.split(s, size)
	m.makeLive(kept, flags)
	return h.giveBack(tail)
}
