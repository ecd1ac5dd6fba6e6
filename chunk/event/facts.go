package event

import "github.com/heapsim/heapsim/chunk"

// Wrote is one tag or link written.
type Wrote struct {
	Fact
	Chunk    chunk.Chunk
	Field    chunk.Field
	Addr     chunk.Addr
	Old, New uint64
}

// Marked is a chunk whose tags were just written. It replaces whatever its
// bytes were before, so these and [SystemCall] are enough to keep a map.
type Marked struct {
	Fact
	chunk.Span
	State chunk.State
}

// Split is a chunk about to be cut in two.
type Split struct {
	Fact
	Whole chunk.Span
	Low   uint64 // size of the lower part
}

// Merged is two chunks about to be coalesced into one.
type Merged struct {
	Fact
	Low, High chunk.Span
}

// Listed is a free chunk that has entered a free list or a bin.
type Listed struct {
	Fact
	chunk.Span
	List int // its place in the allocator's description
}

// Unlisted is a free chunk that has left its list.
type Unlisted struct {
	Fact
	chunk.Span
	List    int
	Emptied bool
}

// Requested starts a search for a chunk.
type Requested struct {
	Fact
	Bytes uint64 // what was asked for
	Need  uint64 // the chunk size that it takes
}

// Failed is a request that gets NULL.
type Failed struct {
	Fact
	Cause error
}

// Freeing starts a free.
type Freeing struct {
	Fact
	chunk.Span
	Head chunk.Tag
}

// Copied is a payload that realloc moved.
type Copied struct {
	Fact
	From, To chunk.Addr
	Size     uint64
}

// Zeroed is a payload that calloc cleared.
type Zeroed struct {
	Fact
	Addr chunk.Addr
	Size uint64
}

// SystemCall is a request to the simulated system.
type SystemCall struct {
	Fact
	Call    Call
	Addr    chunk.Addr // start of the memory gained or given back; 0 if the call failed
	Size    uint64
	OldAddr chunk.Addr // for Mremap, the mapping as it was
	OldSize uint64
}

// Call is a kind of [SystemCall].
type Call uint8

// The system calls.
const (
	Sbrk     Call = iota
	SbrkDown      // sbrk with a negative argument
	Mmap
	Munmap
	Mremap
)

// Grew is new space joining a segment. It has the segment as it now is.
type Grew struct {
	Fact
	How    Growth
	Base   chunk.Addr
	Size   uint64
	Mapped bool // the segment came from mmap
	By     uint64
}

// Growth is the way in which new space joins the heap.
type Growth uint8

// The ways to grow.
const (
	FirstSegment Growth = iota
	Appended            // it starts where the newest segment ends
	Prepended           // it ends where a segment starts
	NewSegment          // it touches none
)
