package bins

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/chunk"
)

// List is all the binned chunks in address order: the one free list of a
// textbook allocator, which dlmalloc does without.
type List []chunk.Span

// From returns the index of the chunk that contains c, or else of the first
// above it.
func (l List) From(c chunk.Chunk) int {
	i, _ := slices.BinarySearchFunc(l, c+1, func(s chunk.Span, end chunk.Chunk) int { return cmp.Compare(s.Next(), end) })
	return i
}

func (l *List) add(s chunk.Span) { *l = slices.Insert(*l, l.From(s.Chunk), s) }

func (l *List) remove(s chunk.Span) {
	if i := l.From(s.Chunk); i < len(*l) && (*l)[i].Chunk == s.Chunk {
		*l = slices.Delete(*l, i, i+1)
	}
}
