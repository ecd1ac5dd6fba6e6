package heap

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
)

// From a pointer that the user hands in, to its chunk.

// UsableSize returns how many bytes the chunk that p points to can hold,
// which may be more than were asked for. It is 0 for NULL.
func (h *Heap) UsableSize(p Addr) (uint64, error) {
	if p == 0 {
		return 0, nil
	}
	s, head, err := h.liveChunk(p)
	if err != nil {
		return 0, err
	}
	return h.usable(s, head), nil
}

func (h *Heap) usable(s span, head chunk.Tag) uint64 {
	if h.isMapped(s.Chunk, head) {
		return s.Size - 2*h.mem.Word // no next chunk lends it a prev_foot
	}
	return s.Size - h.mem.Overhead
}

// couldBePayload reports whether p is aligned, and its chunk lies in the arena.
func (h *Heap) couldBePayload(p Addr) bool {
	c := h.mem.ChunkOf(p)
	return c >= chunk.Reserved && h.mem.Holds(c) && uint64(p)&(h.mem.Align-1) == 0
}

// liveChunk returns the chunk that a user's pointer belongs to. Like the real
// allocator it has only the tags to go by, so it catches many bad pointers,
// and cannot catch all. (dlmalloc: ok_address, ok_inuse, ok_next, ok_pinuse)
func (h *Heap) liveChunk(p Addr) (span, chunk.Tag, error) {
	m, c := &h.mem, h.mem.ChunkOf(p)
	if !h.couldBePayload(p) {
		return span{}, 0, h.refuse(p, nil)
	}
	head := m.Head(c)
	s := span{Chunk: c, Size: head.Size()}
	var fault *chunk.Fault
	switch {
	case !head.InUse() && h.hasMapping(c): // as 2.8.6 marks one
		fault = h.checkMapping(c)
	case !head.InUse():
		fault = m.Fault(c, chunk.Head, "CINUSE set, as in a live chunk")
	case !m.Fits(c, s.Size):
		fault = h.checkLastChunk(c)
	case !m.Head(s.Next()).PrevInUse():
		fault = m.Fault(s.Next(), chunk.Head, "PINUSE set, since it follows the live chunk %v", c)
	case m.Footers && m.Get(s.Next(), chunk.PrevFoot) != chunk.Footer:
		fault = h.wrongFooter(s)
	}
	if fault != nil {
		return span{}, 0, h.refuse(m.Payload(c), fault)
	}
	return s, head, nil
}

// checkLastChunk is for a size that leaves no room for a next chunk. Only a
// direct mapping at the very end of the arena may have one.
func (h *Heap) checkLastChunk(c chunk.Chunk) *chunk.Fault {
	if h.hasMapping(c) {
		return h.checkMapping(c)
	}
	return h.mem.BadSize(c)
}

func (h *Heap) wrongFooter(s span) *chunk.Fault {
	return h.mem.Fault(s.Next(), chunk.PrevFoot, "%#x, the footer of %v", uint64(chunk.Footer), s.Chunk).
		Against(h.mem.FieldAddr(s.Chunk, chunk.Head))
}

// refuse explains why p is not a live chunk's pointer. A pointer that is
// wrong in itself is a better answer than the tags that it happens to lead to.
func (h *Heap) refuse(p Addr, fault *chunk.Fault) error {
	switch {
	case h.sys.Closed():
		return ErrClosed
	case !h.sys.Owns(Addr(h.mem.ChunkOf(p)), 2*h.mem.Word):
		return fmt.Errorf("%w: %v is outside the heap", ErrBadPointer, p)
	case uint64(p)%h.mem.Align != 0:
		return fmt.Errorf("%w: %v is not a multiple of %d", ErrBadPointer, p, h.mem.Align)
	case fault == nil:
		return fmt.Errorf("%w: %v is too near the end of the arena", ErrBadPointer, p)
	}
	return fault
}
