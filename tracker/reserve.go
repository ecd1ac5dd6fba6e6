package tracker

import (
	"bytes"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// A Reservation is a chunk that has been taken from the heap for a block that
// does not exist yet. It is for a program in another process, which cannot
// afford to wait for each call: it is given chunks ahead, and says later what
// it did with them.
type Reservation struct {
	Addr heap.Addr
	head [8]byte // as the allocator wrote it
	tag  chunk.Tag
}

// Reserve takes a chunk with room for size bytes and a guard, if it can.
func (t *Tracker) Reserve(size uint64) (Reservation, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	addr, err := t.heap.Malloc(t.guarded(size))
	if err != nil {
		return Reservation{}, false
	}
	r := Reservation{Addr: addr, tag: t.mem.OwnHead(addr)}
	copy(r.head[:], t.headBytes(addr))
	return r, true
}

// Claim makes a block of a reservation, as if it had been allocated at site.
// The program has written the guard itself, and may have damaged it or the head
// since. Such damage stays, to be found in the usual way.
func (t *Tracker) Claim(r Reservation, typ Type, size uint64, site SiteID) Ptr {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here = site
	t.attempts++
	switch typ {
	case Calloc:
		t.stats.CallocCalls++
	case Realloc:
		t.stats.ReallocCalls++
	default:
		t.stats.MallocCalls++
	}
	guard := t.mem.Bytes(r.Addr+heap.Addr(size), t.Guard())
	if t.mem.OwnHead(r.Addr) == r.tag && bytes.Equal(guard, t.guard) {
		return t.track(typ, r.Addr, size)
	}
	head := t.headBytes(r.Addr)
	foundHead, foundGuard := slices.Clone(head), slices.Clone(guard)
	copy(head, r.head[:])
	p := t.track(typ, r.Addr, size)
	copy(head, foundHead)
	copy(guard, foundGuard)
	return p
}

func (t *Tracker) headBytes(addr heap.Addr) []byte {
	return t.mem.Bytes(addr-heap.Addr(t.mem.Word), t.mem.Word)
}
