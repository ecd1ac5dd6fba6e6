package heap

import (
	"math/bits"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
)

// IndependentComalloc allocates adjacent chunks, one for each size, with a
// single search. Each can be freed on its own. (dlmalloc: ialloc)
func (h *Heap) IndependentComalloc(sizes []uint64) ([]Addr, error) {
	var total uint64
	for _, size := range sizes {
		if size >= h.mem.MaxRequest || h.mem.SizeFor(size) > h.mem.MaxWord-total {
			return nil, h.fail(ErrOverflow)
		}
		total += h.mem.SizeFor(size)
	}
	whole, err := h.allocateToCarve(uint64(len(sizes)), total)
	if err != nil {
		return nil, err
	}
	return h.carve(whole, len(sizes), func(i int) uint64 { return sizes[i] }), nil
}

// IndependentCalloc is IndependentComalloc for count zeroed chunks of one size.
func (h *Heap) IndependentCalloc(count, size uint64) ([]Addr, error) {
	overflow, total := bits.Mul64(count, h.mem.SizeFor(size))
	if count != 0 && (size >= h.mem.MaxRequest || overflow != 0) {
		return nil, h.fail(ErrOverflow)
	}
	whole, err := h.allocateToCarve(count, total)
	if err != nil {
		return nil, err
	}
	if count != 0 {
		h.zero(h.mem.Payload(whole.Chunk), whole.Size-h.mem.Overhead)
	}
	return h.carve(whole, int(count), func(int) uint64 { return size }), nil
}

// allocateToCarve allocates one chunk of total bytes. It must not be a direct
// mapping, since those can only be freed whole.
func (h *Heap) allocateToCarve(count, total uint64) (span, error) {
	if count == 0 {
		return span{}, nil
	}
	event.Emit(&h.events, decision.Carving{Count: count, Total: total})
	threshold := h.mmapThreshold
	h.mmapThreshold = h.mem.MaxWord
	whole, err := h.allocate(total - h.mem.Overhead)
	h.mmapThreshold = threshold
	return whole, err
}

// carve cuts a live chunk into count of them. The last keeps any excess.
func (h *Heap) carve(rest span, count int, sizeOf func(i int) uint64) []Addr {
	m, pointers := h.general().mem(), make([]Addr, count)
	for i := range pointers {
		element := rest
		if i < count-1 {
			element, rest = m.split(rest, h.mem.SizeFor(sizeOf(i)))
		}
		m.makeLive(element, inUse)
		pointers[i] = h.mem.Payload(element.Chunk)
	}
	return pointers
}
