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
	s, err := h.allocate(size)
	if err != nil {
		return 0, err
	}
	return h.mem.Payload(s.Chunk), nil
}

func (h *Heap) allocate(size uint64) (span, error) {
	if size >= h.mem.MaxRequest() {
		return span{}, h.fail(ErrOverflow)
	}
	need := h.mem.SizeFor(size)
	chunk.Emit(&h.mem, Requested{Bytes: size, Need: need})

	var s span
	var err error
	switch {
	case h.textbook != nil:
		s, err = h.fromFreeList(need)
	case need < bins.MinTreeSize:
		s, err = h.smallFromBins(need)
	default:
		s, err = h.largeFromBins(need)
	}
	switch {
	case s.Size != 0 || err != nil:
		return s, err
	case need <= h.dv.Size:
		return h.fromDV(need), nil
	case need < h.top.Size: // strictly, since top must always exist
		h.choose(FromTop, h.top)
		return h.cutTop(h.top, need, live), nil
	}
	chunk.Emit(&h.mem, Missed{Source: FromDV, Span: h.dv})
	chunk.Emit(&h.mem, Missed{Source: FromTop, Span: h.top})
	return h.fromSystem(need)
}

// smallFromBins is steps 1 and 2 for a small request. It prefers dv to any
// chunk that it would have to split, so that a run of small requests gets
// neighbouring addresses.
func (h *Heap) smallFromBins(need uint64) (span, error) {
	own := bins.For(need)
	bin, found := h.bins.Occupied().Next(own)
	if found && bin <= own+1 && !bin.IsTree() {
		s, err := h.bins.Front(bin)
		if err != nil {
			return span{}, err
		}
		s, _, err = h.take(FromExactBin, s, s.Size)
		return s, err
	}
	chunk.Emit(&h.mem, Missed{Source: FromExactBin, Bin: own})
	if need <= h.dv.Size {
		chunk.Emit(&h.mem, PreferredDV{DV: h.dv})
		return span{}, nil
	}
	if !found {
		chunk.Emit(&h.mem, Missed{Source: FromLargerBin})
		return span{}, nil
	}

	var free span
	var err error
	source := FromLargerBin
	if bin.IsTree() {
		source = FromTree
		free, err = h.bins.BestFit(need)
	} else {
		free, err = h.bins.Front(bin)
	}
	if err != nil {
		return span{}, err
	}
	taken, rest, err := h.take(source, free, need)
	if rest.Size != 0 {
		err = h.replaceDV(rest)
	}
	return taken, err
}

// largeFromBins is step 2 for a large request, which takes the tighter of the
// tree's best fit and dv.
func (h *Heap) largeFromBins(need uint64) (span, error) {
	best, err := h.bins.BestFit(need)
	switch {
	case err != nil:
		return span{}, err
	case best.Size == 0:
		chunk.Emit(&h.mem, Missed{Source: FromTree, Bin: bins.For(need)})
		return span{}, nil
	case need <= h.dv.Size && h.dv.Size <= best.Size:
		chunk.Emit(&h.mem, PreferredDV{DV: h.dv, Rival: best})
		return span{}, nil
	}
	return h.takeAndBinRest(FromTree, best, need)
}

func (h *Heap) fromDV(need uint64) span {
	h.choose(FromDV, h.dv)
	taken, rest := h.cut(h.dv, need, live)
	h.setDV(rest)
	return taken
}

// take cuts need bytes from a chunk that is in a bin.
func (h *Heap) take(source Source, free span, need uint64) (taken, rest span, err error) {
	h.choose(source, free)
	if err := h.unbin(free); err != nil {
		return span{}, span{}, err
	}
	taken, rest = h.cut(free, need, live)
	return taken, rest, nil
}

func (h *Heap) takeAndBinRest(source Source, free span, need uint64) (span, error) {
	taken, rest, err := h.take(source, free, need)
	if rest.Size != 0 {
		err = h.bin(rest)
	}
	return taken, err
}

// replaceDV makes s the designated victim, and sends the old one to its bin.
func (h *Heap) replaceDV(s span) error {
	old := h.dv
	h.setDV(s)
	if old.Size == 0 {
		return nil
	}
	chunk.Emit(&h.mem, RetiredDV{Span: old})
	return h.bin(old)
}

func (h *Heap) choose(source Source, free span) {
	h.served[source]++
	chunk.Emit(&h.mem, Chose{Span: free, Source: source, DV: h.dv})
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
