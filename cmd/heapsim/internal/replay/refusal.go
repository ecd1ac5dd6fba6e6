package replay

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A Refusal is a request that the recorded program was granted, but that the
// simulated heap has no room for. It ends a replay, since what follows would
// no longer be that program's story.
type Refusal struct {
	File  string
	Line  int
	Site  tracker.Site
	Call  string // as in "malloc(4096)"
	Size  uint64
	Align uint64
	Heap  heap.Options
	Held  uint64 // the footprint at that moment
	Cause error
}

func (p *Player) refusal(c *trace.Call, cause error) *Refusal {
	m := p.Machine
	return &Refusal{
		File: p.file, Line: c.Line, Site: m.Tracker.Frames(p.call.Site), Call: p.call.String(),
		Size: c.Bytes(), Align: c.Align, Heap: m.Settings.Heap, Held: m.Heap.Footprint(), Cause: cause,
	}
}

func (r *Refusal) Unwrap() error { return r.Cause }

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s:%d: %s: no room for %s in an arena of %s; %s",
		r.File, r.Line, r.Call, words.Count(r.Size, "byte"), humanize.IBytes(r.Heap.Arena), r.advice())
}

// advice names the flags for an arena with room for this request.
func (r *Refusal) advice() string {
	if max(r.Size, r.Align) >= heap.MaxArena {
		return fmt.Sprintf("even --bits 64 with the largest --arena, %s, is too small", sizeArgument(heap.MaxArena))
	}
	needed := max(r.Heap.Arena, r.Held+r.Size+r.Align+heap.MinArena)
	arena := min(1<<bits.Len64(needed), heap.MaxArena)
	switch {
	case arena == r.Heap.Arena:
		return "that is the largest --arena"
	case arena >= 1<<32 && r.Heap.Bits == 32:
		return "try --bits 64 --arena " + sizeArgument(arena)
	}
	return "try --arena " + sizeArgument(arena)
}

// sizeArgument writes a power of two as a flag takes it.
func sizeArgument(size uint64) string {
	return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(size))
}
