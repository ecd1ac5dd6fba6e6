package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// These are the events of allocating and freeing; see [Heap.Observe]. Those
// of the system are in events_system.go. A call that is made of other calls,
// such as a realloc that moves, emits their events too.

// Marked is the event for a chunk whose tags were just written. It replaces
// whatever its bytes were before, so these events and [SystemCall] are enough
// to keep a map of the heap.
type Marked struct {
	chunk.Span
	State State
}

// Split is the event for a chunk about to be cut in two.
type Split struct {
	Whole chunk.Span
	Low   uint64 // size of the lower part
}

// Merged is the event for two chunks about to become one.
type Merged struct{ Low, High chunk.Span }

// Requested starts a search for a chunk.
type Requested struct {
	Bytes uint64 // what was asked for
	Need  uint64 // the chunk size that it takes
}

// Source is where a request is served from.
type Source uint8

// The sources, in the order in which malloc tries them.
const (
	FromExactBin  Source = iota // the request's small bin, or the one 8 bytes up
	FromLargerBin               // a small bin above those
	FromTree                    // a tree bin
	FromFreeList                // the list of a textbook [Fit]
	FromDV
	FromTop
	FromMapping // a direct mapping
	FromSystem  // a segment that had to grow, or a new one
	SourceCount // the number of sources
)

func (s Source) String() string {
	return [...]string{"exact bin", "split", "tree", "free list", "dv", "top", "mapping", "system"}[s]
}

// Missed is the event for a source that has nothing for the request. Missing
// FromLargerBin means that the tree bins are empty too.
type Missed struct {
	Source Source
	Bin    bins.Bin   // the request's own, for FromExactBin and FromTree
	Span   chunk.Span // dv or top, which is too small or does not exist
}

// PreferredDV is the event for a search of the bins given up in favour of dv.
type PreferredDV struct {
	DV    chunk.Span
	Rival chunk.Span // the tree's best fit; zero for a small request, which does not look
}

// Scanned is the event for a search under a textbook [Fit].
type Scanned struct {
	Fit              Fit
	Examined, Listed int        // chunks looked at, and chunks on the list
	Found            chunk.Span // zero if none is big enough
}

// Chose is the event for the free chunk that will serve the request.
type Chose struct {
	chunk.Span
	Source Source
	DV     chunk.Span // dv at this moment
}

// RetiredDV is the event for the old dv, on its way to a bin.
type RetiredDV struct{ chunk.Span }

// Failed is the event for a request that gets NULL.
type Failed struct{ Cause error }

// Freeing starts a free. If its head has PINUSE, no [FoundPrevious] follows.
type Freeing struct {
	chunk.Span
	Head chunk.Tag
}

// GivingBack starts the release of a piece that realloc or memalign cut off.
type GivingBack struct{ chunk.Span }

// FoundPrevious is the event for the free chunk that a prev_foot led to.
type FoundPrevious struct {
	chunk.Span
	State State
}

// FoundNext is the event for the chunk after one being freed or grown.
type FoundNext struct {
	chunk.Span
	State State
}

// Resizing starts a realloc.
type Resizing struct {
	chunk.Span
	Bytes, Need uint64
}

// Planned is the event for what realloc has decided to do.
type Planned struct{ Plan Plan }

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

// Copied is the event for a payload that realloc moved.
type Copied struct {
	From, To Addr
	Size     uint64
}

// Zeroed is the event for a payload that calloc cleared.
type Zeroed struct {
	Addr Addr
	Size uint64
}

// Aligning starts a memalign.
type Aligning struct {
	Alignment, Bytes, Need uint64
	Padded                 uint64 // the request that it makes of malloc
}

// Aligned is the event for where in its oversized chunk memalign will start.
type Aligned struct {
	chunk.Span
	Lead uint64
}

// Carving starts one of the independent calls.
type Carving struct{ Count, Total uint64 }
