package heap

import (
	"math/bits"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// Malloc returns a pointer to at least size bytes. It takes the first of:
//
//  1. for a small request, a chunk of just its size, or 8 bytes more;
//  2. the best fit in the bins, unless dv is the better choice;
//  3. dv;
//  4. top;
//  5. new memory from the system.
//
// Reusing freed chunks comes first and top last, because top is the only chunk
// that can grow, or shrink back to the system. (dlmalloc: dlmalloc)
func (h *Heap) Malloc(size uint64) (Addr, error) { return h.mallocInMode(size) }

// malloc follows those rules.
func (h core[M]) malloc(size uint64) (Addr, error) {
	m := h.mem()
	if size >= m.MaxRequest {
		return 0, h.fail(ErrOverflow)
	}
	need := m.SizeFor(size)
	event.Emit(m.events, event.Requested{Bytes: size, Need: need})

	if need < bins.MinTreeSize {
		// 1. Eight spare bytes are too few for a chunk, so neither bin needs a split.
		own := bins.For(need)
		if near := h.bins().Occupied().Small() >> own.Index(); near&0b11 != 0 {
			free := bins.Front(m.Words, own+bins.Bin(^near&1)) // the next bin, if its own is empty
			h.choose(m, decision.FromExactBin, free)
			// This is Remove for a small bin, written out to spare a call.
			if !h.bins().CanUnlink(free) {
				return 0, h.bins().UnlinkFault(free)
			}
			h.bins().Unlink(free)
			m.Set(free.Next(), chunk.Head, uint64(m.Head(free.Next())|chunk.PINUSE))
			m.makeLive(free, inUse)
			return m.Payload(free.Chunk), nil
		}
		if m.events.Observed() {
			h.reportMiss(need)
		}
		// 2. A larger bin, if there is one, serves only what dv cannot. So while dv
		// lasts, a run of small requests gets neighbouring addresses.
		if h.bins().Occupied()>>own.Index() != 0 && need > h.dv.Size {
			return h.fromLargerBin(need)
		}
	} else {
		// 2. For a large request dv wins only if it fits as tightly.
		best, err := h.bestLargeFit(need)
		if err != nil {
			return 0, err
		}
		if best.Size != 0 {
			return h.fromBin(decision.FromTree, best, need)
		}
	}

	// 3. dv is in no bin, so there is nothing to unlink.
	if need <= h.dv.Size {
		return h.fromDV(need), nil
	}
	// 4. Strictly less, since top must always exist.
	if need < h.top.Size {
		h.choose(m, decision.FromTop, h.top)
		return h.cutTop(m, h.top, need, inUse), nil
	}
	// 5. Nothing in the heap is large enough.
	return h.fromSystem(need)
}

// fromDV cuts need bytes from dv. The rest stays dv.
func (h core[M]) fromDV(need uint64) Addr {
	m, dv := h.mem(), h.dv
	h.choose(m, decision.FromDV, dv)
	h.setDV(h.cut(dv, need, inUse))
	return m.Payload(dv.Chunk)
}

// reportMiss emits the reasons why a small request goes on from rule 1.
func (h *Heap) reportMiss(need uint64) {
	event.Emit(&h.events, decision.Missed{Source: decision.FromExactBin, Bin: bins.For(need)})
	if need <= h.dv.Size {
		event.Emit(&h.events, decision.PreferredDV{DV: h.dv})
	} else if _, larger := h.bins.Occupied().Next(bins.For(need)); !larger {
		event.Emit(&h.events, decision.Missed{Source: decision.FromLargerBin})
	}
}

// fromLargerBin serves a small request from the smallest chunk in the next bin that
// has one. (dlmalloc, for a tree bin: tmalloc_small)
func (h core[M]) fromLargerBin(need uint64) (Addr, error) {
	if bin, _ := h.bins().Occupied().Next(bins.For(need)); !bin.IsTree() {
		return h.fromBin(decision.FromLargerBin, bins.Front(h.mem().Words, bin), need)
	}
	smallest, err := h.bins().BestFit(need)
	if err != nil {
		return 0, err
	}
	return h.fromBin(decision.FromTree, smallest, need)
}

// bestLargeFit returns the tree bins' best fit, or the zero span if there is none
// or dv fits as tightly. Large requests are rare and waste much when placed
// badly, so they are worth an exact search. (dlmalloc: tmalloc_large)
func (h core[M]) bestLargeFit(need uint64) (span, error) {
	m := h.mem()
	best, err := h.bins().BestFit(need)
	switch {
	case err != nil:
	case best.Size == 0:
		event.Emit(m.events, decision.Missed{Source: decision.FromTree, Bin: bins.For(need)})
	case need <= h.dv.Size && h.dv.Size <= best.Size:
		event.Emit(m.events, decision.PreferredDV{DV: h.dv, Rival: best})
		return span{}, nil
	}
	return best, err
}

// fromBin cuts need bytes from a chunk that is in a bin. After a small request
// the rest becomes dv, for the next small ones; otherwise it goes back to a bin.
func (h core[M]) fromBin(source decision.Source, free span, need uint64) (Addr, error) {
	m := h.mem()
	h.choose(m, source, free)
	err := h.bins().Remove(free)
	if err != nil {
		return 0, err
	}
	switch rest := h.cut(free, need, inUse); {
	case rest.Size == 0:
	case need < bins.MinTreeSize:
		err = h.replaceDV(rest)
	default:
		err = h.bins().Insert(rest)
	}
	if err != nil {
		return 0, err
	}
	return m.Payload(free.Chunk), nil
}

// choose counts and reports where a request is served from.
func (h *Heap) choose(m memory, source decision.Source, free span) {
	h.served[source]++
	if m.events.Observed() {
		event.Emit(m.events, decision.Chose{Span: free, Source: source, DV: h.dv})
	}
}

// allocate is Malloc for the calls that go on to cut the chunk up.
func (h *Heap) allocate(size uint64) (span, error) {
	p, err := h.Malloc(size)
	if err != nil {
		return span{}, err
	}
	s, _, err := h.liveChunk(p)
	if err == nil && s.Size < h.mem.SizeFor(size) {
		err = h.mem.Fault(s.Chunk, chunk.Head, "the size that malloc has just given it")
	}
	return s, err
}

// Calloc returns a pointer to count × size zeroed bytes.
func (h *Heap) Calloc(count, size uint64) (Addr, error) {
	overflow, total := bits.Mul64(count, size)
	if overflow != 0 {
		return 0, h.fail(ErrOverflow)
	}
	p, err := h.Malloc(total)
	if err != nil {
		return 0, err
	}
	if !h.hasMapping(h.mem.ChunkOf(p)) { // fresh pages are zero already
		h.zero(p, total)
	}
	return p, nil
}

func (h *Heap) zero(p Addr, size uint64) {
	h.sys.Zero(p, size)
	event.Emit(&h.events, event.Zeroed{Addr: p, Size: size})
}
