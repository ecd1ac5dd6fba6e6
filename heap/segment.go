package heap

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// Segment is a run of chunks that came from the system. The newest ends with
// top, and each of the others with a record and fenceposts:
//
//	newest:  | chunk | chunk | top                  | held back           |
//	closed:  | chunk | chunk | what was left of top | record | fenceposts |
type Segment struct {
	Base   Addr
	Size   uint64
	Mapped bool // it came from mmap, not from sbrk

	record chunk.Chunk // 0 until the segment is closed
}

// End returns the address after the segment's last byte.
func (s Segment) End() Addr { return s.Base + Addr(s.Size) }

func (h *Heap) topSegment() *Segment { return h.segments[len(h.segments)-1] }

// alignmentGap is how far into aligned memory a chunk must start for its
// payload to be aligned.
func (h *Heap) alignmentGap() uint64 { return uint64(h.mem.FirstChunk(0)) }

// recordSize is the size of the chunk in which dlmalloc keeps four words
// about a closed segment.
func (h *Heap) recordSize() uint64 { return h.mem.SizeFor(4 * h.mem.Word) }

// startSegment makes space the newest segment, all of it top.
func (h *Heap) startSegment(space region, mapped bool, how event.Growth) {
	h.addSegment(Segment{Base: space.base, Size: space.size, Mapped: mapped})
	h.grew(h.topSegment(), how, space)
	h.stretchTop(h.mem.FirstChunk(space.base))
}

func (h *Heap) addSegment(segment Segment) {
	h.segments = append(h.segments, &segment)
	h.segmentAt[segment.Base] = &segment
}

func (h *Heap) grew(s *Segment, how event.Growth, space region) {
	if h.events.Observed() {
		event.Emit(&h.events, event.Grew{How: how, Base: s.Base, Size: s.Size, Mapped: s.Mapped, By: space.size})
	}
}

func (h *Heap) appendToTop(space region) {
	segment := h.topSegment()
	segment.Size += space.size
	h.grew(segment, event.Appended, space)
	h.stretchTop(h.top.Chunk)
}

// stretchTop makes top reach from c to the bytes held back at the end of its
// segment, which has just begun or changed its end. (dlmalloc: init_top)
func (h *Heap) stretchTop(c chunk.Chunk) {
	top := span{Chunk: c, Size: uint64(h.topSegment().End()) - h.reserve - uint64(c)}
	h.mem.Set(top.Next(), chunk.Head, h.reserve)
	h.setTop(h.general().mem(), top)
	h.trimMark = h.trimThreshold
}

// prepend joins space to the segment that starts where it ends, and serves
// need from its start. That is the usual case for mmap, which hands out pages
// from the top down. (dlmalloc: prepend_alloc)
func (h *Heap) prepend(segment *Segment, space region, need uint64) (Addr, error) {
	first := h.mem.FirstChunk(space.base)
	added := span{Chunk: first, Size: uint64(h.mem.FirstChunk(segment.Base) - first)}
	delete(h.segmentAt, segment.Base)
	segment.Base = space.base
	segment.Size += space.size
	h.segmentAt[segment.Base] = segment
	h.grew(segment, event.Prepended, space)

	m := h.general().mem()
	h.choose(m, decision.FromSystem, added)
	taken, rest := m.split(added, need)
	m.makeLive(taken, inUse)
	if err := h.general().release(rest, inUse, false); err != nil {
		return 0, err
	}
	return h.mem.Payload(taken.Chunk), nil
}

// closeSegment ends a segment that top has left. The bytes held back become a
// live record and fenceposts, so that no free can coalesce past the end.
// (dlmalloc: add_segment)
func (h *Heap) closeSegment(segment *Segment, oldTop span) error {
	m := &h.mem
	record := span{Size: h.recordSize()}
	record.Chunk = m.FirstChunk(segment.End() - Addr(record.Size+4*m.Word+m.Align-1))
	if record.Chunk < oldTop.Chunk.Plus(m.MinSize) {
		record.Chunk = oldTop.Chunk
	}
	segment.record = record.Chunk
	left := span{Chunk: oldTop.Chunk, Size: uint64(record.Chunk - oldTop.Chunk)}
	event.Emit(&h.events, decision.Closing{OldTop: oldTop})

	if left.Size == 0 {
		m.MarkLive(record, inUse)
	} else {
		m.MarkLive(record, chunk.CINUSE)
	}
	event.Emit(&h.events, event.Marked{Span: record, State: Record})
	fence := h.fence(segment)
	for post := fence.Chunk; post.Plus(m.Word) < fence.Next(); post = post.Plus(m.Word) {
		m.Set(post, chunk.Head, uint64(m.Fencepost()))
	}
	event.Emit(&h.events, event.Marked{Span: fence, State: Fenceposts})
	if left.Size == 0 {
		return nil
	}
	return h.general().bins().Insert(left)
}

// fence returns what follows the record of a closed segment.
func (h *Heap) fence(segment *Segment) span {
	start := segment.record.Plus(h.recordSize())
	return span{Chunk: start, Size: uint64(segment.End()) - uint64(start)}
}
