package heap

import (
	"math/bits"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// Malloc returns a pointer to at least size bytes. It takes the first of:
//
//  1. for a small request, a chunk of just its size, or 8 bytes more;
//  2. the best fit in the bins, unless dv is the better choice;
//  3. dv;
//  4. top;
//  5. new memory from the system.
func (h *Heap) Malloc(size uint64) (Addr, error) {
	m := &h.mem
	if size >= m.MaxRequest {
		return 0, h.fail(ErrOverflow)
	}
	need := m.SizeFor(size)
	chunk.Emit(m, Requested{Bytes: size, Need: need})

	switch {
	case h.bins.List != nil:
		if found := h.scanFreeList(need); found.Size != 0 {
			return h.fromBin(FromFreeList, found, need)
		}

	case need < bins.MinTreeSize:
		own := bins.For(need)
		bin, found := h.bins.Occupied().Next(own)
		if found && bin <= own+1 && !bin.IsTree() {
			return h.fromBin(FromExactBin, h.bins.Front(bin), need)
		}
		chunk.Emit(m, Missed{Source: FromExactBin, Bin: own})
		switch {
		case need <= h.dv.Size: // so that a run of small requests gets neighbouring addresses
			chunk.Emit(m, PreferredDV{DV: h.dv})
		case !found:
			chunk.Emit(m, Missed{Source: FromLargerBin})
		case !bin.IsTree():
			return h.fromBin(FromLargerBin, h.bins.Front(bin), need)
		default:
			smallest, err := h.bins.BestFit(need)
			if err != nil {
				return 0, err
			}
			return h.fromBin(FromTree, smallest, need)
		}

	default:
		switch best, err := h.bins.BestFit(need); {
		case err != nil:
			return 0, err
		case best.Size == 0:
			chunk.Emit(m, Missed{Source: FromTree, Bin: bins.For(need)})
		case need <= h.dv.Size && h.dv.Size <= best.Size:
			chunk.Emit(m, PreferredDV{DV: h.dv, Rival: best})
		default:
			return h.fromBin(FromTree, best, need)
		}
	}

	if dv := h.dv; need <= dv.Size {
		h.choose(FromDV, dv)
		h.setDV(h.cut(dv, need, live))
		return m.Payload(dv.Chunk), nil
	}
	if need < h.top.Size { // strictly, since top must always exist
		h.choose(FromTop, h.top)
		return h.cutTop(h.top, need, live), nil
	}
	chunk.Emit(m, Missed{Source: FromDV, Span: h.dv})
	chunk.Emit(m, Missed{Source: FromTop, Span: h.top})
	return h.fromSystem(need)
}

// fromBin cuts need bytes from a chunk that is in a bin. After a small request
// the rest becomes dv; otherwise it goes back to a bin.
func (h *Heap) fromBin(source Source, free span, need uint64) (Addr, error) {
	h.choose(source, free)
	err := h.bins.Remove(free)
	if err != nil {
		return 0, err
	}
	switch rest := h.cut(free, need, live); {
	case rest.Size == 0:
	case need < bins.MinTreeSize && source != FromFreeList:
		err = h.replaceDV(rest)
	default:
		err = h.bin(rest)
	}
	if err != nil {
		return 0, err
	}
	return h.mem.Payload(free.Chunk), nil
}

func (h *Heap) choose(source Source, free span) {
	h.served[source]++
	if h.mem.Observed() {
		chunk.Emit(&h.mem, Chose{Span: free, Source: source, DV: h.dv})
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
	chunk.Emit(&h.mem, Zeroed{Addr: p, Size: size})
}
