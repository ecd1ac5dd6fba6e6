package heap

import (
	"iter"
	"sort"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// Interface is the calls that a program makes. A data structure written on it
// runs on a [Heap], on a textbook heap, and under a tracker.
type Interface interface {
	Malloc(size uint64) (Addr, error)
	Calloc(count, size uint64) (Addr, error)
	Realloc(p Addr, size uint64) (Addr, error)
	Memalign(alignment, size uint64) (Addr, error)
	Free(p Addr) error
	UsableSize(p Addr) (uint64, error)
	Bytes(a Addr, size uint64) ([]byte, error)
}

// Allocator is all that the tracker, the pictures and the page know of an
// allocator. Each method means what [Heap]'s of that name does. A pointer that a
// call returns must lie in the arena, since the tracker reads its head unchecked.
type Allocator interface {
	Interface

	// What stays the same: its terms, its sizes, and the fields of a chunk.
	Describe() *Description
	Layout() *chunk.Layout
	Parts(s chunk.Span, state State) []chunk.Part

	// Its walk, its free structures, and their checks.
	Segments() []Segment
	Mappings() []Mapping
	ChunksFrom(segment Segment, start chunk.Chunk) iter.Seq2[ChunkInfo, *chunk.Fault]
	Entries(list int) iter.Seq2[Entry, *chunk.Fault]
	Occupied() uint64
	Unlisted() []ChunkInfo
	Check() []*chunk.Fault
	CheckNext(s chunk.Span) (ChunkInfo, *chunk.Fault)

	// Its memory, and what it has cost.
	Memory() *chunk.Memory
	Break() Addr
	Footprint() uint64
	MaxFootprint() uint64
	Searches() (requests, examined uint64)

	Observe(observer event.Observer)
	Clone(memory []byte) (Allocator, error)
	Reset()
	Close() error
}

// Description is what an allocator calls things. It must not be changed.
type Description struct {
	Name  string // such as "dlmalloc 2.8.3"
	Noun  string // "chunk" for dlmalloc's terms, or "block" for the textbook's
	Flags []Flag // of a head, in the order in which they are written out
	Lists []List // in order of size; none if free chunks are found by walking
	// Bitmaps names the words of 32 bits that it keeps [Allocator.Occupied] in, if any.
	Bitmaps []string
}

// Flag is one bit of a head.
type Flag struct {
	Name string
	Bit  chunk.Tag
}

// List is a free list or a bin.
type List struct {
	Name     string
	MinSize  uint64      // it holds the sizes from here up to the next list's
	Head     chunk.Chunk // the pretend chunk that anchors it, in the arena's reserved start
	First    Addr        // the word there that links to its first chunk
	Ring     bool        // its last chunk links back to Head, and not to 0
	FirstBit int         // in a trie, the bit of a size that the first step tests; else 0
}

// Entry is a chunk in a [List].
type Entry = bins.Entry

// ListFor returns the number of the list for free chunks of this size, or -1
// if there are no lists.
func (d *Description) ListFor(size uint64) int {
	return sort.Search(len(d.Lists), func(i int) bool { return i > 0 && d.Lists[i].MinSize > size }) - 1
}

// Walk is [Heap.Chunks] for any allocator.
func Walk(a Allocator) iter.Seq2[ChunkInfo, *chunk.Fault] {
	return func(yield func(ChunkInfo, *chunk.Fault) bool) {
		segments, mappings := a.Segments(), a.Mappings()
		for len(segments)+len(mappings) > 0 {
			if len(segments) == 0 || len(mappings) > 0 && mappings[0].Base < segments[0].Base {
				s := mappings[0].Chunk
				_, fault := a.CheckNext(s)
				if !yield(ChunkInfo{s, a.Memory().Head(s.Chunk), Mapped}, fault) {
					return
				}
				mappings = mappings[1:]
				continue
			}
			for c, fault := range a.ChunksFrom(segments[0], 0) {
				if !yield(c, fault) {
					return
				}
			}
			segments = segments[1:]
		}
	}
}
