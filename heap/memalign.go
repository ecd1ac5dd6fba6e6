package heap

import (
	"math/bits"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// Memalign is Malloc for a pointer that is a multiple of alignment, which is
// raised to a power of two. It allocates enough to be sure of containing such
// a chunk, and gives back what lies on either side:
//
//	| lead | the aligned chunk | tail |
//
// (dlmalloc: internal_memalign)
func (h *Heap) Memalign(alignment, size uint64) (Addr, error) {
	m := &h.mem
	if alignment <= m.Align {
		return h.Malloc(size)
	}
	if alignment > m.MaxWord/2+1 {
		return 0, h.fail(ErrOverflow)
	}
	alignment = 1 << bits.Len64(max(alignment, m.MinSize)-1)
	if size >= m.MaxRequest-alignment {
		return 0, h.fail(ErrOverflow)
	}
	need := m.SizeFor(size)
	padded := need + alignment + m.MinSize - m.Overhead
	event.Emit(&h.events, decision.Aligning{Alignment: alignment, Bytes: size, Need: need, Padded: padded})
	s, err := h.allocate(padded)
	if err != nil {
		return 0, err
	}

	lead := -uint64(m.Payload(s.Chunk)) & (alignment - 1)
	if lead != 0 && lead < m.MinSize { // too small to be a chunk of its own
		lead += alignment
	}
	event.Emit(&h.events, decision.Aligned{Span: s, Lead: lead})
	if h.hasMapping(s.Chunk) {
		return m.Payload(h.skipLead(s.Chunk, lead)), nil
	}
	if err := h.cutAround(s, lead, need); err != nil {
		return 0, err
	}
	return m.Payload(s.Chunk.Plus(lead)), nil
}

// cutAround gives back the first lead bytes of s, and what is well beyond the
// need bytes after them.
func (h *Heap) cutAround(s span, lead, need uint64) error {
	m, flags := h.general().mem(), inUse
	if lead != 0 {
		var front span
		front, s = m.split(s, lead)
		m.makeLive(s, inUse)
		if err := h.general().giveBack(front); err != nil {
			return err
		}
		flags = chunk.CINUSE
	}
	if s.Size > need+h.mem.MinSize {
		return h.general().cutTail(s, need, flags)
	}
	return nil
}

// Valloc is Memalign to a page.
func (h *Heap) Valloc(size uint64) (Addr, error) { return h.Memalign(PageSize, size) }

// Pvalloc is Valloc with the size rounded up to whole pages.
func (h *Heap) Pvalloc(size uint64) (Addr, error) {
	size, ok := h.mem.Pad(size, 0, PageSize)
	if !ok {
		return 0, h.fail(ErrOverflow)
	}
	return h.Valloc(size)
}
