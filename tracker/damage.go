package tracker

import (
	"cmp"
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
	if t.closed {
		return
	}
	for _, r := range t.suspects() {
		t.examine(r)
	}
	for i := range t.quarantine.held {
		t.inspectDetained(&t.quarantine.held[i])
	}
	if faults := t.heap.Check(); len(faults) > 0 {
		t.blameFaults(faults...)
	}
}

// suspects returns the blocks that are not intact. They come in address order,
// which puts an overrun before its victims.
func (t *Tracker) suspects() (found []*record) {
	for _, r := range t.records.all() {
		if !t.intact(r) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *record) int { return cmp.Compare(a.addr, b.addr) })
	return found
}

// examine reports what is wrong with a block that is not intact, and whether
// its chunk is still safe to hand to the allocator.
func (t *Tracker) examine(r *record) (finding *Finding, sound bool) {
	if t.headOf(r) != r.head {
		return t.blameHead(r), false
	}
	return t.reportOverrun(r), t.nextFault(r) == nil
}

func (t *Tracker) headFault(r *record) *chunk.Fault {
	head, _ := t.extent(r)
	s, field := t.span(r), chunk.Head
	if heap.Addr(s.Chunk) == head {
		field = chunk.BlockHeader
	}
	expected := fmt.Sprintf("a live %s of %d bytes", t.heap.Describe().Noun, s.Size)
	return &chunk.Fault{Chunk: s.Chunk, Field: field, Addr: head, Found: t.mem.Load(head), Expected: expected}
}

// nextFault returns what is wrong with the chunk after r, if anything.
func (t *Tracker) nextFault(r *record) *chunk.Fault {
	if next := t.blockAfter(r); next != nil && t.headOf(next) != next.head {
		return t.headFault(next)
	}
	_, fault := t.heap.CheckNext(t.span(r))
	return fault
}

// blockAfter returns the live block whose chunk follows r's, or nil.
func (t *Tracker) blockAfter(r *record) *record {
	_, end := t.extent(r)
	if _, next := t.blockAround(end); next != nil && next.addr > r.addr {
		return next
	}
	return nil
}

// unexplained returns the part of r's guard that is damaged, from the first
// byte that no reported write accounts for, and its offset in the guard.
func (t *Tracker) unexplained(r *record) (offset uint64, found []byte) {
	except := r.id // its own earlier overruns hit an earlier guard
	if r.flags&overran != 0 {
		except = 0
	}
	offset, found = changed(t.guardOf(r), t.options.GuardByte)
	for len(found) > 0 && (found[0] == t.options.GuardByte || t.strays.explain(r.end()+heap.Addr(offset), r.id, except)) {
		offset, found = offset+1, found[1:]
	}
	return offset, found
}

// reportOverrun reports a damaged guard, unless that is accounted for.
func (t *Tracker) reportOverrun(r *record) *Finding {
	offset, found := t.unexplained(r)
	if len(found) == 0 {
		return nil
	}
	r.flags |= overran
	first := r.end() + heap.Addr(offset)
	finding := t.report(Overrun, r.id, first, func(f *Finding) {
		f.Block, f.Addr, f.Offset, f.Found = t.block(r), first, int64(r.size+offset), excerpt(found)
		f.Noticed = true
		f.Message = fmt.Sprintf("%v was written past its end: at offset %d the guard holds %s, not %02x",
			f.Block, f.Offset, hexBytes(found), t.options.GuardByte)
		if t.nextFault(r) != nil {
			f.Message += "; the write went on past the guard, into " + t.beyond(r)
		} else if t.spills(r) {
			f.Message += "; the write may have gone on past the guard, but " + t.beyond(r) + " is intact"
		}
	})
	end := first + heap.Addr(len(found))
	if t.spills(r) {
		end = t.overrunEnd(r)
		t.assessDamage(finding)
	}
	t.strays.add(stray{first, end, r.id, t.lastID})
	return finding
}

// spills reports whether the last byte of r's guard is damaged, so that the
// write may have gone further.
func (t *Tracker) spills(r *record) bool {
	guard := t.guardOf(r)
	return len(guard) > 0 && guard[len(guard)-1] != t.options.GuardByte
}

// beyond names the head that follows r's chunk.
func (t *Tracker) beyond(r *record) string {
	if b := t.blockAfter(r); b != nil {
		return fmt.Sprintf("the head of %v", t.block(b))
	}
	if next, _ := t.heap.CheckNext(t.span(r)); next.State == heap.Top || next.State == heap.DV {
		return fmt.Sprintf("the head of %v", next.State)
	}
	return fmt.Sprintf("the head of the chunk at %v", t.span(r).Next())
}

// overrunEnd estimates how far an unchecked overrun of r went: up to the first
// live block above it whose head is whole.
func (t *Tracker) overrunEnd(r *record) heap.Addr {
	_, end := t.extent(r)
	for t.spills(r) {
		next := t.blockAbove(r)
		if next == nil || next.addr <= r.addr { // blocks overlap only in a wrecked heap
			return end + zoneSize
		}
		r = next
		if t.headOf(r) == r.head {
			end, _ = t.extent(r)
			break
		}
		if end = r.addr; t.spills(r) {
			_, end = t.extent(r)
		}
	}
	return end
}
