package view

import (
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// shownChunk is a chunk as the page draws it.
type shownChunk struct {
	size   uint64
	state  string // a [heap.State], or one of those below
	bin    int    // -1 for none
	name   string
	block  *block      // that it holds or, in quarantine, held
	parts  []shownPart // one after another, from its start
	window uint64      // see [tables.window]
	untold bool        // the page has yet to be told of it as it now is
}

// The states that the heap has no word for.
const (
	inSmallBin  = "small"
	inTreeBin   = "tree"
	quarantined = "quarantined"
	loose       = "loose"   // in the middle of a call: neither live nor in any place for free chunks
	unknown     = "unknown" // a recording that starts on a damaged heap cannot walk past this
)

func (c *shownChunk) length() uint64 { return c.size }

// isLive reports whether the allocator takes the chunk to be the program's.
func (c *shownChunk) isLive() bool {
	return c.state == heap.Live.String() || c.state == heap.Mapped.String() || c.state == quarantined
}

func (c *shownChunk) appendTo(t text) text {
	t = t.raw(`{"size":`).number(c.size).raw(`,"state":"`).raw(c.state).raw(`","window":`).number(c.window)
	if c.bin >= 0 {
		t = t.raw(`,"bin":`).number(uint64(c.bin))
	}
	if c.name != "" {
		t = t.raw(`,"name":`).quoted(c.name)
	}
	if b := c.block; b != nil {
		t = t.optional(`,"id":`, b.serial).optional(`,"born":`, b.born).optional(`,"source":`, b.site.Source).optional(`,"line":`, b.site.Line)
		t = t.raw(`,"site":`).quoted(b.site.text)
	}
	t = t.raw(`,"parts":[`)
	for i, part := range c.parts {
		if i > 0 {
			t = t.raw(",")
		}
		t = t.raw(`["`).raw(part.role).raw(`",`).number(part.size).raw("]")
	}
	return t.raw("]}")
}

// put places a chunk. The page is told at the end of the decision, if it lasts that long.
func (t *tables) put(s chunk.Span, c *shownChunk) {
	c.size, c.window, c.untold = s.Size, t.window(), true
	t.chunks.put(uint64(s.Chunk), c)
	t.touched, t.unsettled = append(t.touched, uint64(s.Chunk)), append(t.unsettled, uint64(s.Chunk))
}

// settle ends a decision. It logs the chunks that have changed, with their words.
func (t *tables) settle() {
	slices.Sort(t.unsettled)
	for _, start := range slices.Compact(t.unsettled) {
		if c, ok := t.chunks.Get(start); ok {
			if c.untold {
				t.chunks.logged(start, c)
			}
			c.untold = false
			t.readChunk(start, c)
		}
	}
	t.unsettled = t.unsettled[:0]
}

func (t *tables) putBare(s chunk.Span, state string) {
	t.put(s, &shownChunk{state: state, bin: -1, parts: t.partsOf(s, bare, false)})
}

func (t *tables) mark(s chunk.Span, state heap.State) {
	switch {
	case state == heap.Live, state == heap.Mapped:
		t.put(s, t.liveChunk(s, state))
	case state == heap.Binned && len(t.description.Lists) > 0: // not yet: it has its tags, and is on its way to a list
		t.put(s, &shownChunk{state: loose, bin: -1, parts: t.partsOf(s, state, false)})
	default:
		t.put(s, &shownChunk{state: state.String(), bin: -1, parts: t.partsOf(s, state, true)})
	}
}

// enlist places a chunk that has entered a list.
func (t *tables) enlist(s chunk.Span, list int) {
	state := heap.Binned.String()
	if l := t.description.Lists[list]; l.Ring {
		state = inSmallBin
	} else if l.FirstBit != 0 {
		state = inTreeBin
	}
	t.put(s, &shownChunk{state: state, bin: list, parts: t.partsOf(s, heap.Binned, true)})
	t.count(list, t.listed[list]+1)
}

// liveChunk describes a chunk by what the tracker knows once the call is over.
func (t *tables) liveChunk(s chunk.Span, state heap.State) *shownChunk {
	c := &shownChunk{state: state.String(), bin: -1, parts: t.partsOf(s, state, true), block: t.blocks[t.layout.Payload(s.Chunk)]}
	c.name = t.nameOf(c.block)
	return c
}
