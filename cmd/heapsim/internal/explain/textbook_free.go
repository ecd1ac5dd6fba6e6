package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// Freeing a block, and the four cases of coalescing.

func (t *book) freeing(e event.Freeing) {
	t.grown = false
	if !t.carved && t.leavingQuarantine(e) {
		return
	}
	t.acceptMark(heap.Binned)
	how := "there and in the footer"
	switch t.options.Tags {
	case textbook.HeaderOnly:
		how = "there"
	case textbook.FreeFooter:
		how = "there, write a footer, and clear bit 1 of the next header"
	}
	t.say("the header at %v is %#x: %d bytes, allocated; clear the allocated bit %s", e.Chunk, uint64(e.Head), e.Size, how)
	if t.options.NoCoalescing {
		t.say("coalescing is off, so it stays apart from any free neighbour, which is false fragmentation")
	}
}

func (t *book) coalescing(e textbook.Coalescing) {
	t.concerns(e.Span)
	before, after := t.previousBlock(e), "the next block is allocated"
	if e.After.Size != 0 {
		after = fmt.Sprintf("the next block, %s, is free", t.span(e.After))
	} else if heap.Addr(e.Next().Plus(t.layout.Word)) == t.machine.Heap.Break() || t.grown {
		after = "the next is the epilogue, which counts as allocated"
	}
	outcome := [...]string{1: "nothing to coalesce", "coalesce with the next", "coalesce with the previous", "coalesce all three"}[e.Case()]
	if t.options.Tags == textbook.HeaderOnly { // the previous block may be free, so no case is known
		t.say("%s; %s: %s", before, after, outcome)
	} else {
		t.say("case %d: %s, and %s: %s", e.Case(), before, after, outcome)
	}
	t.coalesceRun()
}

func (t *book) previousBlock(e textbook.Coalescing) string {
	switch {
	case t.options.Tags == textbook.HeaderOnly:
		return "with no footers, the previous block cannot be found"
	case e.Before.Size != 0:
		return fmt.Sprintf("the previous block's footer leads to %s, which is free", t.span(e.Before))
	case t.options.Tags == textbook.FreeFooter:
		return "bit 1 of the header says that the previous block is allocated"
	case t.followsPrologue(e.Chunk):
		return "the previous block is the prologue, which is allocated"
	}
	return "the previous block's footer says allocated"
}

func (t *book) followsPrologue(c chunk.Chunk) bool {
	for first, fault := range heap.Walk(t.machine.Heap) {
		return fault == nil && first.Next() == c
	}
	return false
}

// mergesShown is how many merges of one free get a sentence each. Only a heap
// without footers has more than two, since there free blocks can touch.
const mergesShown = 4

func (t *book) coalesceRun() {
	merges := 0
	for comes[event.Unlisted](t.story) || comes[event.Merged](t.story) {
		ev := t.next()
		if merges < mergesShown {
			t.tellFact(ev)
		}
		if is[event.Merged](ev) {
			merges++
		}
	}
	if merges > mergesShown {
		t.say("coalesce with %s that follow", words.Count(merges-mergesShown, "more free block"))
	}
}
