package quiz

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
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

func traitsOf(events []chunk.Event) (all traits) {
	note := func(t traits, happened bool) {
		if happened {
			all |= t
		}
	}
	examined, freeing := 0, false
	for _, event := range events {
		switch e := event.(type) {
		case heap.Requested:
			note(small, e.Need < bins.MinTreeSize)
		case heap.Chose:
			all |= sources[e.Source]
		case heap.Split:
			all |= splits
		case bins.Examined:
			examined++
			note(weighs, examined > 1)
		case heap.PreferredDV:
			note(beatsTree, e.Rival.Size != 0)
		case heap.RetiredDV:
			all |= retiresDV
		case heap.Freeing, heap.GivingBack:
			freeing = true
		case heap.FoundPrevious:
			all |= mergesBack | neighbours[e.State]
		case heap.FoundNext:
			note(mergesAhead|neighbours[e.State], freeing && e.State.IsFree())
		case bins.Inserted:
			note(toTreeBin, e.Bin.IsTree())
			note(toSmallBin, !e.Bin.IsTree())
		case heap.Planned:
			all |= plans[e.Plan]
		}
	}
	return all
}

var (
	sources = map[heap.Source]traits{
		heap.FromExactBin: fromExactBin, heap.FromLargerBin: fromLargerBin, heap.FromTree: fromTree,
		heap.FromDV: fromDV, heap.FromTop: fromTop,
	}
	neighbours = map[heap.State]traits{heap.DV: meetsDV, heap.Top: meetsTop}
	plans      = map[heap.Plan]traits{
		heap.Shrink: shrinks, heap.Grow: grows, heap.MoveBlocked: moves, heap.MoveTooSmall: moves, heap.MoveOnlyTop: moves,
	}
)
