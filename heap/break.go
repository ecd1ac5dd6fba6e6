package heap

// Break returns the end of the memory that sbrk has handed out, to the
// allocator or to anyone else.
func (h *Heap) Break() Addr { return h.sys.Break() }
