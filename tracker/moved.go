package tracker

// Moved treats a live block as if realloc had just moved it: p becomes stale,
// and the result takes its place. It is for replaying a program whose own
// allocator moved a block that this heap resized in place.
func (t *Tracker) Moved(p Ptr) Ptr {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.records.live(p)
	if r == nil {
		return p
	}
	t.history.add(r, r.resized, t.options.History).moved = true
	t.serial++
	r.serial = t.serial
	return r.ptr(p.slot)
}
