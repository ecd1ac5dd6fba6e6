package heap

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// State is what a chunk is used for.
type State uint8

// The states of a chunk.
const (
	Live       State = iota // the user's
	Mapped                  // the user's, in a direct mapping
	Binned                  // free, in the bin that [bins.For] gives
	DV                      // free, the designated victim
	Top                     // free, at the end of the newest segment
	Record                  // the allocator's note about a closed segment
	Fenceposts              // the end of a closed segment; not a real chunk
)

// IsFree reports whether malloc may hand the chunk out.
func (s State) IsFree() bool { return s == Binned || s == DV || s == Top }

func (s State) String() string {
	return [...]string{"live", "mapped", "free", "dv", "top", "record", "fenceposts"}[s]
}

// ChunkInfo describes a chunk that a walk has found.
type ChunkInfo struct {
	chunk.Span
	Head  chunk.Tag
	State State
}

// Mapping is a direct mapping: its pages, and the one chunk in them.
type Mapping struct {
	Base  Addr
	Size  uint64
	Chunk chunk.Span
}

// Top returns top, which is the zero Span before the first segment.
func (h *Heap) Top() chunk.Span { return h.top }

// DV returns the designated victim, or the zero Span.
func (h *Heap) DV() chunk.Span { return h.dv }

// BinMap returns which bins hold a chunk.
func (h *Heap) BinMap() bins.Map { return h.bins.Occupied() }

// Bin walks one bin, as [bins.Bins.Entries] describes.
func (h *Heap) Bin(bin bins.Bin) iter.Seq2[bins.Entry, *chunk.Fault] {
	if h.closed || bin >= bins.Count {
		return func(func(bins.Entry, *chunk.Fault) bool) {}
	}
	return h.bins.Entries(bin)
}

// Segments returns the segments in address order.
func (h *Heap) Segments() []Segment {
	segments := make([]Segment, len(h.segments))
	for i, segment := range h.segments {
		segments[i] = *segment
	}
	slices.SortFunc(segments, func(a, b Segment) int { return cmp.Compare(a.Base, b.Base) })
	return segments
}

// Mappings returns the direct mappings in address order.
func (h *Heap) Mappings() []Mapping {
	mappings := make([]Mapping, 0, len(h.mappings))
	for _, c := range slices.Sorted(maps.Keys(h.mappings)) {
		pages := h.mappings[c]
		s, _, _ := h.mappedTags(c, pages)
		mappings = append(mappings, Mapping{Base: pages.base, Size: pages.size, Chunk: s})
	}
	return mappings
}

// Chunks walks the whole heap in address order, direct mappings included.
// After a fault it goes on with the next segment or mapping.
func (h *Heap) Chunks() iter.Seq2[ChunkInfo, *chunk.Fault] {
	return func(yield func(ChunkInfo, *chunk.Fault) bool) {
		segments, mappings := h.Segments(), h.Mappings()
		for len(segments)+len(mappings) > 0 {
			if len(segments) == 0 || len(mappings) > 0 && mappings[0].Base < segments[0].Base {
				s := mappings[0].Chunk
				if !yield(ChunkInfo{s, h.mem.Head(s.Chunk), Mapped}, h.checkMapping(s.Chunk)) {
					return
				}
				mappings = mappings[1:]
				continue
			}
			for c, fault := range h.ChunksIn(segments[0]) {
				if !yield(c, fault) {
					return
				}
			}
			segments = segments[1:]
		}
	}
}

// ChunksIn walks one segment, by adding each chunk's size to its address. An
// impossible size ends the walk with a fault, since it hides what follows.
func (h *Heap) ChunksIn(segment Segment) iter.Seq2[ChunkInfo, *chunk.Fault] {
	return h.ChunksFrom(segment, h.mem.FirstChunk(segment.Base))
}

// ChunksFrom is [Heap.ChunksIn] from the chunk start on. It serves to take up
// the walk again after a fault.
func (h *Heap) ChunksFrom(segment Segment, start chunk.Chunk) iter.Seq2[ChunkInfo, *chunk.Fault] {
	return func(yield func(ChunkInfo, *chunk.Fault) bool) {
		m := &h.mem
		last := cmp.Or(segment.record, h.top.Chunk)
		if !m.Holds(last) || last == 0 {
			return
		}
		for c := start; c < last; {
			info := h.describe(c)
			if info.Size < m.MinSize || info.Size > uint64(last-c) || info.Size&(m.Align-1) != 0 {
				yield(info, m.Fault(c, chunk.Head, "a size from %d to %d that is a multiple of %d", m.MinSize, uint64(last-c), m.Align))
				return
			}
			if !yield(info, nil) {
				return
			}
			c = info.Next()
		}
		if segment.record == 0 {
			yield(ChunkInfo{h.top, m.Head(last), Top}, nil)
		} else if yield(ChunkInfo{span{Chunk: last, Size: h.recordSize()}, m.Head(last), Record}, nil) {
			fence := h.fence(&segment)
			yield(ChunkInfo{fence, m.Head(fence.Chunk), Fenceposts}, nil)
		}
	}
}

// describe reads the head of a chunk that is no record or fencepost. Like the
// allocator, it takes the sizes of top and dv from its own state.
func (h *Heap) describe(c chunk.Chunk) ChunkInfo {
	head := h.mem.Head(c)
	switch s := (span{Chunk: c, Size: head.Size()}); {
	case c == h.top.Chunk:
		return ChunkInfo{h.top, head, Top}
	case c == h.dv.Chunk:
		return ChunkInfo{h.dv, head, DV}
	case head.InUse():
		return ChunkInfo{s, head, Live}
	default:
		return ChunkInfo{s, head, Binned}
	}
}
