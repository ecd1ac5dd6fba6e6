package symbols

import (
	"cmp"
	"slices"
	"sort"
)

// spans maps ranges of addresses to values.
type spans[T any] []span[T]

type span[T any] struct {
	start, end uint64
	value      T
}

// add ignores a range at address 0, where the linker leaves discarded code.
func (s *spans[T]) add(start, end uint64, value T) {
	if 0 < start && start < end {
		*s = append(*s, span[T]{start, end, value})
	}
}

func (s spans[T]) sort() {
	slices.SortStableFunc(s, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func (s spans[T]) find(address uint64) (value T, ok bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].start > address }) - 1
	if i < 0 || address >= s[i].end {
		return value, false
	}
	return s[i].value, true
}
