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
	Gap      string // what lies before the first chunk
	ItsChunk string // the chunk of a block that has just been named

	Segments   bool // memory comes in segments, and is not simply "the heap"
	WholeHeads bool // a head is written as one number, and not as a size and letters
}

var (
	dlmallocTerms = Terms{
		Chunk: "chunk", Head: "head", Live: "live", Smallest: "smallest chunk", Lists: "bins",
		Gap: "gap for alignment", ItsChunk: "its chunk", Segments: true,
	}
	textbookTerms = Terms{
		Chunk: "block", Head: "header", Live: "allocated", Smallest: "minimum block size", Lists: "free lists",
		Gap: "padding for alignment", ItsChunk: "it", WholeHeads: true,
	}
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
