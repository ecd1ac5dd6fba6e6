// Package table has a value for each of some small numbers, of which there may
// be millions.
package table

import "slices"

// At takes a number's low byte as its place in the page.
const perPage = 1 << 8

// Of is a table of T. It grows by pages, so that values are never copied, and
// makes only the pages that are used. The zero value has a zero T for every number.
type Of[T any] struct {
	pages [][]T // Go would check a pointer to an array by reading it, which may miss the cache
}

// At returns the value for a number.
func (t *Of[T]) At(number int) *T {
	page := uint(number) / perPage
	// This runs at most once. As a loop, it lets Go drop the bounds checks below.
	for page >= uint(len(t.pages)) || len(t.pages[page]) < perPage {
		t.addPage(page)
	}
	return &t.pages[page][uint8(number)]
}

func (t *Of[T]) addPage(page uint) {
	t.pages = append(t.pages, make([][]T, max(0, int(page)+1-len(t.pages)))...)
	t.pages[page] = make([]T, perPage)
	clear(t.pages[page]) // fresh memory that is read before it is written faults twice
}

// Len returns a number above all that have been used.
func (t *Of[T]) Len() int { return len(t.pages) * perPage }

// Clone returns a copy.
func (t *Of[T]) Clone() Of[T] {
	pages := make([][]T, len(t.pages))
	for i, page := range t.pages {
		pages[i] = slices.Clone(page)
	}
	return Of[T]{pages}
}
