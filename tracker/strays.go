package tracker

import "github.com/heapsim/heapsim/heap"

// stray is a write outside its block that has been reported.
type stray struct {
	start, end heap.Addr
	from       uint64   // ID of the block that it belonged to
	lastID     uint64   // blocks after this one were made later, with fresh guards
	finding    *Finding // nil if it was ignored
}

// strays remembers stray writes, so that their damage is not reported again.
type strays map[zone][]stray

func (s *strays) add(start, end heap.Addr, from, lastID uint64, finding *Finding) {
	if *s == nil {
		*s = strays{}
	}
	for z := range zonesOf(start, end) {
		list := (*s)[z]
		// A loop that writes byte by byte is one write.
		if n := len(list); n > 0 && list[n-1].finding == finding && start <= list[n-1].end && list[n-1].start <= end {
			last := &list[n-1]
			last.start, last.end, last.lastID = min(last.start, start), max(last.end, end), lastID
			continue
		}
		(*s)[z] = append(list, stray{start, end, from, lastID, finding})
	}
}

// covering returns the latest stray write that touched size bytes at addr. If
// victim is not 0, it must have come from elsewhere while that block existed.
func (s strays) covering(addr heap.Addr, size, victim uint64) *stray {
	end := addr + heap.Addr(size)
	for z := range zonesOf(addr, max(end, addr+1)) {
		list := s[z]
		for i := len(list) - 1; i >= 0; i-- {
			w := &list[i]
			if w.start < end && addr < w.end && (victim == 0 || victim != w.from && victim <= w.lastID) {
				return w
			}
		}
	}
	return nil
}
