package lab

import (
	"cmp"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A trace is run as the course's own driver would run it.

// limitFor returns how large the heap may grow. The course's own limit holds
// only for a trace that fits it, so that a sound allocator never runs out.
func (a *Allocator) limitFor(calls []Call) uint64 {
	if a.options.Limit != 0 {
		return a.options.Limit
	}
	need := ledgerOf(calls).need()
	if a.courseLimit > need+need/8 {
		return min(a.courseLimit, MaxLimit)
	}
	const unit = 1 << 20
	return min(max(defaultLimit, headroom*need/unit*unit), MaxLimit)
}

// adapt returns the calls as this allocator's own driver could make them.
func (a *Allocator) adapt(calls []Call) (adapted []Call) {
	hasCalloc, hasRealloc := a.entry("calloc") != "", a.entry("realloc") != ""
	var live ledger
	moved := map[int]int{} // the blocks that stand for others, where there is no realloc
	for i, c := range calls {
		isNew := live.block(c.Block).size == 0
		live.apply(c)
		old := cmp.Or(moved[c.Block], c.Block)
		if c.Op == trace.Memalign || c.Op == trace.Calloc && (!hasCalloc || c.Size == 0) || c.IsFirst && a.hasSegment {
			c.Op = trace.Malloc
		}
		if c.Op == trace.Realloc && (a.isClassic || !hasRealloc) {
			switch {
			case c.Size == 0:
				c.Op = trace.Free
			case isNew:
				c.Op = trace.Malloc
			case !hasRealloc:
				moved[c.Block] = len(calls) + i
				adapted = append(adapted, Call{Op: trace.Malloc, Block: moved[c.Block], Size: c.Size, Line: c.Line}, Call{Op: trace.Free, Block: old, Line: c.Line})
				continue
			}
		}
		if c.Block = old; !a.isClassic || c.Size > 0 || c.Op == trace.Free && !isNew {
			adapted = append(adapted, c)
		}
	}
	return adapted
}
