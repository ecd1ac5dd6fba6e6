package bins

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// BestFit returns the smallest chunk in the tree bins that has at least need
// bytes, or the zero Span. It looks in three places, each on a single path:
//
//  1. down need's own bin, by the bits of need;
//  2. in the last right subtree which that path passed by, whose chunks are
//     the next larger than need;
//  3. failing both, in the next bin that holds a chunk.
//
// (dlmalloc: the searches of tmalloc_large and tmalloc_small)
func (b Core[M]) BestFit(need uint64) (best chunk.Span, err error) {
	bin := For(need)
	if bin.IsTree() && b.occupied.Has(bin) {
		var fork chunk.Chunk
		if best, fork, err = b.descend(bin, need); err != nil {
			return best, err
		}
		if fork != 0 {
			event.Emit(b.events(), Searching{Bin: bin, Stage: PassedSubtree})
			if best, err = b.smallest(slot{fork, chunk.Right}, need, best); err != nil {
				return best, err
			}
		}
	}
	if best.Size == 0 {
		next, ok := b.occupied.Next(max(bin+1, FirstTree))
		if !ok {
			return best, nil
		}
		event.Emit(b.events(), Searching{Bin: next, Stage: NextBin})
		if best, err = b.smallest(rootOf(next), need, best); err != nil {
			return best, err
		}
		if best.Size == 0 {
			return best, b.noFit(next)
		}
	}
	return best, nil
}

// descend follows the bits of need. It returns the best fit on the way and,
// unless that is exact, the deepest node at which it passed by a right child, or 0.
func (b Core[M]) descend(bin Bin, need uint64) (best chunk.Span, fork chunk.Chunk, err error) {
	m := b.mem()
	event.Emit(b.events(), Searching{Bin: bin, Stage: OwnBin})
	at := rootOf(bin)
	for bit := bin.FirstBit(&m.Layout); ; bit-- {
		node, ok := at.node(m)
		if !ok || bit < 0 {
			return best, fork, b.badChild(at)
		}
		if node == 0 {
			return best, fork, nil
		}
		here := chunk.Span{Chunk: node, Size: m.Head(node).Size()}
		b.Examined++
		if improves(here, best, need) {
			best = here
		}
		event.Emit(b.events(), Examined{Span: here, Need: need, Best: best == here})
		if here.Size == need {
			return best, 0, nil
		}
		at = slot{node, sideFor(need, bit)}
		// Going left passes by the right child, if there is one. The product is an "and"
		// that needs no branch.
		if goesLeft := chunk.Chunk(chunk.Right - at.side); goesLeft*m.Link(node, chunk.Right) != 0 {
			fork = node
		}
		if b.events().Observed() {
			event.Emit(b.events(), Stepped{From: here, Key: need, Bit: bit, Side: at.side})
		}
	}
}

// smallest improves on best from the subtree at a slot. A subtree's smallest
// chunk is always on the path that keeps left, though not always at its end.
func (b Core[M]) smallest(at slot, need uint64, best chunk.Span) (chunk.Span, error) {
	m := b.mem()
	for range maxDepth {
		node, ok := at.node(m)
		if !ok {
			break
		}
		if node == 0 {
			return best, nil
		}
		here := chunk.Span{Chunk: node, Size: m.Head(node).Size()}
		b.Examined++
		if improves(here, best, need) {
			best = here
		}
		event.Emit(b.events(), Examined{Span: here, Need: need, Best: best == here})
		at = slot{node, rightIf(m.Link(node, chunk.Left) == 0)}
	}
	return best, b.badChild(at)
}

// improves reports whether candidate fits need, and more tightly than best.
// A size below need wraps to a huge excess, and no chunk's is less than that
// of the zero Span, so one comparison covers every case.
func improves(candidate, best chunk.Span, need uint64) bool {
	return candidate.Size-need < best.Size-need
}
