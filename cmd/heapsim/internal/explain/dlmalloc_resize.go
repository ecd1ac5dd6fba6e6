package explain

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// The calls that reshape a chunk: realloc, memalign and the independent ones.

func (t *dlmalloc) resizing(e decision.Resizing) {
	t.need = e.Need
	t.concerns(e.Span)
	t.say("%s; %v has %d now", t.sizing(e.Bytes, e.Need), e.Chunk, e.Size)
	next, looked := accept[decision.FoundNext](t.story)
	if looked {
		t.say("%s", t.nextChunk(next))
	}
	if planned, ok := accept[decision.Planned](t.story); ok {
		t.concerns(e.Span, next.Span)
		t.planned(planned.Plan, e.Size, next)
	}
}

func (t *dlmalloc) planned(plan decision.Plan, size uint64, next decision.FoundNext) {
	together := size + next.Size
	switch plan {
	case decision.Keep:
		t.say("that is enough, with too little to spare for another chunk: nothing changes")
	case decision.Shrink:
		t.say("that is more than enough: shrink in place")
	case decision.Grow:
		t.cutFrom = next.State.String()
		t.say("together they have %d bytes, which is enough: grow in place", together)
	case decision.MoveBlocked:
		t.say("a live chunk cannot be pushed aside, so the block must move")
	case decision.MoveTooSmall:
		if together == t.need {
			t.say("growing would use up top, some of which must always remain: the block must move")
		} else {
			t.say("together they have only %d bytes, so the block must move", together)
		}
	case decision.MoveOnlyTop:
		t.say("together they would do, but dlmalloc 2.8.3 grows only into top: it must move")
	case decision.KeepMapping:
		t.say("its direct mapping is big enough, and not by much: nothing changes")
	case decision.Remap:
		t.say("it has a direct mapping, so the system is asked to resize that")
	case decision.MoveOutOfMapping:
		t.say("so small a block is not worth a direct mapping: it must move")
	}
}

func (t *dlmalloc) aligning(e decision.Aligning) {
	t.need, t.interim = e.Need, true
	t.say("%s", t.sizing(e.Bytes, e.Need))
	t.say("ask for %d + %d more, to be sure of room at a multiple of %[1]d", e.Alignment, t.layout.MinSize)
}

func (t *dlmalloc) aligned(e decision.Aligned) {
	t.interim = false
	t.concerns(e.Span)
	p := t.layout.Payload(e.Chunk)
	switch {
	case e.Lead == 0:
		t.say("its pointer, %v, happens to be aligned already", p)
	case t.mapped:
		t.say("the first aligned pointer is %d bytes on, at %v; in a mapping that lead is just skipped", e.Lead, p+heap.Addr(e.Lead))
	default:
		t.say("the first aligned pointer that leaves room for a chunk before it is %v", p+heap.Addr(e.Lead))
	}
}

func (t *dlmalloc) startCarving(e decision.Carving) {
	t.need, t.interim, t.carving = e.Total, true, e.Count
	extras := either(t.guard != 0, "head and guard", "head")
	t.say("%s, each with its %s and rounded up, will take %d bytes, found in one search", words.Count(e.Count, "element"), extras, e.Total)
}

// carved sums up the rest of an independent call, however many elements it has.
func (t *dlmalloc) carved(whole chunk.Span) {
	t.read = len(t.step.Events)
	t.say("cut %s into %s, side by side; the last keeps any excess", t.span(whole), words.Count(t.carving, "live chunk"))
}
