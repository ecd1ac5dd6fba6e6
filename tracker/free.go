package tracker

import (
	"errors"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Delete is [Tracker.Free] by the partner of a type of block: C++'s delete for
// [OperatorNew], delete[] for [OperatorNewArray], and free for all others. The
// wrong partner is a finding, but the block is freed.
//
//go:noinline
func (t *Tracker) Delete(typ Type, p Ptr) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.release(typ, p)
}

func (t *Tracker) release(typ Type, p Ptr) error {
	s, r := p.slot, t.records.live(p)
	if r == nil || r.addr != p.addr {
		s, r = t.startOf(p)
	}
	if t.closed() {
		return heap.ErrClosed
	}
	t.stats.FreeCalls++
	if r == nil && typ != OperatorNewArray && !p.IsNull() {
		s, r = t.arrayWithFirstElement(p)
	}
	if r == nil {
		return t.notFreed(typ.partner(), p)
	}
	t.findings.fresh = nil
	if r.typ != typ && max(r.typ, typ) >= OperatorNew {
		t.mismatched(typ.partner(), r)
	}
	t.free(s, r)
	if t.findings.fresh == nil && !t.intercepts {
		return nil
	}
	err := t.findings.fresh.asError()
	t.log(typ.partner(), p, r.size, err)
	return err
}

func (t *Tracker) notFreed(call string, p Ptr) (err error) {
	if !p.IsNull() {
		err = t.badRelease(call, p).asError()
	}
	t.log(call, p, 0, err)
	return err
}

// startOf returns the live block that starts at p, or nil.
func (t *Tracker) startOf(p Ptr) (slot, *record) {
	if r := t.records.live(p); r != nil && r.addr == p.addr {
		return p.slot, r
	}
	if p.isBare() && !p.IsNull() {
		return t.blockAt(p.addr)
	}
	return 0, nil
}

// arrayWithFirstElement returns the block from new[] whose elements start at p, or
// nil. If they have a destructor, C++ keeps their count in front of them.
func (t *Tracker) arrayWithFirstElement(p Ptr) (slot, *record) {
	if s, r := t.resolve(p); r != nil && r.typ == OperatorNewArray {
		if offset := uint64(p.addr - r.addr); (offset == 8 || offset == 16) && offset < r.size {
			return s, r
		}
	}
	return 0, nil
}

// free ends a block's life. A chunk whose tags are damaged is kept from the allocator.
func (t *Tracker) free(s slot, r *record) {
	sound := t.intact(r) || t.examine(r)
	old := t.retire(s, r)
	switch {
	case !sound: // the chunk stays live to the allocator
	case t.options.FillFreed != 0: // as it always is with a quarantine
		t.dispose(old)
	default:
		t.handBack(&old.record)
	}
}

// retire moves a block from the live records to the history.
func (t *Tracker) retire(s slot, r *record) *freed {
	if t.index != nil {
		t.index.set(r.addr, 0)
	}
	if r.flags&holdsPointers != 0 {
		t.stored.forget(r, 0, r.size)
	}
	old := t.history.add(r, t.here, t.options.History)
	t.stats.ActiveBlocks--
	t.stats.ActiveBytes -= r.size
	t.records.vacate(s, r)
	return old
}

// dispose fills a freed block, and hands its chunk on, to the quarantine or the allocator.
func (t *Tracker) dispose(old *freed) {
	if t.mem.SizeIn(old.head) <= t.options.Quarantine {
		t.hold(old)
		return
	}
	t.fill(old.addr, min(old.size, MaxFill), t.options.FillFreed)
	t.handBack(&old.record)
}

func (t *Tracker) handBack(r *record) {
	if err := t.heap.Free(r.addr); err != nil {
		t.refused(r, err)
	}
}

// refused accounts for a chunk that the allocator would not take back.
func (t *Tracker) refused(r *record, err error) {
	fault, ok := errors.AsType[*chunk.Fault](err)
	if !ok { // only a heap that is damaged already can lose the memory of a live block
		fault = t.headFault(r)
	}
	t.blameCall(fault, r.addr)
}
