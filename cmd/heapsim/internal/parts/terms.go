package parts

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Terms are an allocator's words for what all allocators have.
type Terms struct {
	Chunk    string
	Head     string
	Live     string
	Smallest string // the least that a chunk can measure
	Lists    string // where free chunks are kept
}

var (
	dlmallocTerms = Terms{"chunk", "head", "live", "smallest chunk", "bins"}
	textbookTerms = Terms{"block", "header", "allocated", "minimum block size", "free lists"}
)

// TermsOf returns dlmalloc's terms for an allocator of chunks, and the textbook's
// for one of blocks.
func TermsOf(a heap.Allocator) *Terms {
	if a.Describe().Noun == dlmallocTerms.Chunk {
		return &dlmallocTerms
	}
	return &textbookTerms
}

// State returns the word for a state.
func (t *Terms) State(state chunk.State) string {
	if state == chunk.Live {
		return t.Live
	}
	return state.String()
}
