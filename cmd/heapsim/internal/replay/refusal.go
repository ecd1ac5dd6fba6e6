package replay

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/chunk"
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

	touched uint64 // about how much of that is in the host's memory
}

func (p *Player) refusal(c *trace.Call, cause error) *Refusal {
	m := p.Machine
	return &Refusal{
		File: p.file, Line: c.Line, Site: m.Tracker.Frames(p.Call.Site), Call: p.Call.String(),
		Size: c.Bytes(), Align: c.Align, Heap: m.Settings.Heap, Held: m.Heap.Footprint(), Cause: cause,
		touched: min(m.Heap.Footprint(), 2*heap.PageSize*uint64(p.blocks.Len())),
	}
}

func (r *Refusal) Unwrap() error { return r.Cause }

// Capacity returns the most that the system hands out.
func (r *Refusal) Capacity() uint64 {
	if r.byLimit() {
		return r.Heap.Limit
	}
	return r.Heap.Arena - chunk.Reserved
}

func (r *Refusal) byLimit() bool {
	return r.Heap.Limit != 0 && r.Heap.Limit <= r.Heap.Arena-chunk.Reserved
}

func (r *Refusal) Error() string {
	place := fmt.Sprintf("in an arena of %s, which has %s for the heap", humanize.IBytes(r.Heap.Arena), humanize.IBytes(r.Capacity()))
	if r.byLimit() {
		place = "within a limit of " + humanize.IBytes(r.Heap.Limit)
	} else if r.Heap.Arena > 100*chunk.Reserved {
		place = "in an arena of " + humanize.IBytes(r.Heap.Arena)
	}
	return fmt.Sprintf("%s:%d: %s: no room for %s %s; %s", r.File, r.Line, r.Call, words.Count(r.Size, "byte"), place, r.advice())
}

// larger returns the next machine that has room for this request, if any has.
func (r *Refusal) larger() (arena uint64, wordBits int) {
	needed := max(r.Heap.Arena, r.Held+min(r.Size, heap.MaxArena)+min(r.Align, heap.MaxArena)+heap.MinArena)
	if arena = min(1<<bits.Len64(needed), heap.MaxArena); r.Heap.Bits == 32 && needed < largestArena(32) {
		return min(arena, largestArena(32)), 32
	}
	return arena, 64
}

func (r *Refusal) advice() string {
	switch arena, wordBits := r.larger(); {
	case max(r.Size, r.Align) >= heap.MaxArena:
		return fmt.Sprintf("even --bits 64 with the largest --arena, %s, is too small", sizeArgument(heap.MaxArena))
	case r.byLimit():
		return "replay --min-arena finds the --limit that is enough"
	case arena == r.Heap.Arena:
		return "that is the largest --arena"
	case wordBits != r.Heap.Bits:
		return "try --bits 64 --arena " + sizeArgument(arena)
	default:
		return "try --arena " + sizeArgument(arena)
	}
}

// sizeArgument writes a size as a flag takes it.
func sizeArgument(size uint64) string {
	if bits.OnesCount64(size) != 1 {
		return fmt.Sprint(size>>10, "KiB")
	}
	return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(size))
}
