package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/chunk/inline"
)

// This file is only for speed, and has none of dlmalloc's rules.

// core has the methods that malloc, free and realloc spend their time in, compiled
// for a heap in mode M. A reader can take it for the Heap, since the mode changes
// only their speed.
type core[M chunk.Mode] struct{ *Heap }

// general returns the core that suits any heap, for the rarer calls.
func (h *Heap) general() core[chunk.General] { return core[chunk.General]{h} }

// memory is the arena as one call uses it: its words, and whoever is told of them.
// Inlined verbs take it as a parameter, so that they are compiled for their caller's mode.
type memory struct {
	chunk.Words
	events *event.Stream // nil in a plain mode
}

// In a core's methods, h.mem() stands for the Heap's mem and events, and h.bins() for
// its bins. len(*new(M)) is the mode's length: 32, 64, or 0 for the general one.

func (h core[M]) mem() memory {
	m := memory{Words: h.Heap.mem.Words(len(*new(M)))}
	if len(*new(M)) == 0 {
		m.events = &h.events
	}
	return m
}

func (h core[M]) bins() bins.Core[M] { return bins.Core[M]{Bins: &h.Heap.bins} }

// These three pick the mode. The first two are inlined, so that the user's code calls
// the core itself.

func (h *Heap) mallocInMode(size uint64) (p Addr, err error) {
	inline.Do(func() {
		switch h.mem.PlainBits() {
		case 32:
			p, err = core[chunk.Plain32]{h}.malloc(size)
		case 64:
			p, err = core[chunk.Plain64]{h}.malloc(size)
		default:
			p, err = h.general().malloc(size)
		}
	})
	return p, err
}

func (h *Heap) freeInMode(p Addr) error {
	return inline.Value(func() error {
		switch h.mem.PlainBits() {
		case 32:
			return core[chunk.Plain32]{h}.freeUsual(p)
		case 64:
			return core[chunk.Plain64]{h}.freeUsual(p)
		}
		return h.free(p)
	})
}

func (h *Heap) reallocInMode(p Addr, size uint64) (Addr, error) {
	switch h.mem.PlainBits() {
	case 32:
		return core[chunk.Plain32]{h}.realloc(p, size)
	case 64:
		return core[chunk.Plain64]{h}.realloc(p, size)
	}
	return h.general().realloc(p, size)
}

// freeUsual is a short cut through [Heap.free], for a heap that nobody observes. It
// takes only a chunk that liveChunk would accept and that cannot be a direct mapping.
func (h core[M]) freeUsual(p Addr) error {
	m := h.mem()
	if c := m.ChunkOf(p); h.couldBePayload(p) {
		head := m.Head(c)
		s := span{Chunk: c, Size: head.Size()}
		if head.InUse() && m.Fits(c, s.Size) && m.Head(s.Next()).PrevInUse() &&
			(!m.Footers || m.Get(s.Next(), chunk.PrevFoot) == chunk.Footer) &&
			(head.PrevInUse() || m.Get(c, chunk.PrevFoot)&chunk.IsMapped == 0) {
			return h.release(s, head, true)
		}
	}
	return h.free(p)
}
