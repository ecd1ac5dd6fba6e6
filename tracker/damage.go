package tracker

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Check verifies every guard, every head, the quarantine and the heap itself.
// It returns the findings that are new.
//
//go:noinline
func (t *Tracker) Check() []Finding {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	before := len(t.findings.list)
	t.check()
	return t.findings.from(before)
}

func (t *Tracker) check() {
	var suspects []*record
	for _, r := range t.records.all() {
		if !t.intact(r) {
			suspects = append(suspects, r)
		}
	}
	slices.SortFunc(suspects, byID)
	for _, r := range suspects {
		t.examine(r)
	}
	for i := range t.quarantine.held {
		t.inspectDetained(&t.quarantine.held[i])
	}
	if faults := t.heap.Check(); len(faults) > 0 {
		t.accountFor(faults, 0)
	}
}

// examine reports what is wrong with a block that is not intact, and whether
// its chunk is still safe to hand to the allocator.
func (t *Tracker) examine(r *record) (finding *Finding, sound bool) {
	if t.headOf(r) != r.head {
		finding, _ = t.accountFor([]*chunk.Fault{t.headFault(r)}, 0)
		return finding, false
	}
	return t.reportOverrun(r), t.nextFault(r) == nil
}

func (t *Tracker) headFault(r *record) *chunk.Fault {
	c := t.span(r).Chunk
	found, _ := t.heap.Word(c, chunk.Head)
	return &chunk.Fault{Chunk: c, Field: chunk.Head, Found: found, Expected: fmt.Sprintf("a live chunk of %d bytes", r.head.Size())}
}

// nextFault returns what is wrong with the chunk after r, if anything.
func (t *Tracker) nextFault(r *record) *chunk.Fault {
	if next := t.blockAfter(r); next != nil && t.headOf(next) != next.head {
		return t.headFault(next)
	}
	return t.heap.CheckNext(t.span(r))
}

// blockAfter returns the live block whose chunk follows r's, or nil.
func (t *Tracker) blockAfter(r *record) *record {
	_, end := t.extent(r)
	if _, next := t.blockAround(end); next != nil && next.addr > r.addr {
		return next
	}
	return nil
}

// reportOverrun reports a damaged guard, unless that is accounted for.
func (t *Tracker) reportOverrun(r *record) *Finding {
	offset, found := changed(t.guardOf(r), t.options.GuardByte)
	first := r.end() + heap.Addr(offset)
	if len(found) == 0 || r.flags&overrunKnown != 0 || t.strays.covering(first, 1, r.id) != nil {
		return nil
	}
	r.flags |= overrunKnown
	reachesEnd := offset+uint64(len(found)) == t.Guard()
	finding := t.report(Overrun, r.id, first, func(f *Finding) {
		f.Block, f.Addr, f.Offset, f.Found = t.block(r), first, int64(r.size+offset), excerpt(found)
		f.Noticed = true
		f.Message = fmt.Sprintf("%v was written past its end: at offset %d the guard holds %s, not %02x",
			f.Block, f.Offset, hexBytes(found), t.options.GuardByte)
		if fault := t.nextFault(r); fault != nil {
			f.Message += "; the write went on past the guard, into " + t.beyond(r)
		} else if reachesEnd {
			f.Message += "; the write may have gone on past the guard, but " + t.beyond(r) + " is intact"
		}
	})
	t.strays.add(first, t.overrunEnd(r), r.id, t.lastID, finding)
	return finding
}

// overrunEnd estimates how far an unchecked overrun of r went: through each
// following block whose head and guard are both damaged.
func (t *Tracker) overrunEnd(r *record) heap.Addr {
	for {
		_, nextHead := t.extent(r)
		if t.nextFault(r) == nil {
			return nextHead
		}
		next := t.blockAfter(r)
		if next == nil || !t.guardDamaged(next) {
			return nextHead + heap.Addr(t.layout.Word)
		}
		r = next
	}
}

func (t *Tracker) guardDamaged(r *record) bool {
	_, found := changed(t.guardOf(r), t.options.GuardByte)
	return len(found) > 0
}

// beyond names the head that follows r's chunk.
func (t *Tracker) beyond(r *record) string {
	next := t.span(r).Next()
	if b := t.blockAfter(r); b != nil {
		return fmt.Sprintf("the head of %v", t.block(b))
	}
	switch next {
	case t.heap.Top().Chunk:
		return "the head of top"
	case t.heap.DV().Chunk:
		return "the head of dv"
	}
	return fmt.Sprintf("the head of the chunk at %v", next)
}
