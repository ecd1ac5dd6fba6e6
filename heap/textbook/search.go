package textbook

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// search is one look through a list, or through the whole heap.
type search struct {
	need    uint64
	found   span
	visited int
	done    bool // nothing later can be better

	takeFirst, takeLargest bool
}

// findFit returns the free block that the policy picks, or the zero span. With
// segregated lists it starts at the need's own, and moves up until one has a
// fit. (The book: find_fit)
func (h *Heap) findFit(need uint64) (span, *chunk.Fault) {
	h.requests++
	list := h.description.ListFor(need)
	if h.options.List == Implicit {
		return h.searchIn(list, need)
	}
	for own := list; list < len(h.description.Lists); list++ {
		if list == own || h.front(list) != 0 {
			if found, fault := h.searchIn(list, need); found.Size != 0 || fault != nil {
				return found, fault
			}
		}
	}
	return span{}, nil
}

// searchIn searches one list. Next fit starts at the rover, and wraps round.
func (h *Heap) searchIn(list int, need uint64) (span, *chunk.Fault) {
	fit := h.options.Fit
	s := search{need: need, takeFirst: fit == FirstFit || fit == NextFit, takeLargest: fit == WorstFit}
	start := h.rover.start(list)
	event.Emit(&h.events, Searching{List: list, From: start})
	fault := h.scan(&s, list, start, 0)
	if fault == nil && !s.done && start != 0 {
		fault = h.scan(&s, list, 0, start)
	}
	h.examined += uint64(s.visited)
	if fault != nil {
		return span{}, fault
	}
	event.Emit(&h.events, Searched{Visited: s.visited, Found: s.found})
	if s.done && fit == NextFit {
		h.rover = rover{block: s.found.Chunk, listed: s.found.Chunk, list: list}
	}
	return s.found, nil
}

// scan visits the blocks from one up to another. A 0 means the list's front, or
// its end.
func (h *Heap) scan(s *search, list int, from, to chunk.Chunk) *chunk.Fault {
	if h.options.List != Implicit {
		return h.eachListed(list, from, func(b block) bool { return b.Chunk != to && h.visit(s, b) })
	}
	if to == 0 {
		to = h.epilogue
	}
	for c := max(from, h.first); c < to; {
		b, ok := h.read(c)
		if !ok {
			return h.badSize(b)
		}
		// Most blocks are of no use, and are passed without a call.
		if (!b.isFree() || b.Size < s.need) && s.visited >= VisitsTold {
			s.visited++
		} else if !h.visit(s, b) {
			break
		}
		c = b.Next()
	}
	return nil
}

// visit weighs one block, and reports whether to go on.
func (h *Heap) visit(s *search, b block) bool {
	better := b.isFree() && b.Size >= s.need &&
		(s.found.Size == 0 || s.takeLargest && b.Size > s.found.Size || !s.takeLargest && b.Size < s.found.Size)
	if better {
		s.found, s.done = b.span, s.takeFirst || !s.takeLargest && b.Size == s.need
	}
	if s.visited++; s.visited <= VisitsTold {
		event.Emit(&h.events, Visited{Span: b.span, Free: b.isFree(), Best: better})
	}
	return !s.done
}

// rover is where next fit's last search that found a block stopped. Under the
// other policies it stays zero, so that each search starts at the front.
//
// That block is then allocated. An implicit list still has it. From an explicit
// one it is gone, and the search goes on from the block that would follow it.
type rover struct {
	block  chunk.Chunk
	listed chunk.Chunk // where to start in the list; 0 for its front
	list   int
}

func (r *rover) start(list int) chunk.Chunk {
	switch {
	case list < 0:
		return r.block
	case list == r.list:
		return r.listed
	}
	return 0
}

// allocated follows an allocation. In LIFO order an address says nothing about a
// place in the list, so the block that followed becomes the rover.
func (r *rover) allocated(order Order) {
	if order == LIFO {
		r.block = r.listed
	}
}

// merged keeps the rover at the start of a block.
func (r *rover) merged(s span) {
	if s.Chunk < r.block && r.block < s.Next() {
		r.block = s.Chunk
	}
}

func (r *rover) unlisted(c, next chunk.Chunk) {
	if c == r.listed {
		r.listed = next
	}
}

func (r *rover) enlisted(c chunk.Chunk, list int, order Order) {
	comesSooner := order == ByAddress && list == r.list && r.block != 0 && r.block < c && (r.listed == 0 || c < r.listed)
	if c == r.block || comesSooner {
		r.listed, r.list = c, list
	}
}
