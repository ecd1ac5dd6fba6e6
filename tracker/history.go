package tracker

import (
	"slices"

	"github.com/heapsim/heapsim/chunk/inline"
)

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

func (h *history) add(r *record, at SiteID, limit int) (entry *freed) {
	inline.Do(func() {
		if h.next == len(h.ring) {
			h.makeRoom(limit)
		}
		entry = &h.ring[h.next]
		h.next++
		entry.record, entry.freedAt, entry.moved = *r, at, false
	})
	return entry
}

// makeRoom wraps a full ring round, or adds an entry. The ring takes few steps to its
// limit, since each touches new pages.
func (h *history) makeRoom(limit int) {
	switch n := len(h.ring); n {
	case limit:
		h.next = 0
	case cap(h.ring):
		h.ring = slices.Grow(h.ring, min(16*(n+1), limit)-n)
		fallthrough
	default:
		h.ring = h.ring[:n+1]
	}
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
