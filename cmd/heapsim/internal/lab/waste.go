package lab

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/heapsim/heapsim/chunk"
)

// HeapUse says what the final heap was used for when the most payload was live.
// The parts add up to the heap.
type HeapUse struct {
	Line      int    `json:"line"`
	Blocks    uint64 `json:"blocks"`
	Payload   uint64 `json:"payload"`
	Overhead  uint64 `json:"overhead"` // tags and padding
	Holes     uint64 `json:"holes"`    // the rest of what lies between blocks
	HoleCount uint64 `json:"hole_count"`
	End       uint64 `json:"unused_end"` // after the last block, with all that the heap grew later
}

// overheads estimates what each call's block takes beyond its payload. That is
// at most the distance to the closest neighbour that it ever had, and no block
// needs more room than a larger one took. A gap that is still wide is a hole,
// unless the allocator is seen to round sizes up that far.
func (s *survey) overheads() []uint64 {
	const unsplit = 32     // a remainder this small stays in its block
	var largestFirst []int // the calls
	var known []uint64
	for i, gap := range s.tightest {
		if largestFirst = append(largestFirst, i); gap != math.MaxUint64 {
			known = append(known, gap)
		}
	}
	// In a heap that is mostly holes, few blocks ever have a close neighbour.
	closest := quantile(known, 0.05)
	usual := quantile(slices.DeleteFunc(known, func(gap uint64) bool { return gap > closest+2*unsplit }), 0.5)
	slices.SortFunc(largestFirst, func(a, b int) int {
		return cmp.Or(cmp.Compare(s.calls[b].Size, s.calls[a].Size), cmp.Compare(s.tightest[a], s.tightest[b]))
	})
	overheads := slices.Clone(s.tightest)
	room := uint64(math.MaxUint32) // the least that a block of this size or more took
	for _, i := range largestFirst {
		size, gap := s.calls[i].Size, min(s.tightest[i], math.MaxUint32)
		room = min(room, size+gap)
		isRounded := gap < math.MaxUint32 && (usual > 2*unsplit || bits.OnesCount64(room) == 1 && room <= 2*size)
		switch {
		case room-size > usual+unsplit && !isRounded:
			overheads[i] = usual
		case gap >= room-size+unsplit:
			overheads[i] = room - size
		}
	}
	return overheads
}

// addKeptTails adds what realloc kept of each block that it shrank in place,
// unless such a tail is ever seen to be used for another block.
func (s *survey) addKeptTails(overheads []uint64) {
	for i, earlier := range s.resizes {
		if earlier >= 0 && s.tightest[i] < s.calls[earlier].Size-min(s.calls[i].Size, s.calls[earlier].Size) {
			return
		}
	}
	for i, earlier := range s.resizes {
		if earlier >= 0 {
			size := s.calls[i].Size
			overheads[i] = max(size+overheads[i], s.calls[earlier].Size+overheads[earlier]) - size
		}
	}
}

func quantile(values []uint64, share float64) uint64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

// explain divides up the heap, and picks the growths that were not needed.
func (s *survey) explain() (HeapUse, []Growth) {
	overheads := s.overheads()
	needless := s.needless(overheads)
	s.addKeptTails(overheads)
	return s.divide(overheads), needless
}

// needless picks the growths whose gap had room. A gap also holds the overhead
// of the block below, and a new block needs its own.
func (s *survey) needless(overheads []uint64) (needless []Growth) {
	var ofBlocks []uint64
	for i, c := range s.calls {
		if !c.frees() {
			ofBlocks = append(ofBlocks, overheads[i])
		}
	}
	most := quantile(ofBlocks, 0.99)
	for _, growth := range s.growths {
		if growth.Gap >= chunk.RoundUp(growth.Size, s.Align)+2*most {
			needless = append(needless, growth)
		}
	}
	return needless
}

func (s *survey) divide(overheads []uint64) HeapUse {
	b := HeapUse{Line: s.peakLine, End: s.HeapSize}
	below := span{start: s.Base}
	overhead := min(s.lowest-s.Base, s.HeapSize)
	for _, p := range s.peak {
		gap := between(below, p).size
		overhead = min(overhead, gap)
		b.Blocks, b.Payload, b.Overhead, b.Holes = b.Blocks+1, b.Payload+p.size, b.Overhead+overhead, b.Holes+gap-overhead
		b.HoleCount += min(1, gap-overhead)
		below, overhead = p, overheads[p.call]
	}
	b.End -= min(below.end()-s.Base, b.End)
	return b
}
