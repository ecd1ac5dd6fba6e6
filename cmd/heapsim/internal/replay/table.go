package replay

const perPage = 512

// A table has a value for each slot, or each stack. It grows by pages, so that
// millions of values are never copied.
type table[T any] struct{ pages []*[perPage]T }

func (t *table[T]) at(index int) *T {
	for index >= t.size() {
		t.pages = append(t.pages, new([perPage]T))
	}
	return &t.pages[uint(index)/perPage][uint(index)%perPage]
}

func (t *table[T]) size() int { return len(t.pages) * perPage }
