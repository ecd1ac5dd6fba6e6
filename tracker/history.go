package tracker

import "slices"

// freed is a block as it was when it was freed, or when realloc moved it.
type freed struct {
	record
	freedAt SiteID
	moved   bool
}

// history is a ring of the latest freed blocks. Adding to it is on every
// free's path and searching it only on a mistake's, so it has no index.
type history struct {
	ring []freed
	next int
}

func (h *history) add(r *record, at SiteID, limit int) *freed {
	if h.next == len(h.ring) {
		if h.next == limit {
			h.next = 0
		} else {
			h.grow(limit)
		}
	}
	entry := &h.ring[h.next]
	entry.record, entry.freedAt, entry.moved = *r, at, false
	h.next++
	return entry
}

// grow adds an entry. It takes few steps to the limit, since each touches new pages.
func (h *history) grow(limit int) {
	if n := len(h.ring); n == cap(h.ring) {
		h.ring = slices.Grow(h.ring, min(16*(n+1), limit)-n)
	}
	h.ring = h.ring[:len(h.ring)+1]
}

// find returns the block that p came from or, for a bare address, the latest
// that covered it.
func (h *history) find(p Ptr) *freed {
	for _, part := range [...][]freed{h.ring[:h.next], h.ring[h.next:]} {
		for i := len(part) - 1; i >= 0; i-- {
			if old := &part[i]; old.concerns(p) {
				return old
			}
		}
	}
	return nil
}

// findFreed is [history.find], but it looks in the quarantine first, which may go
// further back.
func (t *Tracker) findFreed(p Ptr) *freed {
	if len(t.quarantine.held) > 0 && !p.IsOutside() {
		if old := t.quarantine.at(t.entryAround(p.addr)); old != nil && old.concerns(p) {
			return old
		}
	}
	return t.history.find(p)
}

func (old *freed) concerns(p Ptr) bool {
	return old.owns(p) || p.isBare() && uint64(p.addr-old.addr) < max(old.size, 1)
}
