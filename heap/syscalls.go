package heap

import "github.com/heapsim/heapsim/chunk/event"

// Every request to the simulated system passes through here, to be observed.

// Sbrk moves the break up behind the allocator's back, as another library in
// the same process might. It returns the old break, or 0 if there is no room.
// The size is rounded up to a multiple of 8.
func (h *Heap) Sbrk(size uint64) Addr {
	size, ok := h.mem.Pad(size, 0, 8)
	if !ok {
		return 0
	}
	return h.sbrk(size).base
}

// largestSbrk bounds one move of the break, since sbrk's argument is signed.
func (h *Heap) largestSbrk() uint64 { return h.mem.MaxWord/2 - 1 }

func (h *Heap) sbrk(size uint64) region {
	space := region{size: size}
	if size <= h.largestSbrk() {
		space.base = h.sys.Sbrk(size)
	}
	event.Emit(&h.events, event.SystemCall{Call: event.Sbrk, Addr: space.base, Size: size})
	return space
}

func (h *Heap) lowerBreak(size uint64) {
	h.sys.LowerBreak(size)
	event.Emit(&h.events, event.SystemCall{Call: event.SbrkDown, Addr: h.sys.Break(), Size: size})
}

func (h *Heap) mmap(size uint64) region {
	space := region{h.sys.Mmap(size), size}
	event.Emit(&h.events, event.SystemCall{Call: event.Mmap, Addr: space.base, Size: size})
	return space
}

func (h *Heap) munmap(space region) {
	h.sys.Munmap(space.base, space.size)
	event.Emit(&h.events, event.SystemCall{Call: event.Munmap, Addr: space.base, Size: space.size})
}

func (h *Heap) mremap(old region, size uint64) region {
	space := region{h.sys.Mremap(old.base, old.size, size), size}
	event.Emit(&h.events, event.SystemCall{Call: event.Mremap, Addr: space.base, Size: size, OldAddr: old.base, OldSize: old.size})
	return space
}

func (h *Heap) addFootprint(size uint64) {
	h.footprint += size
	h.peakFootprint = max(h.peakFootprint, h.footprint)
}

// Break returns the end of the memory that sbrk has handed out, to the
// allocator or to anyone else.
func (h *Heap) Break() Addr { return h.sys.Break() }
