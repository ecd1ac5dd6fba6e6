// Package decision holds the events that say why dlmalloc did what it did.
// Those of a search in a trie are in package bins, and what came of them all
// is in package event.
package decision

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// Source is where a request is served from.
type Source uint8

// The sources, in the order in which malloc tries them.
const (
	FromExactBin  Source = iota // the request's small bin, or the one 8 bytes up
	FromLargerBin               // a small bin above those
	FromTree                    // a tree bin
	FromDV
	FromTop
	FromMapping // a direct mapping
	FromSystem  // a segment that had to grow, or a new one
	SourceCount // the number of sources
)

func (s Source) String() string {
	return [...]string{"exact bin", "split", "tree", "dv", "top", "mapping", "system"}[s]
}

// Missed is a source that has nothing for the request. Missing
// FromLargerBin means that the tree bins are empty too.
type Missed struct {
	event.Decision
	Source Source
	Bin    bins.Bin   // the request's own, for FromExactBin and FromTree
	Span   chunk.Span // dv or top, which is too small or does not exist
}

// PreferredDV is a search of the bins given up in favour of dv.
type PreferredDV struct {
	event.Decision
	DV    chunk.Span
	Rival chunk.Span // the tree's best fit; zero for a small request, which does not look
}

// Chose is the free chunk that will serve the request.
type Chose struct {
	event.Decision
	chunk.Span
	Source Source
	DV     chunk.Span // dv at this moment
}

// RetiredDV is the old dv, on its way to a bin.
type RetiredDV struct {
	event.Decision
	chunk.Span
}

// GivingBack starts the release of a part that realloc or memalign cut off.
type GivingBack struct {
	event.Decision
	chunk.Span
}

// FoundPrevious is the free chunk that a prev_foot led to, as PINUSE was clear.
type FoundPrevious struct {
	event.Decision
	chunk.Span
	State chunk.State
}

// FoundNext is the chunk after one being freed or grown.
type FoundNext struct {
	event.Decision
	chunk.Span
	State chunk.State
}

// Resizing starts a realloc.
type Resizing struct {
	event.Decision
	chunk.Span
	Bytes, Need uint64
}

// Planned is what realloc has decided to do.
type Planned struct {
	event.Decision
	Plan Plan
}

// Plan is one of realloc's choices.
type Plan uint8

// The choices of realloc.
const (
	Keep             Plan = iota // big enough, and the excess could not be a chunk
	Shrink                       // give the tail back
	Grow                         // into the next chunk
	MoveBlocked                  // the next chunk is live
	MoveTooSmall                 // the next chunk is free, but not enough
	MoveOnlyTop                  // the next chunk would do, but 2.8.3 grows only into top
	KeepMapping                  // the mapping is big enough, and not by much
	Remap                        // resize the mapping; move if that fails
	MoveOutOfMapping             // too small now to be worth a mapping
)

// Aligning starts a memalign.
type Aligning struct {
	event.Decision
	Alignment, Bytes, Need uint64
	Padded                 uint64 // the request that it makes of malloc
}

// Aligned is where in its oversized chunk memalign will start.
type Aligned struct {
	event.Decision
	chunk.Span
	Lead uint64
}

// Carving starts one of the independent calls.
type Carving struct {
	event.Decision
	Count, Total uint64
}
