package heap

import (
	"cmp"
	"slices"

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

// textbook is the free list of a textbook policy. Its chunks are in the bins
// as well, so that merging and checking need no second version.
type textbook struct {
	fit   Fit
	free  []span      // in address order
	rover chunk.Chunk // where the last scan stopped
}

func (h *Heap) fromFreeList(need uint64) (span, error) {
	found, examined := h.textbook.scan(need)
	chunk.Emit(&h.mem, Scanned{Fit: h.textbook.fit, Examined: examined, Listed: len(h.textbook.free), Found: found})
	if found.Size == 0 {
		return span{}, nil
	}
	return h.takeAndBinRest(FromFreeList, found, need)
}

func (t *textbook) scan(need uint64) (found span, examined int) {
	start := 0
	if t.fit == FitNext {
		start = t.firstEndingAfter(t.rover)
	}
	takeFirst, takeLargest := t.fit == FitFirst || t.fit == FitNext, t.fit == FitWorst
	for _, part := range [...][]span{t.free[start:], t.free[:start]} {
		for _, s := range part {
			examined++
			switch {
			case s.Size < need:
			case takeFirst, s.Size == need && !takeLargest:
				t.rover = s.Chunk
				return s, examined
			case found.Size == 0, takeLargest && s.Size > found.Size, !takeLargest && s.Size < found.Size:
				found = s
			}
		}
	}
	return found, examined
}

// firstEndingAfter returns the index of the chunk that contains c, or else of
// the first above it.
func (t *textbook) firstEndingAfter(c chunk.Chunk) int {
	i, _ := slices.BinarySearchFunc(t.free, c+1, func(s span, end chunk.Chunk) int { return cmp.Compare(s.Next(), end) })
	return i
}

func (t *textbook) add(s span) {
	t.free = slices.Insert(t.free, t.firstEndingAfter(s.Chunk), s)
}

func (t *textbook) remove(s span) {
	if i := t.firstEndingAfter(s.Chunk); i < len(t.free) && t.free[i].Chunk == s.Chunk {
		t.free = slices.Delete(t.free, i, i+1)
	}
}
