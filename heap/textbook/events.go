package textbook

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// These are the allocator's decisions. What came of them is in package event.

// Searching starts a search of one list. After the request's own, the lists
// that are empty get none.
type Searching struct {
	event.Decision
	List int         // -1 for the implicit list
	From chunk.Chunk // where next fit starts; 0 for the front
}

// VisitsTold is how many of a search's visits get a [Visited]. A search can
// pass millions of blocks.
const VisitsTold = 12

// Visited is a block that a search looked at.
type Visited struct {
	event.Decision
	chunk.Span
	Free bool
	Best bool // it is the policy's choice so far
}

// Searched ends the search of one list.
type Searched struct {
	event.Decision
	Visited int
	Found   chunk.Span // zero if no block fits
}

// Growing is the heap about to ask for more memory, as nothing fits.
type Growing struct {
	event.Decision
	Need, By uint64
	Free     uint64 // bytes in all the free blocks
}

// Coalescing is what a block that has just become free found on either side.
type Coalescing struct {
	event.Decision
	chunk.Span
	Before, After chunk.Span // zero unless free, and found by the tags
}

// Case returns which of the book's four cases this is.
func (c Coalescing) Case() int { return 1 + int(min(c.After.Size, 1)+2*min(c.Before.Size, 1)) }

// Linked follows [event.Listed], with the block's neighbours in its list.
type Linked struct {
	event.Decision
	Before, After chunk.Chunk // 0 at the front, or at the end
}

// Aligning starts a memalign. It goes on to allocate more than it needs, and to
// split off and free the spare bytes on either side.
type Aligning struct {
	event.Decision
	Alignment, Bytes, Need uint64
}
