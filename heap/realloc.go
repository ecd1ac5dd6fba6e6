package heap

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// Realloc resizes the chunk that p points to, in place if it can, and returns
// where it now is. A failure leaves the chunk as it was. Realloc(0, size) is
// Malloc, and a size of 0 shrinks the chunk to the minimum without freeing it.
//
// If damage only shows when the spare bytes are freed, the resizing stands, and
// Realloc returns the pointer as well as the error.
func (h *Heap) Realloc(p Addr, size uint64) (Addr, error) { return h.reallocInMode(p, size) }

// realloc tries to resize the chunk where it is, and else moves it. (dlmalloc: dlrealloc)
func (h core[M]) realloc(p Addr, size uint64) (Addr, error) {
	if p == 0 {
		return h.Malloc(size)
	}
	s, head, err := h.liveChunk(p)
	if err != nil {
		return 0, err
	}
	m := h.mem()
	if size >= m.MaxRequest {
		return 0, h.fail(ErrOverflow)
	}
	need := m.SizeFor(size)
	event.Emit(m.events, decision.Resizing{Span: s, Bytes: size, Need: need})

	usable := h.usable(s, head)
	var resized chunk.Chunk
	if h.isMapped(s.Chunk, head) {
		resized, err = h.resizeMapping(s, need)
	} else {
		resized, err = h.resizeInPlace(s, need, head&chunk.PINUSE|chunk.CINUSE)
	}
	switch {
	case resized != 0:
		return m.Payload(resized), err
	case err != nil:
		return 0, err
	}
	return h.move(p, size, min(size, usable))
}

// resizeInPlace returns s.Chunk, or 0 if the chunk has to move. It never
// looks at the chunk before: growing downwards would mean a copy anyway.
// (dlmalloc: try_realloc_chunk, or internal_realloc in 2.8.3)
func (h core[M]) resizeInPlace(s span, need uint64, flags chunk.Tag) (chunk.Chunk, error) {
	m := h.mem()
	if s.Size >= need {
		if s.Size-need < m.MinSize {
			event.Emit(m.events, decision.Planned{Plan: decision.Keep})
			return s.Chunk, nil
		}
		event.Emit(m.events, decision.Planned{Plan: decision.Shrink})
		return s.Chunk, h.cutTail(s, need, flags)
	}

	next := h.chunkAt(s.Next())
	after, state := next.Span, next.State
	event.Emit(m.events, decision.FoundNext{Span: after, State: state})
	together := s.Size + after.Size
	switch {
	case state == Live:
		event.Emit(m.events, decision.Planned{Plan: decision.MoveBlocked})
		return 0, nil
	case together < need || state == Top && together == need:
		event.Emit(m.events, decision.Planned{Plan: decision.MoveTooSmall})
		return 0, nil
	case state != Top && !h.v286:
		event.Emit(m.events, decision.Planned{Plan: decision.MoveOnlyTop})
		return 0, nil
	}
	event.Emit(m.events, decision.Planned{Plan: decision.Grow})
	if state == Binned {
		if err := h.bins().Remove(after); err != nil {
			return 0, err
		}
	}
	return s.Chunk, h.growInto(m.merge(s, after), state, need, flags)
}

// growInto keeps need bytes of a live chunk that has taken in the free one
// after it. The rest goes where that one was.
func (h core[M]) growInto(both span, state State, need uint64, flags chunk.Tag) error {
	m := h.mem()
	switch state {
	case Top:
		h.cutTop(m, both, need, flags)
	case DV:
		h.setDV(h.cut(both, need, flags))
	default:
		if rest := h.cut(both, need, flags); rest.Size != 0 {
			return h.giveBack(rest)
		}
	}
	return nil
}

// move is realloc's last resort: allocate, copy, free.
func (h *Heap) move(p Addr, size, toCopy uint64) (Addr, error) {
	moved, err := h.Malloc(size)
	if err != nil {
		return 0, err
	}
	h.sys.Copy(moved, p, toCopy)
	event.Emit(&h.events, event.Copied{From: p, To: moved, Size: toCopy})
	return moved, h.Free(p)
}
