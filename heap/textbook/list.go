package textbook

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// An explicit list links the free blocks through their payloads, which nobody is
// using, so it costs no memory but a larger smallest block. It is doubly linked
// so that a neighbour that is coalesced can leave it without a search:
//
//	head -> block <-> block <-> block -> 0
//
// A link is the address of a block's header. The heads stand in the arena's
// reserved start, each as the next link of a pretend block.

func (h *Heap) link(c chunk.Chunk, f chunk.Field) chunk.Chunk {
	return chunk.Chunk(h.get(span{Chunk: c}, f))
}

func (h *Heap) setLink(c chunk.Chunk, f chunk.Field, to chunk.Chunk) {
	h.set(span{Chunk: c}, f, uint64(to))
}

func (h *Heap) head(list int) chunk.Chunk { return h.description.Lists[list].Head }

func (h *Heap) front(list int) chunk.Chunk { return h.link(h.head(list), chunk.NextFree) }

// after returns the block that follows c in a list, or 0 at its end. For the
// front, c is 0. A link must point back, which is also why a walk cannot loop.
func (h *Heap) after(list int, c chunk.Chunk) (chunk.Chunk, *chunk.Fault) {
	holder := h.holder(list, c)
	next := h.link(holder, chunk.NextFree)
	if next != 0 && (!h.isBlock(next) || h.link(next, chunk.PreviousFree) != c) {
		return 0, h.brokenLink(holder, chunk.NextFree, chunk.PreviousFree, c)
	}
	return next, nil
}

// holder returns whose next link leads on from c: the head's, if c is 0.
func (h *Heap) holder(list int, c chunk.Chunk) chunk.Chunk {
	if c == 0 {
		return h.head(list)
	}
	return c
}

func (h *Heap) brokenLink(c chunk.Chunk, link, opposite chunk.Field, want chunk.Chunk) *chunk.Fault {
	if other := h.link(c, link); h.isBlock(other) {
		return h.fault(span{Chunk: c}, link, "a free block whose %v is %v, but that %v is %v", opposite, want, opposite, h.link(other, opposite)).
			Against(h.addrOf(span{Chunk: other}, opposite))
	}
	return h.fault(span{Chunk: c}, link, "a free block whose %v is %v", opposite, want)
}

// eachListed visits the blocks of a list, from start or else from its front, for
// as long as visit returns true.
func (h *Heap) eachListed(list int, start chunk.Chunk, visit func(block) bool) (fault *chunk.Fault) {
	c := start
	if c == 0 {
		c, fault = h.after(list, 0)
	}
	for c != 0 {
		b, ok := h.read(c)
		switch {
		case !ok:
			return h.badSize(b)
		case !b.isFree():
			return h.fault(b.span, chunk.BlockHeader, "bit 0 clear, since the block is in a free list")
		case !visit(b):
			return nil
		}
		if c, fault = h.after(list, c); c == start && c != 0 {
			return h.fault(b.span, chunk.NextFree, "a later block, or 0")
		}
	}
	return fault
}

// enlist enters a free block in its list, if the allocator has lists.
func (h *Heap) enlist(s span) *chunk.Fault {
	if h.options.List == Implicit {
		return nil
	}
	list := h.description.ListFor(s.Size)
	var before chunk.Chunk
	after, fault := h.after(list, 0)
	for h.options.Order == ByAddress && after != 0 && after < s.Chunk {
		h.passed++
		before = after
		after, fault = h.after(list, before)
	}
	if fault != nil {
		return fault
	}
	h.setLink(s.Chunk, chunk.NextFree, after)
	h.setLink(s.Chunk, chunk.PreviousFree, before)
	h.setLink(h.holder(list, before), chunk.NextFree, s.Chunk)
	if after != 0 {
		h.setLink(after, chunk.PreviousFree, s.Chunk)
	}
	h.rover.enlisted(s.Chunk, list, h.options.Order)
	event.Emit(&h.events, event.Listed{Span: s, List: list})
	event.Emit(&h.events, Linked{Before: before, After: after})
	return nil
}

// neighbours returns the blocks on either side of c in its list, if they agree that
// it is between them.
func (h *Heap) neighbours(list int, c chunk.Chunk) (before, after chunk.Chunk, fault *chunk.Fault) {
	if after, fault = h.after(list, c); fault != nil {
		return 0, 0, fault
	}
	before = h.link(c, chunk.PreviousFree)
	if before != 0 && !h.isBlock(before) || h.link(h.holder(list, before), chunk.NextFree) != c {
		return 0, 0, h.brokenLink(c, chunk.PreviousFree, chunk.NextFree, c)
	}
	return before, after, nil
}

// unlist takes a free block out of its list.
func (h *Heap) unlist(s span) *chunk.Fault {
	if h.options.List == Implicit {
		return nil
	}
	list := h.description.ListFor(s.Size)
	before, after, fault := h.neighbours(list, s.Chunk)
	if fault != nil {
		return fault
	}
	h.setLink(h.holder(list, before), chunk.NextFree, after)
	if after != 0 {
		h.setLink(after, chunk.PreviousFree, before)
	}
	h.rover.unlisted(s.Chunk, after)
	event.Emit(&h.events, event.Unlisted{Span: s, List: list, Emptied: before == 0 && after == 0})
	return nil
}
