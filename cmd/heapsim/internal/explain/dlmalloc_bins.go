package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// Walking down a trie, and entering and leaving a bin.

func (t *dlmalloc) searching(e bins.Searching) {
	switch {
	case e.Stage == bins.OwnBin:
		t.say("walk down %v (sizes %s) by the bits of %d = %[3]b", e.Bin, t.sizes(e.Bin), t.need)
	case e.Stage == bins.PassedSubtree:
		t.say("the next larger sizes are in the last right branch passed by: keep left there")
	case bins.For(t.need).IsTree():
		t.smallestOf(fmt.Sprintf("%v has no fit, and %v is the next with a chunk", bins.For(t.need), e.Bin))
	default:
		t.smallestOf(fmt.Sprintf("%v is the lowest with a chunk", e.Bin))
	}
}

// smallestOf tells of a search in a bin whose chunks are all big enough. With
// only one node on the way, there is no walk to tell of.
func (t *dlmalloc) smallestOf(which string) {
	start := t.read
	root, ok := accept[bins.Examined](t.story)
	if !ok || comes[bins.Examined](t.story) {
		t.read = start
		t.say("%s: keep left in it", which)
		return
	}
	if chosen, ok := peek[decision.Chose](t.story); ok && chosen.DV.Size < t.need {
		t.next()
	}
	t.say("%s; its smallest is %s", which, t.span(root.Span))
}

func (t *dlmalloc) examined(e bins.Examined) {
	verdict := "fits, but is no tighter"
	switch {
	case e.Size == e.Need:
		verdict = "is an exact fit"
	case e.Best:
		verdict = "is the best so far"
	case e.Size < e.Need:
		verdict = "is too small"
	}
	if step, ok := accept[bins.Stepped](t.story); ok {
		verdict += "; " + turn(step)
		if !comes[bins.Examined](t.story) {
			verdict += ": a dead end"
		}
	}
	t.say("%s %s", t.span(e.Span), verdict)
}

func turn(step bins.Stepped) string {
	return fmt.Sprintf("bit %d of %d is %s", step.Bit, step.Key, either(step.Side == chunk.Left, "0, so left", "1, so right"))
}

// walkedDown tells of a chunk's way down its trie, from the first step on.
func (t *dlmalloc) walkedDown(step bins.Stepped) {
	bin := bins.For(step.Key)
	t.say("it belongs in %v (sizes %s): walk down by %d = %[3]b", bin, t.sizes(bin), step.Key)
	for stepped := true; stepped; step, stepped = accept[bins.Stepped](t.story) {
		t.say("%s is in the way; %s", t.span(step.From), turn(step))
	}
	if e, ok := accept[event.Listed](t.story); ok {
		t.inserted(e, true)
	}
}

func (t *dlmalloc) inserted(listed event.Listed, walked bool) {
	e, _ := accept[bins.Placed](t.story)
	bin := bins.Bin(listed.List)
	t.concerns(listed.Span)
	switch {
	case e.Place == bins.AtFront:
		t.say("it goes to the front of %v, since %d / 8 = %d", bin, listed.Size, bin.Index())
	case e.Place == bins.AsRoot:
		t.say("it belongs in %v (sizes %s), which was empty: it is the root", bin, t.sizes(bin))
	case e.Place == bins.AsLeft:
		t.say("that place is empty: it becomes the left child of %v", e.At)
	case e.Place == bins.AsRight:
		t.say("that place is empty: it becomes the right child of %v", e.At)
	case walked:
		t.say("the node there, %v, has the same size: it joins that node's ring", e.At)
	default:
		t.say("the root of %v, %v, has the same size: it joins that node's ring", bin, e.At)
	}
}

func (t *dlmalloc) removed(e event.Unlisted) {
	bin := bins.Bin(e.List)
	t.concerns(e.Span)
	heir, replaced := accept[bins.Replaced](t.story)
	switch {
	case e.Emptied:
		t.say("take it out of %v, which is now empty", bin)
	case !replaced:
		t.say("take it out of %v", bin)
	case heir.WasLeaf:
		t.say("take it out of %v; a leaf from below it, %v, takes its place", bin, heir.Heir)
	default:
		t.say("take it out of %v; its ring mate %v takes its place", bin, heir.Heir)
	}
}

// locateInBins is [Narrator.Locate] for dlmalloc's own events.
func (n *Narrator) locateInBins(ev event.Event) (list int, link heap.Addr) {
	switch e := ev.(type) {
	case decision.Missed:
		if e.Source == decision.FromExactBin || e.Source == decision.FromTree {
			return int(e.Bin), 0
		}
	case bins.Searching:
		return int(e.Bin), 0
	case bins.Stepped:
		return int(bins.For(e.From.Size)), n.layout.FieldAddr(e.From.Chunk, e.Side)
	}
	return -1, 0
}
