package explain

import (
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// Getting memory from the system, and giving it back.

func (t *dlmalloc) tellOfSystem(ev event.Event) {
	switch e := ev.(type) {
	case decision.OverMmapThreshold:
		t.say("%d reaches the mmap threshold, %d: try a direct mapping", t.need, e.Threshold)
	case decision.Growing:
		t.growing(e)
	case decision.BreakMoved:
		t.say("the heap ends at %v, so someone else has moved the break: top cannot grow, and the new space must hold it all", e.Expected)
	case event.Grew:
		t.grew(e)
	case decision.Closing:
		t.closingSegment(e)
	case decision.OverTrimMark:
		t.concerns(e.Top)
		t.say("top has passed the trim threshold, %d bytes, so free tries to trim it", e.Mark)
	case decision.Trimming:
		t.trim(e)
	case decision.Releasing:
		t.releasing(e)
	case decision.TrimDisabled:
		t.say("nothing was given back, so free will not try to trim until the heap grows or malloc_trim shrinks it")
	default:
		t.tellFact(ev)
	}
}

func (t *dlmalloc) growing(e decision.Growing) {
	how := ""
	if !e.Contiguous {
		how = "; sbrk has failed before, so " + either(t.machine.Settings.Heap.NoMmap, "ask it for a whole segment", "use mmap")
	}
	t.say("the heap must grow, in steps of %d, until top can hold %d bytes and a margin of %d%s", e.Unit, e.Need, e.Pad, how)
}

func (t *dlmalloc) grew(e event.Grew) {
	top, _ := t.acceptMark(heap.Top)
	switch e.How {
	case event.FirstSegment:
		t.say("that is the first segment; all but its reserve is top, %s", t.span(top))
	case event.Appended:
		t.say("that starts where the heap ended, so top grows to %d bytes", top.Size)
	case event.Prepended:
		t.say("that ends where a segment starts, so the segment now starts at %v", e.Base)
	case event.NewSegment:
		t.say("that joins no segment, so it is a new one; top is now %s", t.span(top))
	}
}

func (t *dlmalloc) closingSegment(e decision.Closing) {
	record, _ := t.acceptMark(heap.Record)
	fence, _ := t.acceptMark(heap.Fenceposts)
	t.say("close the old segment with a record at %v and fenceposts at %v, which look live, so no merge passes them", record.Chunk, fence.Chunk)
	if left, ok := t.acceptMark(heap.Binned); ok {
		t.concerns(e.OldTop)
		t.say("the rest of the old top, %s, is now an ordinary free chunk", t.span(left))
	}
}

func (t *dlmalloc) trim(e decision.Trimming) {
	t.trimming = true
	t.concerns(e.Top)
	switch {
	case e.Spare == 0:
		t.say("top has %d bytes and must keep over %d, so it cannot spare a whole step", e.Top.Size, e.Keep)
	case e.Pinned:
		t.say("top could spare %d bytes, but someone else has moved the break beyond it", e.Spare)
	default:
		t.say("top has %d bytes and must keep over %d; in whole steps it can spare %d", e.Top.Size, e.Keep, e.Spare)
	}
}

func (t *dlmalloc) releasing(e decision.Releasing) {
	if !t.trimming {
		t.trimming = true
		t.say("now and then, dlmalloc 2.8.6 has a free look for unused segments")
	}
	if !t.manyMore(is[decision.Releasing], "unused segments are unmapped in the same way") {
		t.say("the mapped segment at %v is nothing but one free chunk", e.Base)
	}
}
