package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// How a request finds its chunk.

func (t *dlmalloc) requested(e event.Requested) {
	t.served, t.cutFrom = false, ""
	t.say("%s: a %s request", t.request(e), either(bins.For(e.Need).IsTree(), "large", "small"))
}

func (t *dlmalloc) missed(e decision.Missed) {
	switch e.Source {
	case decision.FromExactBin:
		t.missedSmallBins(e.Bin)
	case decision.FromTree:
		t.say("no chunk in %v (sizes %s) or above is big enough", e.Bin, t.sizes(e.Bin))
	default:
		top, _ := accept[decision.Missed](t.story)
		t.missedTop(e.Span, top.Span)
	}
}

func (t *dlmalloc) missedSmallBins(own bins.Bin) {
	empty := fmt.Sprintf("small bins %d and %d are empty", own.Index(), own.Index()+1)
	if (own + 1).IsTree() {
		empty = fmt.Sprintf("%v is empty", own)
	}
	chosen, known := ahead[decision.Chose](t.story)
	switch _, allEmpty := accept[decision.Missed](t.story); {
	case allEmpty:
		t.say("%s, and so is every larger bin", empty)
	case comes[decision.PreferredDV](t.story) || !known:
		t.say("%s", empty)
	case chosen.Source == decision.FromTree:
		t.say("%s, as is any larger small bin, and %s", empty, t.lackOfDV(chosen.DV))
	default:
		t.say("%s, and %s", empty, t.lackOfDV(chosen.DV))
	}
}

func (t *dlmalloc) lackOfDV(dv chunk.Span) string {
	if dv.Size == 0 {
		return "there is no dv"
	}
	t.concerns(dv)
	return fmt.Sprintf("dv has only %d bytes", dv.Size)
}

func (t *dlmalloc) missedTop(dv, top chunk.Span) {
	before := t.lackOfDV(dv) + ", and "
	t.concerns(top)
	switch top.Size {
	case 0:
		t.say("%sthe heap has no top yet", before)
	case t.need:
		t.say("%stop has exactly %d bytes, but some of top must always remain", before, top.Size)
	default:
		t.say("%stop has only %d bytes", before, top.Size)
	}
}

func (t *dlmalloc) preferredDV(e decision.PreferredDV) {
	accept[decision.Chose](t.story)
	t.cutFrom = "dv"
	if e.Rival.Size == 0 {
		t.say("dv, %s, is big enough, so no larger bin is tried", t.span(e.DV))
	} else {
		t.say("dv, %s, fits at least as tightly as the tree's best, %s, so dv wins", t.span(e.DV), t.span(e.Rival))
	}
}

func (t *dlmalloc) chose(e decision.Chose) {
	bin, own := bins.For(e.Size), bins.For(t.need)
	switch e.Source {
	case decision.FromExactBin:
		t.concerns(e.Span)
		if bin == own {
			t.say("%v holds chunks of just this size; its front one is %v", bin, e.Chunk)
		} else {
			t.say("%v is empty, but %v, 8 bytes up, has %v in front", own, bin, e.Chunk)
		}
	case decision.FromLargerBin:
		t.say("%v is the next with a chunk; its front one is %s", bin, t.span(e.Span))
	case decision.FromTree:
		if e.DV.Size >= t.need {
			t.concerns(e.DV)
			t.say("the best fit is %s, which is tighter than dv (%d bytes)", t.span(e.Span), e.DV.Size)
		} else {
			t.say("the best fit is %s", t.span(e.Span))
		}
	case decision.FromDV:
		t.cutFrom = "dv"
		t.say("dv, %s, is big enough", t.span(e.Span))
	case decision.FromTop:
		t.cutFrom = "top"
		t.say("%s, but top, %s, is big enough", t.lackOfDV(e.DV), t.span(e.Span))
	case decision.FromMapping:
		t.acceptMark(heap.Mapped)
		t.mapped = true
		t.say("they hold one chunk, %s, which has no neighbours", t.span(e.Span))
	default: // new space, which the sentence before has told of
		if split, ok := accept[event.Split](t.story); ok {
			t.split(split)
		}
	}
}
