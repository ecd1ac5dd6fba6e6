package view

import "github.com/tidwall/btree"

// spanned is a thing that covers some addresses.
type spanned interface {
	length() uint64
	appendTo(t text) text
}

// spans is a table of things that never overlap, by their first addresses.
type spans[T spanned] struct {
	btree.Map[uint64, T]
	table table
	log   *changeLog
	// tally is told of each thing that comes (1) or goes (-1), if it is set.
	tally func(thing T, sign int)
}

// around returns what covers addr, and its start. That is 0 if nothing does.
func (s *spans[T]) around(addr uint64) (start uint64, thing T) {
	s.Descend(addr, func(at uint64, below T) bool {
		if addr-at < below.length() {
			start, thing = at, below
		}
		return false
	})
	return start, thing
}

// overlapping visits all that has any address from low up to high, from the
// highest down. The visitor must not add or remove.
func (s *spans[T]) overlapping(low, high uint64, visit func(start uint64, thing T)) {
	s.Descend(high-1, func(start uint64, thing T) bool {
		if start+thing.length() > low {
			visit(start, thing)
		}
		return start > low
	})
}

// put adds a thing, in place of all that it overlaps. Only those are logged.
func (s *spans[T]) put(start uint64, thing T) {
	s.removeBut(start, start+thing.length(), start)
	s.Set(start, thing)
	if s.tally != nil {
		s.tally(thing, 1)
	}
}

// remove deletes all that overlaps a range.
func (s *spans[T]) remove(low, high uint64) { s.removeBut(low, high, 0) }

// removeBut leaves the key that is about to get a new value.
func (s *spans[T]) removeBut(low, high, kept uint64) {
	gone := make([]uint64, 0, 4)
	s.overlapping(low, high, func(start uint64, thing T) {
		if s.tally != nil {
			s.tally(thing, -1)
		}
		if start != kept {
			gone = append(gone, start)
		}
	})
	for _, start := range gone {
		s.Delete(start)
		s.log.remove(s.table, start)
	}
}

// logged tells the page of a thing as it now is. It suits [btree.Map.Scan].
func (s *spans[T]) logged(start uint64, thing T) bool {
	s.log.end(thing.appendTo(s.log.begin(s.table, start)))
	return true
}
