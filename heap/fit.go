package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// Fit is the policy that picks a free chunk for a request.
type Fit string

// The policies. The four from the textbooks scan one list of the free chunks
// in address order, keep no dv, and turn to top only when the list has no fit.
// Splitting, merging and the system are the same for all.
const (
	FitDlmalloc Fit = "dlmalloc" // bins, dv and top
	FitFirst    Fit = "first"    // the lowest chunk that is big enough
	FitNext     Fit = "next"     // the same, from where the last scan stopped
	FitBest     Fit = "best"     // the smallest that is big enough
	FitWorst    Fit = "worst"    // the largest
)

// scanFreeList returns the chunk that a textbook policy picks, or the zero
// span. Its chunks are in the bins as well, so that merging and checking need
// no second version.
func (h *Heap) scanFreeList(need uint64) span {
	found, examined := h.scan(*h.bins.List, need)
	chunk.Emit(&h.mem, Scanned{Fit: h.options.Fit, Examined: examined, Listed: len(*h.bins.List), Found: found})
	return found
}

func (h *Heap) scan(list bins.List, need uint64) (found span, examined int) {
	fit, start := h.options.Fit, 0
	if fit == FitNext {
		start = list.From(h.rover)
	}
	takeFirst, takeLargest := fit == FitFirst || fit == FitNext, fit == FitWorst
	for _, part := range [...]bins.List{list[start:], list[:start]} {
		for _, s := range part {
			examined++
			switch {
			case s.Size < need:
			case takeFirst, s.Size == need && !takeLargest:
				h.rover = s.Chunk
				return s, examined
			case found.Size == 0, takeLargest && s.Size > found.Size, !takeLargest && s.Size < found.Size:
				found = s
			}
		}
	}
	return found, examined
}
