package account

// Row is one line of an account: a use, and the bytes that have it.
type Row struct {
	Label    string
	Bytes    uint64
	Optional bool // not worth a line when it is 0
}

// Rows returns rows that add up to the footprint, in the allocator's own terms.
// They are the same rows for any moment of one heap. With all, each free list or
// bin has its own.
func (a *Account) Rows(all bool) []Row {
	b := &a.Bytes
	rows := []Row{
		{"payload", b.Payload, false},
		{a.Terms.Head + "s", b.Head, false},
		{"footers", b.Footer, true},
		{"padding", b.Padding, false},
		{"guards", b.Guard, true},
		{"freed but held back", b.Held, true},
	}
	byList := all && len(a.lists) > 1
	switch {
	case byList:
		for _, list := range a.lists {
			rows = append(rows, Row{"free in " + list.Name, list.Bytes, true})
		}
	case a.hasTop:
		rows = append(rows, Row{"free in small bins", b.SmallBins, false}, Row{"free in tree bins", b.TreeBins, false})
	default:
		rows = append(rows, Row{"free between blocks", b.FreeBetween, false}, Row{"free at the end", b.FreeAtEnd, false})
	}
	if !a.hasTop {
		return append(rows, Row{"prologue and epilogue", b.Segments, false})
	}
	return append(rows, Row{"free in dv", b.DV, false}, Row{"free in top", b.Top, false}, Row{"segment overhead", b.Segments, false})
}

// Internal returns the internal fragmentation: the bytes of live chunks that the
// program did not ask for.
func (b *Bytes) Internal() uint64 { return b.Head + b.Footer + b.Padding + b.Guard }
