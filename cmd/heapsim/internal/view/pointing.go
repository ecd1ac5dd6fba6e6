package view

import (
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/heap/textbook"
)

// What the page lights up for a call, and for each of its decisions.

// point notes where in the lists an event took place.
func (r *recorder) point(d *shownDecision, ev event.Event) {
	visit := func(list int) {
		if list >= 0 && !slices.Contains(d.bins, uint64(list)) {
			d.bins = append(d.bins, uint64(list))
		}
	}
	switch e := ev.(type) {
	case event.Listed:
		visit(e.List)
	case event.Unlisted:
		visit(e.List)
	case textbook.Searching:
		visit(e.List)
	case decision.Missed:
		if e.Source == decision.FromExactBin || e.Source == decision.FromTree {
			visit(int(e.Bin))
		}
	case bins.Searching:
		visit(int(e.Bin))
	case bins.Stepped:
		visit(int(bins.For(e.From.Size)))
		d.followed = append(d.followed, uint64(r.tables.layout.FieldAddr(e.From.Chunk, e.Side)))
	}
}

// subjectOf returns an address in the chunk that a call returned or was given.
func (r *recorder) subjectOf(step *machine.Step) uint64 {
	p := step.Call.Ptr
	if len(step.Ptrs) > 0 {
		p = step.Ptrs[0]
	} else if step.Op.Allocates() && !step.Result.Ptr.IsNull() {
		p = step.Result.Ptr
	} else if block, ok := r.machine.Tracker.Lookup(p); ok {
		return uint64(block.Addr)
	}
	return uint64(p.Addr())
}
