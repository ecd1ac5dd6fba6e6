package view

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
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
}

// The states that the heap has no word for.
const (
	inSmallBin  = "small"
	inTreeBin   = "tree"
	quarantined = "quarantined"
	loose       = "loose"   // in the middle of a call: neither live nor in any place for free chunks
	unknown     = "unknown" // a recording that starts on a damaged heap cannot walk past this
)

// shownPart is one of the format's roles, and how many bytes have it.
type shownPart struct {
	role   string
	size   uint64
	isHead bool // or a copy of one
}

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

// put places a chunk, and reads the words that it shows.
func (t *tables) put(s chunk.Span, c *shownChunk) {
	c.size, c.window = s.Size, t.window()
	t.chunks.put(uint64(s.Chunk), c)
	t.touched = append(t.touched, uint64(s.Chunk))
	t.readChunk(uint64(s.Chunk), c)
}

// putBare places a chunk of which only the head means anything.
func (t *tables) putBare(s chunk.Span, state string) {
	t.put(s, &shownChunk{state: state, bin: -1, parts: t.partsOf(s, heap.Binned, func(p chunk.Part) bool {
		return p.Holds == chunk.SizeAndFlags && p.Start == t.headOf(s.Chunk)
	})})
}

func (t *tables) mark(s chunk.Span, state heap.State) {
	switch {
	case state == heap.Live, state == heap.Mapped:
		t.put(s, t.liveChunk(s, state))
	case state == heap.Binned && len(t.description.Lists) > 0: // not yet: it has its tags, and is on its way to a list
		t.put(s, &shownChunk{state: loose, bin: -1, parts: t.partsOf(s, state, func(p chunk.Part) bool {
			return p.Holds != chunk.Link && p.Name != chunk.Index.String()
		})})
	default:
		t.put(s, &shownChunk{state: state.String(), bin: -1, parts: t.partsOf(s, state, nil)})
	}
}

// enlist places a chunk that has entered a list.
func (t *tables) enlist(s chunk.Span, list int) {
	state := heap.Binned.String()
	if t.machine.Dlmalloc != nil {
		if state = inSmallBin; bins.Bin(list).IsTree() {
			state = inTreeBin
		}
	}
	t.put(s, &shownChunk{state: state, bin: list, parts: t.partsOf(s, heap.Binned, nil)})
	t.count(list, t.listed[list]+1)
}

// liveChunk describes a chunk by what the tracker knows once the call is over.
func (t *tables) liveChunk(s chunk.Span, state heap.State) *shownChunk {
	c := &shownChunk{state: state.String(), bin: -1, parts: t.partsOf(s, state, nil), block: t.blocks[t.layout.Payload(s.Chunk)]}
	c.name = t.nameOf(c.block)
	return c
}

func (t *tables) headOf(c chunk.Chunk) heap.Addr { return parts.HeadOf(t.layout, c) }

// partsOf divides a chunk from its first byte on. Unless holds is nil, the parts
// that it denies have yet to be written, and count as free space.
func (t *tables) partsOf(s chunk.Span, state heap.State, holds func(chunk.Part) bool) []shownPart {
	all, next := parts.Of(t.machine, s, state), heap.Addr(s.Next())
	shown := make([]shownPart, 0, len(all)+1)
	if len(all) > 0 && all[0].Start > heap.Addr(s.Chunk) {
		shown = append(shown, shownPart{role: chunk.PrevFoot.String(), size: uint64(all[0].Start) - uint64(s.Chunk)})
	}
	for _, p := range all {
		if holds != nil && !holds(p) {
			p.Name, p.Holds = freeSpace, chunk.Nothing
		}
		if p.Start >= t.headOf(s.Next()) {
			break
		}
		if p.Holds == chunk.Nothing && state != heap.Live { // nothing that is borrowed from the next
			p.End = min(p.End, next)
		}
		switch last := len(shown) - 1; {
		case p.End <= p.Start:
		case last >= 0 && shown[last].role == p.Name:
			shown[last].size += uint64(p.End - p.Start)
		case p.Name == chunk.PrevFoot.String():
			shown = append(shown, shownPart{role: mappingOffset, size: uint64(p.End - p.Start)})
		default:
			shown = append(shown, shownPart{p.Name, uint64(p.End - p.Start), p.Holds == chunk.SizeAndFlags})
		}
	}
	return shown
}
