package tracker

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// quarantine holds freed blocks back from the allocator. Nothing has any
// business writing to them, so a changed byte is a use after free.
type quarantine struct {
	held  []freed // oldest first
	spare []freed // all of held's array, for when its front has been used up
	bytes uint64
}

func (q *quarantine) add(old *freed) {
	if len(q.held) == cap(q.held) {
		q.spare = slices.Grow(q.spare[:0], 2*len(q.held)+1)
		q.held = q.spare[:copy(q.spare[:len(q.held)], q.held)]
	}
	q.held = append(q.held, *old)
}

// detain puts a block in quarantine, and releases the oldest to make room.
func (t *Tracker) detain(old *freed) *Finding {
	q := &t.quarantine
	t.fill(old.addr, old.size+t.Guard(), t.options.FillFreed)
	q.add(old)
	q.bytes += t.mem.SizeIn(old.head)
	return t.releaseDownTo(t.options.Quarantine)
}

// giveWay empties the quarantine if that may mend an allocation's error, and
// reports whether to try again. A checker must not make a sound program fail.
func (t *Tracker) giveWay(err error) bool {
	if len(t.quarantine.held) == 0 || !errors.Is(err, heap.ErrOutOfMemory) || errors.Is(err, heap.ErrOverflow) {
		return false
	}
	t.releaseDownTo(0)
	return true
}

// releaseDownTo hands the oldest blocks to the allocator, until no more than
// limit bytes are held.
func (t *Tracker) releaseDownTo(limit uint64) (finding *Finding) {
	for q := &t.quarantine; q.bytes > limit; {
		oldest := &q.held[0]
		q.held = q.held[1:]
		q.bytes -= t.mem.SizeIn(oldest.head)
		found := t.inspectDetained(oldest)
		if t.headOf(&oldest.record) == oldest.head {
			if err := t.heap.Free(oldest.addr); err != nil {
				found = cmp.Or(found, t.refused(oldest, err))
			}
		}
		finding = cmp.Or(finding, found)
	}
	return finding
}

func (t *Tracker) inspectDetained(old *freed) *Finding {
	if t.headOf(&old.record) != old.head {
		return t.blameHead(&old.record)
	}
	offset, found := changed(t.window(old.addr, old.size+t.Guard()), t.options.FillFreed)
	first := old.addr + heap.Addr(offset)
	if len(found) == 0 || t.strays.explain(first, old.id, 0) {
		return nil
	}
	finding := t.report(UseAfterFree, old.id, first, func(f *Finding) {
		t.concern(f, old)
		f.Addr, f.Offset, f.Found, f.Noticed = first, int64(offset), excerpt(found), true
		f.Message = fmt.Sprintf("%v was written after it was freed: offset %d holds %s, not %02x",
			f.Block, offset, hexBytes(found), t.options.FillFreed)
	})
	t.fill(old.addr, old.size+t.Guard(), t.options.FillFreed) // so that it is reported once
	return finding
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
