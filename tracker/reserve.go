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

	findingsBefore int // how many had been made when it was reserved
}

// Reserve takes a chunk with room for size bytes and a guard, if it can.
func (t *Tracker) Reserve(size uint64) (Reservation, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	addr, err := t.heap.Malloc(t.guarded(size))
	if err != nil {
		return Reservation{}, false
	}
	r := Reservation{Addr: addr, tag: t.mem.OwnHead(addr), findingsBefore: len(t.findings.list)}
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
	if !t.asLeft(r, size) {
		defer t.hideDamage(r, size)()
	}
	return t.track(typ, r.Addr, size)
}

// ClaimMoved is Claim for a realloc of the live block p, which the program has
// copied itself. It needs a quarantine, and a size that is not 0.
func (t *Tracker) ClaimMoved(r Reservation, p Ptr, size uint64, site SiteID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.asLeft(r, size) {
		defer t.hideDamage(r, size)()
	}
	t.here, t.movedTo = site, r.Addr
	_, _ = t.realloc(p, size, false) // any mistake is kept as a finding
	t.movedTo = 0
}

// asLeft reports whether a reserved chunk's head and guard are undamaged.
func (t *Tracker) asLeft(r Reservation, size uint64) bool {
	return t.mem.Holds(t.mem.ChunkOf(r.Addr)) && t.mem.OwnHead(r.Addr) == r.tag &&
		bytes.Equal(t.mem.Bytes(r.Addr+heap.Addr(size), t.Guard()), t.guard)
}

// hideDamage mends a head for as long as it takes to make the block's record.
// A new record forgets what was reported of its bytes, so that is put back too.
func (t *Tracker) hideDamage(r Reservation, size uint64) (restore func()) {
	head, guard := t.headBytes(r.Addr), t.mem.Bytes(r.Addr+heap.Addr(size), t.Guard())
	foundHead, foundGuard := slices.Clone(head), slices.Clone(guard)
	headAddr := r.Addr - heap.Addr(t.mem.Word)
	cause, reported := t.reportedWord(headAddr)
	copy(head, r.head[:])
	return func() {
		copy(head, foundHead)
		copy(guard, foundGuard)
		if reported {
			t.remember(headAddr, r.Addr, cause)
		} else if bytes.Equal(guard, t.guard) {
			t.blameEarlierOverrun(r, headAddr)
		}
	}
}

// blameEarlierOverrun puts a wrong head down to an overrun that crossed the chunk
// while it was reserved. Its trail cannot be followed, since each block that has
// been made on it since has a new guard.
func (t *Tracker) blameEarlierOverrun(r Reservation, head heap.Addr) {
	const reach = 64 << 10
	if below := t.blockBelow(head - 1); below != nil && !t.intact(below) {
		t.inspect(below)
	}
	for _, f := range t.findings.list[min(r.findingsBefore, len(t.findings.list)):] {
		if f.Kind == Overrun && head-f.Addr < reach {
			t.remember(head, r.Addr, f)
			return
		}
	}
}

func (t *Tracker) headBytes(addr heap.Addr) []byte {
	return t.mem.Bytes(addr-heap.Addr(t.mem.Word), t.mem.Word)
}
