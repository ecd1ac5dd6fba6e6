package chunk

// Part is a run of a chunk's bytes that have one use, as its allocator sees it.
type Part struct {
	Name       string // the allocator's own term, such as "head" or "fd"
	Holds      Content
	Start, End Addr
}

// Content is the sort of thing that a [Part] holds.
type Content uint8

// The contents of a part.
const (
	SizeAndFlags Content = iota
	Number               // a size, an offset, an index or a check value
	Link                 // the address of another chunk or of a list's head
	UserBytes
	Pattern // bytes that a checker has set, to notice a change
	Nothing // whatever was there before
)

// Parts lays parts end to end.
type Parts struct {
	List []Part
	At   Addr // where the next one starts
}

// UpTo adds a part that reaches to end, unless that leaves it no bytes.
func (p *Parts) UpTo(end Addr, name string, holds Content) {
	if end > p.At {
		p.List, p.At = append(p.List, Part{name, holds, p.At, end}), end
	}
}

// Add adds a part of size bytes.
func (p *Parts) Add(size uint64, name string, holds Content) { p.UpTo(p.At+Addr(size), name, holds) }
