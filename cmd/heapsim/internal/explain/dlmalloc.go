package explain

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// dlmalloc is a story in dlmalloc's terms.
type dlmalloc struct {
	*story
	cutFrom    string // "dv" or "top", if the chosen chunk is one of them
	served     bool   // the request has its chunk
	carving    uint64 // how many elements an independent call makes
	tookDV     bool   // dv has been merged into the chunk being freed
	nextIsLive bool   // the chunk after that one is
	trimming   bool   // top has been looked at, to trim it
}

// sizes returns the sizes that a bin holds.
func (t *dlmalloc) sizes(bin bins.Bin) string {
	return parts.Sizes(t.machine.Heap.Describe(), int(bin))
}

// tell makes the sentences that begin with an event. Those events that only
// ever follow another are accepted by the method for that one.
func (t *dlmalloc) tell(ev event.Event) {
	switch e := ev.(type) {
	case event.Requested:
		t.requested(e)
	case decision.Missed:
		t.missed(e)
	case decision.PreferredDV:
		t.preferredDV(e)
	case decision.Chose:
		t.chose(e)

	case bins.Searching:
		t.searching(e)
	case bins.Examined:
		t.examined(e)
	case bins.Stepped:
		t.walkedDown(e)
	case event.Listed:
		t.inserted(e, false)
	case event.Unlisted:
		t.removed(e)

	case event.Split:
		t.split(e)
	case event.Merged:
		t.merged(e)
	case event.Marked:
		t.marked(e)
	case decision.RetiredDV:
		t.acceptMark(heap.Binned)
		t.say("there is only one dv, so the old one, %s, goes to a bin", t.span(e.Span))

	case event.Freeing:
		t.freeing(e)
	case decision.GivingBack:
		t.say("give %s back, as free would", t.span(e.Span))
	case decision.FoundPrevious:
		t.foundPrevious(e)
	case decision.FoundNext:
		t.foundNext(e)

	case decision.Resizing:
		t.resizing(e)
	case decision.Aligning:
		t.aligning(e)
	case decision.Aligned:
		t.aligned(e)
	case decision.Carving:
		t.startCarving(e)
	default:
		t.tellOfSystem(ev)
	}
}
