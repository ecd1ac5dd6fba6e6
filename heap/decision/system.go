package decision

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// OverMmapThreshold is a request large enough for a direct mapping.
type OverMmapThreshold struct {
	event.Decision
	Threshold uint64
}

// Growing is the heap about to ask for more segment space.
type Growing struct {
	event.Decision
	Need       uint64
	Pad        uint64 // added to Need, so that top can still exist
	Unit       uint64 // the granularity
	Contiguous bool   // the break has never failed, so it is tried first
}

// BreakMoved is a break that someone else has moved, when that
// leaves the new space too small.
type BreakMoved struct {
	event.Decision
	Expected, Found chunk.Addr
}

// Closing is a segment about to get its record and fenceposts.
type Closing struct {
	event.Decision
	OldTop chunk.Span
}

// OverTrimMark is a free that has made top large enough to trim.
type OverTrimMark struct {
	event.Decision
	Top  chunk.Span
	Mark uint64
}

// Trimming is how much of top a trim can give back.
type Trimming struct {
	event.Decision
	Top    chunk.Span
	Keep   uint64 // top stays larger than this
	Spare  uint64 // whole granules beyond that
	Pinned bool   // someone else has moved the break, so nothing can go
}

// Releasing is a wholly free segment about to be unmapped.
type Releasing struct {
	event.Decision
	Base chunk.Addr
}

// TrimDisabled is a trim that released nothing. Free will not
// try again until top has grown.
type TrimDisabled struct{ event.Decision }
