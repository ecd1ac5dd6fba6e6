package heap

import "math/bits"

// Param is a setting that [Heap.Mallopt] changes. The values are dlmalloc's.
type Param int

// The settings of mallopt.
const (
	// TrimThreshold is the size of top above which free trims it.
	TrimThreshold Param = -1
	// Granularity is the unit in which the heap grows and shrinks.
	Granularity Param = -2
	// MmapThreshold is the chunk size from which a request that the heap
	// cannot serve gets a direct mapping.
	MmapThreshold Param = -3
)

const (
	defaultTrimThreshold = 2 << 20
	defaultMmapThreshold = 256 << 10
)

// Mallopt changes a setting, and reports whether it took the value. A value
// of -1 means the largest. The granularity must be a power of two, and at
// least a page. A new trim threshold counts from when top next grows or is trimmed.
func (h *Heap) Mallopt(param Param, value int64) bool {
	word := min(uint64(value), h.mem.MaxWord)
	switch {
	case param == TrimThreshold:
		h.trimThreshold = word
	case param == MmapThreshold:
		h.mmapThreshold = word
	case param == Granularity && word >= PageSize && bits.OnesCount64(word) == 1:
		h.granularity = word
	default:
		return false
	}
	return true
}
