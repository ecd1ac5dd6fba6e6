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

// markLive makes s a live chunk. It repeats the writes of [chunk.Memory.MarkLive],
// since a call would add a tenth to a malloc.
func (h core[M]) markLive(s span, flags chunk.Tag) {
	inline.Do(func() {
		m := h.mem()
		m.Set(s.Chunk, chunk.Head, s.Size|uint64(flags))
		if m.Footers {
			m.Set(s.Next(), chunk.PrevFoot, chunk.Footer)
		}
		event.Emit(h.events(), event.Marked{Span: s, State: Live})
	})
}

// cut makes a live chunk of the first need bytes of free, and returns the
// rest for the caller to place. If the rest is too small to be a chunk, the
// live one keeps it.
func (h core[M]) cut(free span, need uint64, flags chunk.Tag) (rest span) {
	m, taken := h.mem(), free
	if free.Size-need >= m.MinSize {
		taken, rest = h.split(free, need)
	} else {
		m.Set(free.Next(), chunk.Head, uint64(m.Head(free.Next())|chunk.PINUSE))
	}
	h.markLive(taken, flags)
	return rest
}

// cutTop is cut for a span that ends with top. The rest is the new top,
// however small. It returns the user's pointer.
func (h core[M]) cutTop(free span, need uint64, flags chunk.Tag) Addr {
	return inline.Value(func() Addr {
		taken, rest := h.split(free, need)
		h.markLive(taken, flags)
		h.setTop(rest)
		return h.mem().Payload(taken.Chunk)
	})
}

// setTop makes s top. Nothing follows top, so it needs no foot.
func (h core[M]) setTop(s span) {
	inline.Do(func() {
		h.top = s
		h.mem().Set(s.Chunk, chunk.Head, uint64(chunk.FreeTag(s.Size)))
		event.Emit(h.events(), event.Marked{Span: s, State: Top})
	})
}

// setDV makes s, which may be no chunk, the designated victim.
func (h core[M]) setDV(s span) {
	h.dv = s
	if s.Size != 0 {
		h.mem().MarkFree(s)
		event.Emit(h.events(), event.Marked{Span: s, State: DV})
	}
}

// replaceDV is setDV for when there may be one already. That goes to its bin.
// (dlmalloc: replace_dv)
func (h core[M]) replaceDV(s span) error {
	old := h.dv
	h.setDV(s)
	if old.Size == 0 {
		return nil
	}
	event.Emit(h.events(), decision.RetiredDV{Span: old})
	return h.bins().Insert(old)
}

// split returns s as two chunks. Their tags are the caller's to write.
func (h core[M]) split(s span, size uint64) (low, high span) {
	inline.Do(func() { event.Emit(h.events(), event.Split{Whole: s, Low: size}) })
	return s.Split(size)
}

// merge coalesces two chunks that touch. It writes nothing: the tags between them
// just stop being tags.
func (h core[M]) merge(low, high span) span {
	event.Emit(h.events(), event.Merged{Low: low, High: high})
	return span{Chunk: low.Chunk, Size: low.Size + high.Size}
}
