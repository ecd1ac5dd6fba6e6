package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// book is a story in the textbook's terms.
type book struct {
	*story
	options  textbook.Options
	search   bookSearch
	aligning textbook.Aligning // zero unless this is a memalign
	carved   bool              // memalign has its oversized block, and frees what it cuts off
	grown    bool              // the block to coalesce is new from sbrk, and not one that was freed
	payload  uint64            // the bytes that the program asked for
}

// tell makes the sentences that begin with an event.
func (t *book) tell(ev event.Event) {
	switch e := ev.(type) {
	case event.Requested:
		t.search, t.carved, t.payload = bookSearch{}, false, e.Bytes-t.guard
		if t.step.Op == machine.Realloc { // the tracker may ask for more, as room to grow
			t.payload = t.step.Size
		}
		t.tellFact(e)
	case textbook.Searching:
		t.searching(e)
	case textbook.Visited:
		t.visited(e)
	case textbook.Searched:
		t.searched(e)
	case textbook.Growing:
		t.growing(e)
	case event.Grew:
		t.grew()
	case event.Split:
		t.split(e)
	case event.Marked:
		t.marked(e)

	case event.Freeing:
		t.freeing(e)
	case textbook.Coalescing:
		t.coalescing(e)
	case event.Listed:
		t.listed(e)
	case textbook.Aligning:
		t.need, t.interim, t.aligning = e.Need, true, e
		t.say("%s; ask for %d + %d more, to be sure of room at a multiple of %[2]d", t.sizing(e.Bytes, e.Need), e.Alignment, t.layout.MinSize)
	default:
		t.tellFact(ev)
	}
}

func (t *book) growing(e textbook.Growing) {
	if e.Free >= e.Need {
		t.say("%d bytes are free in all, but no one block has %d: external fragmentation", e.Free, e.Need)
	}
	switch {
	case e.Need > t.options.Grow && e.Need == e.By:
		t.say("nothing fits, so extend the heap by the %d bytes that the block needs", e.By)
	case e.Need > t.options.Grow:
		t.say("nothing fits, so extend the heap by the %d bytes that the block needs, rounded up to %d", e.Need, e.By)
	default:
		t.say("nothing fits, so extend the heap by %d bytes, the least that it grows by", e.By)
	}
}

func (t *book) grew() {
	t.grown = true
	free, _ := t.acceptMark(heap.Binned)
	epilogue, _ := t.acceptMark(chunk.Epilogue)
	t.say("the old epilogue becomes the header of a free block, %s, and a new epilogue goes at %v", t.span(free), epilogue.Chunk)
}

func (t *book) split(e event.Split) {
	low, high := e.Whole.Split(e.Low)
	t.acceptMark(heap.Live)
	if _, staysFree := t.acceptMark(heap.Binned); staysFree {
		t.say("split: %d bytes are allocated for %s, and the other %d stay free", low.Size, t.recipient(), high.Size)
		t.placed(low)
		return
	}
	t.acceptMark(heap.Live)
	if p := t.layout.Payload(low.Chunk); uint64(p)%t.aligning.Alignment != 0 {
		t.say("split off the first %d bytes, so that the payload starts at %v, a multiple of %d", low.Size, t.layout.Payload(high.Chunk), t.aligning.Alignment)
	} else {
		t.say("split off the last %d bytes, which are not needed", high.Size)
	}
}

// marked tells of new tags that no split or free has accounted for.
func (t *book) marked(e event.Marked) {
	if e.State != heap.Live {
		t.say("write the %s of the coalesced block, %s", either(t.options.Tags == textbook.HeaderOnly, "header", "header and footer"), t.span(e.Span))
		return
	}
	t.concerns(e.Span)
	next := either(t.options.Tags == textbook.FreeFooter, "; set bit 1 of the next header", "")
	if spare := e.Size - t.need; spare == 0 {
		t.say("an exact fit: all %d bytes are allocated for %s%s", e.Size, t.recipient(), next)
	} else {
		t.say("the remainder, %d bytes, is below the minimum block size, %d, so there is no split: all %d are allocated for %s%s",
			spare, t.layout.MinSize, e.Size, t.recipient(), next)
	}
	t.placed(e.Span)
}

// placed ends an allocation, with the remainder's way into its list.
func (t *book) placed(s chunk.Span) {
	if rest, ok := accept[event.Listed](t.story); ok {
		t.listed(rest)
	}
	if t.carved = t.interim; t.interim {
		return
	}
	t.concerns(s)
	t.say("internal fragmentation: %d in the block - %d of payload = %s", s.Size, t.payload, words.Count(s.Size-t.payload, "byte"))
}

func (t *book) listed(e event.Listed) {
	links, _ := accept[textbook.Linked](t.story)
	where := ""
	switch list := t.listName(e.List); {
	case links.Before == 0 && links.After == 0:
		where = "into " + list + ", which was empty"
	case t.options.Order == textbook.LIFO:
		where = fmt.Sprintf("at the front of %s (LIFO), before %v", list, links.After)
	case links.Before == 0:
		where = fmt.Sprintf("into %s in address order, before %v", list, links.After)
	case links.After == 0:
		where = fmt.Sprintf("into %s in address order, after %v", list, links.Before)
	default:
		where = fmt.Sprintf("into %s in address order, between %v and %v", list, links.Before, links.After)
	}
	t.say("insert %s %s", t.span(e.Span), where)
}
