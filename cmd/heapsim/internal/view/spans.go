package view

import "slices"

// spans is a table of things that each cover some addresses, and never overlap.
type spans[T interface{ length() uint64 }] struct {
	table  string
	log    *[]change
	starts []uint64 // in order
	at     map[uint64]T
	// tally is told of each thing that comes (1) or goes (-1).
	tally func(thing T, sign int)
}

func newSpans[T interface{ length() uint64 }](table string, log *[]change) spans[T] {
	return spans[T]{table: table, log: log, at: map[uint64]T{}, tally: func(T, int) {}}
}

// overlapping returns the range of s.starts that has any address from low up to high.
func (s *spans[T]) overlapping(low, high uint64) (from, to int) {
	from, _ = slices.BinarySearch(s.starts, low)
	if from > 0 && s.starts[from-1]+s.at[s.starts[from-1]].length() > low {
		from--
	}
	for to = from; to < len(s.starts) && s.starts[to] < high; {
		to++
	}
	return from, to
}

// around returns the start of what covers addr, or 0.
func (s *spans[T]) around(addr uint64) uint64 {
	if from, to := s.overlapping(addr, addr+1); from < to {
		return s.starts[from]
	}
	return 0
}

// put adds a thing, in place of all that it overlaps.
func (s *spans[T]) put(start uint64, thing T) {
	s.replace(start, start+thing.length(), start)
	s.at[start] = thing
	s.tally(thing, 1)
	*s.log = append(*s.log, change{s.table, start, thing})
}

// replace deletes all that overlaps a range, and puts some starts in its place.
func (s *spans[T]) replace(low, high uint64, with ...uint64) {
	from, to := s.overlapping(low, high)
	for _, start := range s.starts[from:to] {
		s.tally(s.at[start], -1)
		if !slices.Contains(with, start) {
			delete(s.at, start)
			*s.log = append(*s.log, change{s.table, start, nil})
		}
	}
	s.starts = slices.Replace(s.starts, from, to, with...)
}

// repeat logs the whole table.
func (s *spans[T]) repeat() {
	for _, start := range s.starts {
		*s.log = append(*s.log, change{s.table, start, s.at[start]})
	}
}
