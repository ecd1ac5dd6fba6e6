package heap

import "github.com/heapsim/heapsim/chunk"

// Every chunk is live, or free in exactly one place: a bin, dv or top. These
// verbs move chunks between those states.

// live is the flags of a live chunk that follows another.
const live = chunk.CINUSE | chunk.PINUSE

// markLive makes s a live chunk.
func (h *Heap) markLive(s span, flags chunk.Tag) {
	h.mem.MarkLive(s, flags)
	chunk.Emit(&h.mem, Marked{Span: s, State: Live})
}

// cut makes a live chunk of the first need bytes of free, and returns the
// rest for the caller to place. If the rest is too small to be a chunk, the
// live one keeps it.
func (h *Heap) cut(free span, need uint64, flags chunk.Tag) (taken, rest span) {
	if free.Size-need < h.mem.MinSize {
		h.mem.SetPINUSE(free.Next())
		h.markLive(free, flags)
		return free, span{}
	}
	taken, rest = h.split(free, need)
	h.markLive(taken, flags)
	return taken, rest
}

// cutTop is cut for a span that ends with top. The rest is the new top,
// however small.
func (h *Heap) cutTop(free span, need uint64, flags chunk.Tag) span {
	taken, rest := h.split(free, need)
	h.markLive(taken, flags)
	h.setTop(rest)
	return taken
}

func (h *Heap) split(s span, size uint64) (low, high span) {
	chunk.Emit(&h.mem, Split{Whole: s, Low: size})
	return s.Split(size)
}

// setTop makes s top. Nothing follows top, so it needs no foot.
func (h *Heap) setTop(s span) {
	h.top = s
	h.mem.Set(s.Chunk, chunk.Head, uint64(chunk.FreeTag(s.Size)))
	chunk.Emit(&h.mem, Marked{Span: s, State: Top})
}

// setDV makes s, which may be no chunk, the designated victim.
func (h *Heap) setDV(s span) {
	h.dv = s
	if s.Size != 0 {
		h.mem.MarkFree(s)
		chunk.Emit(&h.mem, Marked{Span: s, State: DV})
	}
}

// bin makes s a free chunk and files it in its bin.
func (h *Heap) bin(s span) error {
	h.mem.MarkFree(s)
	chunk.Emit(&h.mem, Marked{Span: s, State: Binned})
	if h.textbook != nil {
		h.textbook.add(s)
	}
	return h.bins.Insert(s)
}

// unbin takes s out of its bin.
func (h *Heap) unbin(s span) error {
	if h.textbook != nil {
		h.textbook.remove(s)
	}
	return h.bins.Remove(s)
}

// merge returns two chunks that touch as one. It writes nothing: the tags
// between them just stop being tags.
func (h *Heap) merge(low, high span) span {
	chunk.Emit(&h.mem, Merged{Low: low, High: high})
	return span{Chunk: low.Chunk, Size: low.Size + high.Size}
}
