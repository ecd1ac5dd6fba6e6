package heap

import "github.com/heapsim/heapsim/chunk"

// SystemCall is the event for a request to the simulated system.
type SystemCall struct {
	Call    Call
	Addr    Addr // start of the memory gained or given back; 0 if the call failed
	Size    uint64
	OldAddr Addr // for Mremap, the mapping as it was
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

// OverMmapThreshold is the event for a request large enough for a direct mapping.
type OverMmapThreshold struct{ Threshold uint64 }

// Growing is the event for the heap about to ask for more segment space.
type Growing struct {
	Need       uint64
	Pad        uint64 // added to Need, so that top can still exist
	Unit       uint64 // the granularity
	Contiguous bool   // the break has never failed, so it is tried first
}

// BreakMoved is the event for a break that someone else has moved, when that
// leaves the new space too small.
type BreakMoved struct{ Expected, Found Addr }

// Grew is the event for new space joining the heap.
type Grew struct {
	How     Growth
	Segment Segment // as it now is
	By      uint64
}

// Growth is the way in which new space joins the heap.
type Growth uint8

// The ways to grow.
const (
	FirstSegment Growth = iota
	Appended            // it starts where top's segment ends
	Prepended           // it ends where a segment starts
	NewSegment          // top moves there, and its old segment is closed
)

// Closing is the event for a segment about to get its record and fenceposts.
type Closing struct {
	Segment Segment
	OldTop  chunk.Span
}

// OverTrimMark is the event for a free that has made top large enough to trim.
type OverTrimMark struct {
	Top  chunk.Span
	Mark uint64
}

// Trimming is the event for how much of top a trim can give back.
type Trimming struct {
	Top    chunk.Span
	Keep   uint64 // top stays larger than this
	Spare  uint64 // whole granules beyond that
	Pinned bool   // someone else has moved the break, so nothing can go
}

// Releasing is the event for a wholly free segment about to be unmapped.
type Releasing struct{ Segment Segment }

// TrimDisabled is the event for a trim that released nothing. Free will not
// try again until top has grown.
type TrimDisabled struct{}
