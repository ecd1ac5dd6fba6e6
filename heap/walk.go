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
type State = chunk.State

// The states of dlmalloc's chunks, as package chunk describes them.
const (
	Live       = chunk.Live
	Mapped     = chunk.Mapped
	Binned     = chunk.Binned
	DV         = chunk.DV
	Top        = chunk.Top
	Record     = chunk.Record
	Fenceposts = chunk.Fenceposts
)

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
	if h.sys.Closed() || bin >= bins.Count {
		return func(func(bins.Entry, *chunk.Fault) bool) {}
	}
	return h.bins.Entries(bin)
}

// Entries is [Heap.Bin] by the numbers of [Description.Lists].
func (h *Heap) Entries(list int) iter.Seq2[Entry, *chunk.Fault] {
	return h.Bin(bins.Bin(min(uint(list), uint(bins.Count))))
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
func (h *Heap) Chunks() iter.Seq2[ChunkInfo, *chunk.Fault] { return Walk(h) }

// ChunksIn walks one segment, by adding each chunk's size to its address. An
// impossible size ends the walk with a fault, since it hides what follows.
func (h *Heap) ChunksIn(segment Segment) iter.Seq2[ChunkInfo, *chunk.Fault] {
	return h.ChunksFrom(segment, 0)
}

// ChunksFrom is [Heap.ChunksIn] from the chunk start on, or from the first if
// start is 0. It serves to take up the walk again after a fault.
func (h *Heap) ChunksFrom(segment Segment, start chunk.Chunk) iter.Seq2[ChunkInfo, *chunk.Fault] {
	return func(yield func(ChunkInfo, *chunk.Fault) bool) {
		m := &h.mem
		last := cmp.Or(segment.record, h.top.Chunk)
		if !m.Holds(last) || last == 0 {
			return
		}
		for c := max(start, m.FirstChunk(segment.Base)); c < last; {
			info := h.chunkAt(c)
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

// chunkAt reads the head of a chunk that is no record or fencepost. Like the
// allocator, it takes the sizes of top and dv from its own state.
func (h *Heap) chunkAt(c chunk.Chunk) ChunkInfo {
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
