package replay

const perPage = 512

// A table has a value for each slot, or each stack. It grows by pages, so that
// millions of values are never copied, and makes only the pages that are used.
type table[T any] struct{ pages []*[perPage]T }

func (t *table[T]) at(index int) *T {
	page := uint(index) / perPage
	if page >= uint(len(t.pages)) || t.pages[page] == nil {
		t.addPage(int(page))
	}
	return &t.pages[page][uint(index)%perPage]
}

func (t *table[T]) addPage(page int) {
	t.pages = append(t.pages, make([]*[perPage]T, max(0, page+1-len(t.pages)))...)
	t.pages[page] = new([perPage]T)
}

func (t *table[T]) size() int { return len(t.pages) * perPage }

func (t *table[T]) clone() table[T] {
	pages := make([]*[perPage]T, len(t.pages))
	for i, page := range t.pages {
		if page != nil {
			pages[i] = new(*page)
		}
	}
	return table[T]{pages}
}
