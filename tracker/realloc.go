package tracker

import (
	"cmp"
	"errors"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Realloc resizes a block, which keeps its ID. If the block moves, p becomes
// stale. If the call fails, the block and p stay as they were.
//
// As in glibc, Realloc(NULL, size) allocates, and Realloc(p, 0) frees and
// returns NULL.
//
//go:noinline
func (t *Tracker) Realloc(p Ptr, size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.realloc(p, size, true)
}

func (t *Tracker) realloc(p Ptr, size uint64, zeroFrees bool) (Ptr, error) {
	if t.closed() {
		return Ptr{}, heap.ErrClosed
	}
	t.stats.ReallocCalls++
	if p.IsNull() {
		return t.allocate(Realloc, 0, size)
	}
	var resized Ptr
	var err error
	s, r := t.startOf(p)
	if r != nil && r.typ >= OperatorNew {
		t.mismatched("realloc", r)
		r.typ = Realloc // so that the free which follows is not the same mistake again
	}
	switch {
	case r == nil:
		err = cmp.Or(t.badRelease("realloc", p).asError(), heap.ErrBadPointer) // it fails even if the finding is ignored
	case size == 0 && zeroFrees:
		t.free(s, r)
	default:
		if resized, err = t.resize(s, r, size); err != nil {
			err = t.failed(err)
		}
	}
	if t.options.Logger != nil {
		t.log("realloc", resized, size, err, "from", p.String())
	}
	return resized, err
}

func (t *Tracker) resize(s slot, r *record, size uint64) (Ptr, error) {
	sound := t.intact(r) || t.examine(r)
	t.attempts++
	if err := t.admit(0); err != nil {
		return Ptr{}, err
	}
	// The allocator would free the old chunk at once, so it only gets to do
	// the realloc itself if that chunk need not be held back. Otherwise the tracker
	// allocates and copies by hand.
	byHand := !sound || t.options.Quarantine != 0
	if !sound {
		r.flags &^= roomy
	}
	addr, err := t.relocate(r, size, byHand)
	if addr == 0 && sound && byHand && errors.Is(err, heap.ErrOutOfMemory) { // the quarantine gives way
		t.emptyQuarantineFor(err)
		byHand = false
		addr, err = t.relocate(r, size, byHand)
	}
	fault, damaged := errors.AsType[*chunk.Fault](err)
	if damaged && addr == 0 && !byHand {
		t.blameCall(fault, r.addr)
		sound, byHand = false, true
		addr, err = t.relocate(r, size, byHand)
	}
	if addr == 0 {
		return Ptr{}, err
	}

	if t.index != nil {
		t.index.set(r.addr, 0)
	}
	if r.flags&holdsPointers != 0 && size < r.size {
		t.stored.forget(r, size, r.size)
	}
	var old *freed
	if addr != r.addr {
		old = t.leavePlace(r, t.here)
	}
	if t.options.FillNew != 0 && size > r.size {
		t.fill(addr+heap.Addr(r.size), min(size-r.size, MaxFill), t.options.FillNew)
	}
	r.resized = t.here
	if r.flags &= holdsPointers; byHand && isSmallStep(r.size, size) {
		r.flags |= roomy
	}
	t.countBytes(size - r.size)
	r.addr, r.size, r.head = addr, size, t.mem.OwnHead(addr)
	t.writeGuard(r)
	t.noteAddress(s, r)

	switch {
	case damaged:
		t.blameCall(fault, 0)
	case old != nil && byHand && sound:
		t.dispose(old)
	case old != nil && !byHand:
		t.fillVacated(old)
	}
	return r.ptr(s), nil
}

// leavePlace makes every pointer to r stale, and remembers where r was.
func (t *Tracker) leavePlace(r *record, at SiteID) *freed {
	old := t.history.add(r, at, t.options.History)
	old.moved = true
	t.serial++
	r.serial = uint32(t.serial)
	return old
}

func (t *Tracker) relocate(r *record, size uint64, byHand bool) (heap.Addr, error) {
	if t.movedTo != 0 {
		return t.movedTo, nil
	}
	if !byHand {
		return t.heap.Realloc(r.addr, t.guarded(size))
	}
	if t.fitsInRoom(r, size) {
		return r.addr, nil
	}
	addr, err := t.heap.Malloc(t.guarded(withRoom(r.size, size)))
	if err == nil {
		copy(t.window(addr, size), t.window(r.addr, t.usable(r)))
	}
	return addr, err
}

// fillVacated fills the place that the allocator has moved a block from. It is
// a free chunk by now, so the words of its links and its foot are spared.
func (t *Tracker) fillVacated(old *freed) {
	links, foot := 6*t.mem.Word, t.mem.Word
	const endOfSegment = 256 // if that lies so near, a trim may have put new tags here
	if t.options.FillFreed != 0 && old.size > links+foot && t.window(old.addr, old.size+endOfSegment) != nil {
		t.fill(old.addr+heap.Addr(links), min(old.size-links-foot, MaxFill), t.options.FillFreed)
	}
}

// UsableSize returns how many bytes of a live block the program may use. That
// is the size it asked for, since the guard starts there. With no guard it is
// all that the chunk can hold.
//
//go:noinline
func (t *Tracker) UsableSize(p Ptr) (uint64, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.usableSize(p)
}

func (t *Tracker) usableSize(p Ptr) (uint64, error) {
	_, r := t.startOf(p)
	switch {
	case t.closed():
		return 0, heap.ErrClosed
	case p.IsNull():
		return 0, nil
	case r == nil:
		return 0, t.badQuery(p).asError()
	case t.Guard() == 0:
		r.flags |= mayUseSlack
	}
	return t.usable(r), nil
}

func (t *Tracker) usable(r *record) uint64 {
	if r.flags&mayUseSlack != 0 {
		if size, err := t.heap.UsableSize(r.addr); err == nil {
			return max(size, r.size)
		}
	}
	return r.size
}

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
	t.leavePlace(r, r.resized)
	return r.ptr(p.slot)
}
