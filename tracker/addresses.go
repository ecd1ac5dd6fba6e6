package tracker

import "github.com/heapsim/heapsim/heap"

// Addresses returns the tracker with the calls of a heap, so that code which is
// written on [heap.Interface] can be checked without a change.
//
// An address, unlike a [Ptr], does not say which allocation it came from. A stale
// one is caught only until a new block has it, so set [Options.Quarantine].
func (t *Tracker) Addresses() heap.Interface { return (*addresses)(t) }

type addresses Tracker

//go:noinline
func (a *addresses) Malloc(size uint64) (heap.Addr, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.MallocCalls++
	return addressOf(t.allocate(Malloc, 0, size))
}

//go:noinline
func (a *addresses) Calloc(count, size uint64) (heap.Addr, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return addressOf(t.calloc(count, size))
}

//go:noinline
func (a *addresses) Memalign(alignment, size uint64) (heap.Addr, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.AlignedCalls++
	return addressOf(t.allocate(Memalign, alignment, size))
}

// Realloc to a size of 0 keeps the block, as a heap's does.
//
//go:noinline
func (a *addresses) Realloc(p heap.Addr, size uint64) (heap.Addr, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return addressOf(t.realloc(At(p), size, false))
}

//go:noinline
func (a *addresses) Free(p heap.Addr) error {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.release(Malloc, At(p))
}

//go:noinline
func (a *addresses) UsableSize(p heap.Addr) (uint64, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.usableSize(At(p))
}

// Bytes is checked, as [Tracker.Window] is. Code written for a heap expects the
// bytes whenever they are mapped, so it gets them, and the finding is only kept.
//
//go:noinline
func (a *addresses) Bytes(p heap.Addr, size uint64) ([]byte, error) {
	t := (*Tracker)(a)
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(At(p), size, opening, nil)
	if memory != nil {
		if _, r := t.resolve(At(p)); r != nil && err != nil {
			r.flags |= opened
		}
		return memory, nil
	}
	return nil, err
}

func addressOf(p Ptr, err error) (heap.Addr, error) { return p.addr, err }
