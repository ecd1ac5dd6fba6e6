package lab

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidwall/btree"

	"github.com/heapsim/heapsim/chunk"
)

// A Growth is a request that grew the heap, with the largest gap that lay free.
type Growth struct {
	Line    int    `json:"line"`
	Size    uint64 `json:"size"`
	Grew    uint64 `json:"grew"`
	Gap     uint64 `json:"gap"`
	GapAddr string `json:"gap_address"`

	call Call
}

// A span is a live payload, or a gap.
type span struct {
	start, size uint64
	call        int // that placed it
}

func (s span) end() uint64 { return s.start + s.size }

// A survey follows the gaps between the live payloads of a finished run.
type survey struct {
	*run
	payloads *btree.BTreeG[span] // by address
	gaps     *btree.BTreeG[span] // those that are free, by size
	live     map[int]span        // by block
	lowest   uint64              // of all payloads so far; below it are the allocator's own tables

	tightest []uint64 // by call: the least that ever lay between its payload and the next
	resizes  []int    // by call: the call whose block it resized in place, or -1
	growths  []Growth // those with a gap at least as large as the request
	peak     []span
	peakLine int
}

func surveyOf(r *run) *survey {
	s := &survey{
		run: r, live: map[int]span{}, lowest: math.MaxUint64, tightest: slices.Repeat([]uint64{math.MaxUint64}, len(r.calls)),
		resizes:  slices.Repeat([]int{-1}, len(r.calls)),
		payloads: btree.NewBTreeG(func(a, b span) bool { return a.start < b.start }),
		gaps:     btree.NewBTreeG(func(a, b span) bool { return a.size < b.size || a.size == b.size && a.start > b.start }),
	}
	peakBytes := ledgerOf(r.calls).PeakBytes
	var live ledger
	for i, c := range r.calls {
		s.noteGrowth(i)
		if old, ok := s.live[c.Block]; ok {
			s.remove(old)
			delete(s.live, c.Block)
			if !c.frees() && old.start == r.placed[i+1].Addr {
				s.resizes[i] = old.call
			}
		}
		// A block of no bytes may have any address, but mostly takes room like another.
		if made := (span{r.placed[i+1].Addr, c.Size, i}); !c.frees() && s.add(made) {
			s.live[c.Block] = made
		}
		if live.apply(c); live.ActiveBytes == peakBytes && s.peak == nil {
			s.peakLine = c.Line
			s.payloads.Scan(func(p span) bool { s.peak = append(s.peak, p); return true })
		}
	}
	return s
}

// neighbours returns the payloads on either side of one that is not in the
// tree. A start of 0 means that there is none.
func (s *survey) neighbours(p span) (below, above span) {
	s.payloads.Descend(p, func(n span) bool { below = n; return false })
	s.payloads.Ascend(p, func(n span) bool { above = n; return false })
	return below, above
}

func between(below, above span) span {
	return span{start: below.end(), size: above.start - below.end()}
}

// mayHoldGap reports whether the gap above a payload may be a part of its block.
// A realloc that stays in place often keeps what it does not need.
func (s *survey) mayHoldGap(p span) bool { return s.resizes[p.call] >= 0 }

func (s *survey) open(below, above span) {
	if below.start != 0 && above.start != 0 {
		gap := between(below, above)
		if !s.mayHoldGap(below) {
			s.gaps.Set(gap)
		}
		s.tightest[below.call] = min(s.tightest[below.call], gap.size)
	}
}

func (s *survey) close(below, above span) {
	if below.start != 0 && above.start != 0 {
		s.gaps.Delete(between(below, above))
	}
}

func (s *survey) add(p span) bool {
	below, above := s.neighbours(p)
	if p.size == 0 && (p.start-s.Base > s.placed[p.call+1].HeapSize || p.start < below.end() || p.start == below.start) {
		return false
	}
	for ; above.start != 0 && above.start < p.end(); below, above = s.neighbours(p) { // one of no bytes, which took no room after all
		s.remove(above)
		delete(s.live, s.calls[above.call].Block)
	}
	s.close(below, above)
	s.open(below, p)
	s.open(p, above)
	s.payloads.Set(p)
	s.lowest = min(s.lowest, p.start)
	return true
}

func (s *survey) remove(p span) {
	s.payloads.Delete(p)
	below, above := s.neighbours(p)
	s.close(below, p)
	s.close(p, above)
	s.open(below, above)
}

func (s *survey) noteGrowth(call int) {
	c, before, after := s.calls[call], s.placed[call], s.placed[call+1]
	end := s.Base + before.HeapSize
	isInPlace := after.Addr == s.live[c.Block].start || s.HasSegment != 0 && after.Addr < end
	if after.HeapSize <= before.HeapSize || c.Size == 0 || isInPlace || s.lowest > end {
		return
	}
	gaps := []span{{start: s.lowest, size: end - s.lowest}}
	if first, ok := s.payloads.Min(); ok {
		last, _ := s.payloads.Max()
		inner, _ := s.gaps.Max()
		gaps = []span{between(span{start: s.lowest}, first), inner}
		if !s.mayHoldGap(last) {
			gaps = append(gaps, between(last, span{start: max(end, last.end())}))
		}
	}
	gap := slices.MaxFunc(gaps, func(a, b span) int { return cmp.Compare(a.size, b.size) })
	if gap.size >= c.Size {
		s.growths = append(s.growths, Growth{c.Line, c.Size, after.HeapSize - before.HeapSize, gap.size, chunk.Addr(gap.start).String(), c})
	}
}
