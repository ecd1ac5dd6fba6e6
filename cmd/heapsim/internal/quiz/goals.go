package quiz

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// traits are the things that happened in a call.
type traits uint32

const (
	fromExactBin traits = 1 << iota
	fromLargerBin
	fromTree
	fromDV
	fromTop
	small       // the request was
	splits      // a chunk was cut in two
	weighs      // a search of a trie looked at more than one chunk
	beatsTree   // dv was chosen over the tree's best fit
	retiresDV   // the old dv went to a bin
	mergesBack  // with the chunk before
	mergesAhead // with the chunk after
	meetsDV     // a neighbour was dv
	meetsTop    // or top
	toSmallBin
	toTreeBin
	shrinks
	grows
	moves

	merges = mergesBack | mergesAhead
)

// goal is a case worth asking about: a call that has some traits and lacks others.
type goal struct {
	op            machine.Op
	with, without traits
}

func (g goal) metBy(t traits) bool { return t&g.with == g.with && t&g.without == 0 }

func malloc(with traits) goal  { return goal{op: machine.Malloc, with: with} }
func free(with traits) goal    { return goal{op: machine.Free, with: with} }
func realloc(with traits) goal { return goal{op: machine.Realloc, with: with} }

func (g goal) not(without traits) goal {
	g.without = without
	return g
}

func traitsOf(events []event.Event) (all traits) {
	note := func(t traits, happened bool) {
		if happened {
			all |= t
		}
	}
	examined, freeing := 0, false
	for _, ev := range events {
		switch e := ev.(type) {
		case event.Requested:
			note(small, e.Need < bins.MinTreeSize)
		case decision.Chose:
			all |= sources[e.Source]
		case event.Split:
			all |= splits
		case bins.Examined:
			examined++
			note(weighs, examined > 1)
		case decision.PreferredDV:
			note(beatsTree, e.Rival.Size != 0)
		case decision.RetiredDV:
			all |= retiresDV
		case event.Freeing, decision.GivingBack:
			freeing = true
		case decision.FoundPrevious:
			all |= mergesBack | neighbours[e.State]
		case decision.FoundNext:
			note(mergesAhead|neighbours[e.State], freeing && e.State.IsFree())
		case event.Listed:
			note(toTreeBin, bins.Bin(e.List).IsTree())
			note(toSmallBin, !bins.Bin(e.List).IsTree())
		case decision.Planned:
			all |= plans[e.Plan]
		}
	}
	return all
}

var (
	sources = map[decision.Source]traits{
		decision.FromExactBin: fromExactBin, decision.FromLargerBin: fromLargerBin, decision.FromTree: fromTree,
		decision.FromDV: fromDV, decision.FromTop: fromTop,
	}
	neighbours = map[heap.State]traits{heap.DV: meetsDV, heap.Top: meetsTop}
	plans      = map[decision.Plan]traits{
		decision.Shrink: shrinks, decision.Grow: grows, decision.MoveBlocked: moves, decision.MoveTooSmall: moves, decision.MoveOnlyTop: moves,
	}
)
