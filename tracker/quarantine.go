package tracker

import (
	"errors"
	"iter"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// quarantine holds freed blocks back from the allocator. Nothing has any
// business writing to them, so a changed byte is a use after free.
type quarantine struct {
	held     []freed // oldest first
	spare    []freed // all of held's array, for when its front has been used up
	released entry   // how many have left, which numbers those that remain
	bytes    uint64
}

func (q *quarantine) entry(i int) entry { return inQuarantine | (q.released + entry(i)) }

// at returns the block that an entry of the index stands for, or nil if that is
// not one in quarantine.
func (q *quarantine) at(e entry) *freed {
	if i := int((e - q.released) &^ inQuarantine); e&inQuarantine != 0 && i < len(q.held) {
		return &q.held[i]
	}
	return nil
}

// hold puts a block in quarantine, and releases the oldest to make room.
func (t *Tracker) hold(old *freed) {
	q := &t.quarantine
	t.fill(old.addr, old.size+t.Guard(), t.options.FillFreed)
	if len(q.held) == cap(q.held) {
		q.spare = slices.Grow(q.spare[:0], 2*len(q.held)+1)
		q.held = q.spare[:copy(q.spare[:len(q.held)], q.held)]
	}
	q.held = append(q.held, *old)
	q.held[len(q.held)-1].flags = quarantined
	q.bytes += t.mem.SizeIn(old.head)
	if t.index != nil {
		t.index.set(old.addr, q.entry(len(q.held)-1))
	}
	if t.reported != nil {
		t.reported.forget(old.addr, old.end()+heap.Addr(t.Guard()))
	}
	t.releaseDownTo(t.options.Quarantine)
}

// emptyQuarantineFor empties the quarantine if that may mend an allocation's error, and
// reports whether to try again. A checker must not make a sound program fail.
func (t *Tracker) emptyQuarantineFor(err error) bool {
	if len(t.quarantine.held) == 0 || !errors.Is(err, heap.ErrOutOfMemory) || errors.Is(err, heap.ErrOverflow) {
		return false
	}
	t.releaseDownTo(0)
	return true
}

// releaseDownTo hands the oldest blocks to the allocator, until no more than
// limit bytes are held.
func (t *Tracker) releaseDownTo(limit uint64) {
	for q := &t.quarantine; q.bytes > limit; {
		oldest := &q.held[0].record
		sound := t.intact(oldest) || t.examine(oldest)
		q.held, q.released, q.bytes = q.held[1:], q.released+1, q.bytes-t.mem.SizeIn(oldest.head)
		if t.index != nil {
			t.index.set(oldest.addr, 0)
		}
		if sound {
			t.handBack(oldest)
		}
	}
}

// QuarantinedAt returns the block in quarantine that starts at addr.
func (t *Tracker) QuarantinedAt(addr heap.Addr) (Block, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.quarantine.held) > 0 {
		if old := t.quarantine.at(t.nearest(addr, -1)); old != nil && old.addr == addr {
			return t.block(&old.record), true
		}
	}
	return Block{}, false
}

// Quarantined yields the freed blocks that are being held back from the
// allocator, newest first. The loop must not call the tracker.
func (t *Tracker) Quarantined() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, old := range slices.Backward(t.quarantine.held) {
			if !yield(t.block(&old.record)) {
				return
			}
		}
	}
}
