package heap

import "github.com/heapsim/heapsim/heap/decision"

// Footprint returns the bytes that the heap now holds from the system.
func (h *Heap) Footprint() uint64 { return h.footprint }

// MaxFootprint returns the largest footprint so far.
func (h *Heap) MaxFootprint() uint64 { return h.peakFootprint }

// Served returns how many requests each source has served, counting those
// that realloc and memalign make.
func (h *Heap) Served() [decision.SourceCount]uint64 { return h.served }

// Searches returns how many requests have been served, and how many free chunks
// were looked at for them.
func (h *Heap) Searches() (requests, examined uint64) {
	for _, count := range h.served {
		requests += count
	}
	// A trie's search has counted what it found, and a mapping was no free chunk.
	return requests, requests + h.bins.Examined - h.served[decision.FromTree] - h.served[decision.FromMapping]
}

// Mallinfo is C's struct mallinfo. The bytes held back after top count as free.
type Mallinfo struct {
	Arena    uint64 // bytes in the chunks of all segments
	Ordblks  uint64 // number of free chunks, top included
	Hblkhd   uint64 // the rest of the footprint: mostly direct mappings
	Usmblks  uint64 // the largest footprint so far
	Uordblks uint64 // bytes that are not free
	Fordblks uint64 // bytes that are free
	Keepcost uint64 // size of top
}

// Mallinfo walks the heap and sums it up. All is zero before the first segment.
func (h *Heap) Mallinfo() (Mallinfo, error) {
	if h.top.Chunk == 0 {
		return Mallinfo{}, nil
	}
	info := Mallinfo{Arena: h.reserve, Fordblks: h.reserve, Usmblks: h.peakFootprint, Keepcost: h.top.Size}
	for _, segment := range h.segments {
		for c, fault := range h.ChunksIn(*segment) {
			if fault != nil {
				return Mallinfo{}, fault
			}
			if c.State != Fenceposts {
				info.Arena += c.Size
			}
			if c.State.IsFree() {
				info.Ordblks++
				info.Fordblks += c.Size
			}
		}
	}
	info.Hblkhd = h.footprint - info.Arena
	info.Uordblks = h.footprint - info.Fordblks
	return info, nil
}
