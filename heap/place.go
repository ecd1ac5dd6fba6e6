package heap

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/chunk/inline"
	"github.com/heapsim/heapsim/heap/decision"
)

// Every chunk is live, or free in exactly one place: a bin, dv or top. These
// verbs move chunks between those states.

// inUse is the flags of a live chunk that follows another. (dlmalloc: INUSE_BITS)
const inUse = chunk.CINUSE | chunk.PINUSE

// makeLive makes s a live chunk. It repeats the writes of [chunk.Memory.MarkLive],
// since a call would add a tenth to a malloc.
func (m memory) makeLive(s span, flags chunk.Tag) {
	inline.Do(func() {
		m.Set(s.Chunk, chunk.Head, s.Size|uint64(flags))
		if m.Footers {
			m.Set(s.Next(), chunk.PrevFoot, chunk.Footer)
		}
		event.Emit(m.events, event.Marked{Span: s, State: Live})
	})
}

// cut makes a live chunk of the first need bytes of free, and returns the
// rest for the caller to place. If the rest is too small to be a chunk, the
// live one keeps it.
func (h core[M]) cut(free span, need uint64, flags chunk.Tag) (rest span) {
	m, taken := h.mem(), free
	if free.Size-need >= m.MinSize {
		taken, rest = m.split(free, need)
	} else {
		m.Set(free.Next(), chunk.Head, uint64(m.Head(free.Next())|chunk.PINUSE))
	}
	m.makeLive(taken, flags)
	return rest
}

// cutTop is cut for a span that ends with top. The rest is the new top,
// however small. It returns the user's pointer.
func (h *Heap) cutTop(m memory, free span, need uint64, flags chunk.Tag) Addr {
	return inline.Value(func() Addr {
		taken, rest := m.split(free, need)
		m.makeLive(taken, flags)
		h.setTop(m, rest)
		return m.Payload(taken.Chunk)
	})
}

// setTop makes s top. Its head is a [chunk.FreeTag], and as nothing follows top, it
// needs no foot.
func (h *Heap) setTop(m memory, s span) {
	inline.Do(func() {
		h.top = s
		m.Set(s.Chunk, chunk.Head, s.Size|uint64(chunk.PINUSE))
		event.Emit(m.events, event.Marked{Span: s, State: Top})
	})
}

// setDV makes s, which may be no chunk, the designated victim.
func (h core[M]) setDV(s span) {
	m := h.mem()
	h.dv = s
	if s.Size != 0 {
		m.MarkFree(s)
		event.Emit(m.events, event.Marked{Span: s, State: DV})
	}
}

// replaceDV is setDV for when there may be one already. That goes to its bin.
// (dlmalloc: replace_dv)
func (h core[M]) replaceDV(s span) error {
	m, old := h.mem(), h.dv
	h.setDV(s)
	if old.Size == 0 {
		return nil
	}
	event.Emit(m.events, decision.RetiredDV{Span: old})
	return h.bins().Insert(old)
}

// split returns s as two chunks. Their tags are the caller's to write.
func (m memory) split(s span, size uint64) (low, high span) {
	event.Emit(m.events, event.Split{Whole: s, Low: size})
	return s.Split(size)
}

// merge coalesces two chunks that touch. It writes nothing: the tags between them
// just stop being tags.
func (m memory) merge(low, high span) span {
	event.Emit(m.events, event.Merged{Low: low, High: high})
	return span{Chunk: low.Chunk, Size: low.Size + high.Size}
}
