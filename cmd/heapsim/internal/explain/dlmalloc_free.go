package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// Splitting, freeing and merging.

func (t *dlmalloc) split(e event.Split) {
	if t.served && t.carving != 0 {
		t.carved(e.Whole)
		return
	}
	low, high := e.Whole.Split(e.Low)
	t.concerns(low, high)
	kept, _ := t.acceptMark(heap.Live)
	t.served = true
	if kept.Chunk == high.Chunk {
		t.say("split: a lead of %d bytes, and %d from %v on", low.Size, high.Size, high.Chunk)
		return
	}
	fate := "are left over"
	if _, ok := t.acceptMark(heap.Top); ok {
		fate = "stay top"
	} else if _, ok := t.acceptMark(heap.Binned); ok {
		fate = "stay free"
	} else if _, ok := t.acceptMark(heap.DV); ok {
		fate = either(t.cutFrom == "dv", "stay dv", "become dv")
	}
	t.say("split: %d bytes for %s, and the other %d %s", low.Size, t.recipient(), high.Size, fate)
}

// marked tells of new tags that no split or merge has accounted for.
func (t *dlmalloc) marked(e event.Marked) {
	switch {
	case e.State == heap.Live && t.served && t.carving != 0:
		t.carved(e.Span)
	case e.State == heap.Live:
		t.takenWhole(e.Span)
	case e.State == heap.Mapped:
		t.say("the mapping's chunk is now %s", t.span(e.Span))
	case e.State == heap.Top:
		t.say("top is now %s", t.span(e.Span))
	case e.State == heap.DV:
		t.say("%s has taken in dv, so it is dv now, and goes in no bin", t.span(e.Span))
	case t.nextIsLive:
		t.say("mark %s free, write its foot, and clear the next PINUSE", t.span(e.Span))
	default:
		t.say("mark %s free, and write its foot", t.span(e.Span))
	}
}

func (t *dlmalloc) takenWhole(s chunk.Span) {
	t.served = true
	t.concerns(s)
	usedUp := either(t.cutFrom == "dv", ", and there is no dv now", "")
	if s.Size == t.need {
		t.say("nothing is left over: all %d bytes go to %s%s", s.Size, t.recipient(), usedUp)
	} else {
		t.say("the spare %d bytes are too few for a chunk, so all %d go to %s%s", s.Size-t.need, s.Size, t.recipient(), usedUp)
	}
}

func (t *dlmalloc) merged(e event.Merged) {
	sum := "merge: " + t.sum(e)
	if _, isTop := t.acceptMark(heap.Top); isTop && t.tookDV {
		sum += ", the new top; dv was part of it, so there is no dv now"
	} else if isTop {
		sum += ", the new top"
	}
	t.say("%s", sum)
}

func (t *dlmalloc) freeing(e event.Freeing) {
	t.tookDV = false
	if t.leavingQuarantine(e) {
		return
	}
	t.concerns(e.Span)
	head := fmt.Sprintf("%v has head %#x: %d bytes", e.Chunk, uint64(e.Head), e.Size)
	switch unmapped := comes[event.SystemCall](t.story); {
	case unmapped && t.machine.Settings.Heap.Version == heap.V283:
		t.say("%s; PINUSE is clear and prev_foot is odd, the mark of a direct mapping", head)
	case unmapped:
		t.say("%s and neither flag, the mark of a direct mapping", head)
	case e.Head.PrevInUse():
		t.say("%s; PINUSE is set, so no merge backwards", head)
	default:
		t.say("%s; PINUSE is clear, so the chunk before is free", head)
	}
}

func (t *dlmalloc) foundPrevious(e decision.FoundPrevious) {
	t.concerns(e.Span)
	t.tookDV = e.State == heap.DV
	t.say("prev_foot is %d, so that chunk starts %[1]d bytes back, at %v%s", e.Size, e.Chunk, either(t.tookDV, ", which is dv", ""))
}

func (t *dlmalloc) foundNext(e decision.FoundNext) {
	t.nextIsLive = e.State == heap.Live
	t.say("%s%s", t.nextChunk(e), either(t.nextIsLive, ", so no merge forwards", ""))
}

// nextChunk says what was found after the chunk being freed or grown.
func (t *dlmalloc) nextChunk(e decision.FoundNext) string {
	switch e.State {
	case heap.Live:
		t.concerns(e.Span)
		return fmt.Sprintf("the next chunk, %s, has CINUSE set", t.nameOf(e.Chunk))
	case heap.Binned:
		return fmt.Sprintf("the next chunk, %s, has CINUSE clear: it is free", t.span(e.Span))
	}
	return fmt.Sprintf("the next chunk is %v, %s", e.State, t.span(e.Span))
}
