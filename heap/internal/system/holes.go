package system

// run is the addresses from start up to, but without, end.
type run struct{ start, end uint64 }

func (r run) size() uint64 { return r.end - r.start }

// holes is a set of disjoint runs. It is a treap ordered by address, in which
// each node knows the longest run below it, so that mmap stays logarithmic
// however many holes there are.
type holes struct {
	root  *hole
	spare *hole // removed nodes, chained through low, for reuse
}

type hole struct {
	run
	low, high *hole
	longest   uint64
}

// highest returns the highest run of at least size bytes.
func (h *holes) highest(size uint64) (run, bool) {
	for n := h.root; n != nil && n.longest >= size; {
		switch {
		case n.high != nil && n.high.longest >= size:
			n = n.high
		case n.size() >= size:
			return n.run, true
		default:
			n = n.low
		}
	}
	return run{}, false
}

// before returns the last run that starts below addr, or the zero run.
func (h *holes) before(addr uint64) run {
	var found run
	for n := h.root; n != nil; {
		if n.start < addr {
			found, n = n.run, n.high
		} else {
			n = n.low
		}
	}
	return found
}

// add inserts r, unless it is empty.
func (h *holes) add(r run) {
	if r.size() == 0 {
		return
	}
	n := h.spare
	if n == nil {
		n = new(hole)
	}
	h.spare = n.low
	*n = hole{run: r, longest: r.size()}
	low, high := split(h.root, r.start)
	h.root = join(join(low, n), high)
}

// remove deletes r, which is in the set.
func (h *holes) remove(r run) {
	low, rest := split(h.root, r.start)
	n, high := split(rest, r.end)
	n.low, h.spare = h.spare, n
	h.root = join(low, high)
}

// split parts a tree into the runs that start below addr, and the others.
func split(n *hole, addr uint64) (low, high *hole) {
	if n == nil {
		return nil, nil
	}
	if n.start < addr {
		n.high, high = split(n.high, addr)
		return n.measured(), high
	}
	low, n.low = split(n.low, addr)
	return low, n.measured()
}

// join makes one tree of two, where all of low lies below all of high.
func join(low, high *hole) *hole {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority() > high.priority():
		low.high = join(low.high, high)
		return low.measured()
	default:
		high.low = join(low, high.low)
		return high.measured()
	}
}

// priority scrambles the address, which balances the tree as chance would.
func (n *hole) priority() uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	x := n.start * goldenRatio
	return (x ^ x>>32) * goldenRatio
}

// measured brings n.longest up to date.
func (n *hole) measured() *hole {
	n.longest = n.size()
	for _, child := range [...]*hole{n.low, n.high} {
		if child != nil {
			n.longest = max(n.longest, child.longest)
		}
	}
	return n
}
