package quiz

import "github.com/heapsim/heapsim/cmd/heapsim/internal/machine"

// traits are the things that happened in a call.
type traits uint32

const (
	splits traits = 1 << iota
	mergesBack
	mergesAhead
	examinesSeveral // a search looked at more than one chunk

	// In dlmalloc.
	fromExactBin
	fromLargerBin
	fromTree
	fromDV
	fromTop
	smallRequest
	prefersDV // over the tree's best fit
	retiresDV // the old dv went to a bin
	mergesDV
	mergesTop
	toSmallBin
	toTreeBin
	shrinks
	grows
	moves

	// In the textbook's allocators.
	severalFit   // so the placement policy decides
	growsHeap    // as nothing fits
	hasSuccessor // the block that last entered a list is not at its end

	merges = mergesBack | mergesAhead
)

// when returns t if it happened, and otherwise no traits.
func when(happened bool, t traits) traits {
	if happened {
		return t
	}
	return 0
}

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
