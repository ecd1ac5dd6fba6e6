package tracker

import (
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// stray is a write outside its block that has been reported.
type stray struct {
	start, end heap.Addr
	from       uint64 // ID of the live block that it belonged to, if any
	lastID     uint64 // blocks after this one were made later, and are unharmed
}

// strays remembers stray writes, so that the guards they hit are not reported too.
type strays map[zone][]stray

func (s *strays) add(w stray) {
	if *s == nil {
		*s = strays{}
	}
	for z := range zonesOf(w.start, w.end) {
		list := (*s)[z]
		if n := len(list); n == 0 || !list[n-1].absorb(w) {
			(*s)[z] = append(list, w)
		}
	}
}

// absorb makes one write of a loop that goes on byte by byte, or over and over.
func (w *stray) absorb(next stray) bool {
	if w.start == next.start && w.end == next.end {
		*w = next
		return true
	}
	if w.from != next.from || w.lastID != next.lastID || next.end < w.start || w.end < next.start {
		return false
	}
	w.start, w.end = min(w.start, next.start), max(w.end, next.end)
	return true
}

// explain reports whether a write hit addr while the block id existed. Writes
// from the block except, unless that is 0, do not count.
func (s strays) explain(addr heap.Addr, id, except uint64) bool {
	return slices.ContainsFunc(s[zone(addr/zoneSize)], func(w stray) bool {
		return w.start <= addr && addr < w.end && id <= w.lastID && (except == 0 || w.from != except)
	})
}
