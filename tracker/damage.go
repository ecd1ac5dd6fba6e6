package tracker

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Finding the traces of unchecked writes. blame.go says whose fault they are.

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
	if t.closed() {
		return
	}
	for _, r := range t.inAddressOrder(func(r *record) bool { return !t.intact(r) }) {
		t.inspect(r)
	}
	faults := t.heap.Check()
	if len(faults) == 0 {
		return
	}
	// That walk ends at the first wrecked head, so start again from each block.
	for _, segment := range t.heap.Segments() {
		t.inspectFreeChunks(nil, segment.Base)
	}
	for _, r := range t.inAddressOrder(func(*record) bool { return true }) {
		t.inspectFreeChunks(r, r.addr)
	}
	for _, fault := range faults {
		t.blame(fault, true)
	}
}

// inAddressOrder returns some of the live blocks, and all those in quarantine. That
// order puts an overrun before its victims.
func (t *Tracker) inAddressOrder(wanted func(*record) bool) (found []*record) {
	for _, r := range t.records.all() {
		if wanted(r) {
			found = append(found, r)
		}
	}
	for i := range t.quarantine.held {
		if old := &t.quarantine.held[i]; wanted(&old.record) {
			found = append(found, &old.record)
		}
	}
	slices.SortFunc(found, func(a, b *record) int { return cmp.Compare(a.addr, b.addr) })
	return found
}

// examine reports what is wrong with a block that is not intact, and whether its
// chunk is still safe to hand to the allocator.
func (t *Tracker) examine(r *record) (sound bool) {
	t.inspect(r)
	return t.headOf(r) == r.head && t.nextFault(r) == nil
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
	next := t.blockAfter(r)
	if next != nil && t.headOf(next) != next.head {
		return t.headFault(next)
	}
	_, fault := t.heap.CheckNext(t.span(r))
	if next != nil && fault != nil && t.blockBehind(fault) != nil { // one further on
		return nil
	}
	return fault
}

// blockAfter returns the block whose chunk follows r's, or nil.
func (t *Tracker) blockAfter(r *record) *record {
	_, end := t.extent(r)
	return t.blockWithHead(end)
}

// chunksAfter checks the chunks that follow a block, up to and including the next
// block or the first fault. It starts as [Tracker.inspectFreeChunks] says.
func (t *Tracker) chunksAfter(below *record, addr heap.Addr) iter.Seq2[heap.ChunkInfo, *chunk.Fault] {
	return func(yield func(heap.ChunkInfo, *chunk.Fault) bool) {
		s, ok := t.firstBefore(below, addr)
		for ok {
			next, fault := t.heap.CheckNext(s)
			if fault != nil && t.blockBehind(fault) != nil || !yield(next, fault) || t.blockWithHead(t.headAddr(s.Next())) != nil {
				return
			}
			s, ok = next.Span, fault == nil && (next.State == heap.Live || next.State == heap.Binned || next.State == heap.DV) && next.Size != 0
		}
	}
}

func (t *Tracker) headAddr(c chunk.Chunk) heap.Addr { return t.mem.Payload(c) - heap.Addr(t.mem.Word) }

// blockBehind returns the block whose wrong head a fault comes of, or nil. Such a
// head is better judged by its record.
func (t *Tracker) blockBehind(fault *chunk.Fault) *record {
	for _, head := range [...]heap.Addr{t.headAddr(fault.Chunk), fault.Other} {
		if r := t.blockWithHead(head); r != nil && t.headOf(r) != r.head {
			return r
		}
	}
	return nil
}

// firstBefore returns the span after which to look for the chunks around addr.
func (t *Tracker) firstBefore(below *record, addr heap.Addr) (chunk.Span, bool) {
	whole := below != nil && t.headOf(below) == below.head
	if whole && addr <= heap.Addr(t.span(below).Next().Plus(t.mem.PayloadOffset)) {
		return t.span(below), true
	}
	segments := t.heap.Segments()
	i := sort.Search(len(segments), func(i int) bool { return segments[i].End() > addr })
	switch {
	case i == len(segments) || addr < segments[i].Base: // a direct mapping
	case below == nil || below.addr < segments[i].Base:
		for first, fault := range t.heap.ChunksFrom(segments[i], 0) {
			if fault != nil || first.State != chunk.Prologue {
				return chunk.Span{Chunk: first.Chunk}, true
			}
		}
	case !whole:
		return chunk.Span{Chunk: t.span(below).Next()}, true
	}
	if !whole {
		return chunk.Span{}, false
	}
	return t.span(below), true
}

// pattern returns the bytes of r that nobody may write, and their value: its
// guard or, in quarantine, all of it.
func (t *Tracker) pattern(r *record) (start heap.Addr, memory []byte, value byte) {
	if r.flags&quarantined != 0 {
		return r.addr, t.mem.Bytes(r.addr, r.size+t.Guard()), t.options.FillFreed
	}
	return r.end(), t.guardOf(r), t.options.GuardByte
}

// inspectPattern reports the wrong bytes of r's pattern, unless they are old news.
func (t *Tracker) inspectPattern(r *record) {
	start, memory, value := t.pattern(r)
	offset, found := changed(memory, value)
	first := start + heap.Addr(offset)
	isOld := func(addr heap.Addr, b byte) bool { return b == value || t.isReported(addr, b) }
	for len(found) > 0 && isOld(first, found[0]) {
		first, found = first+1, found[1:]
	}
	for len(found) > 0 && isOld(first+heap.Addr(len(found)-1), found[len(found)-1]) {
		found = found[:len(found)-1]
	}
	if len(found) == 0 {
		return
	}
	end := first + heap.Addr(len(found))
	spills := end == start+heap.Addr(len(memory))
	var finding *Finding
	if r.flags&quarantined != 0 {
		finding = t.reportWriteAfterFree(r, first, found)
	} else if r.flags&opened == 0 {
		finding = t.reportOverrun(r, first, found, spills)
	}
	r.flags |= overran
	t.remember(first, end, finding)
	if spills {
		_, next := t.extent(r)
		t.followChunks(t.trailOf(first, end, finding), end, next)
	}
}

func (t *Tracker) reportOverrun(r *record, first heap.Addr, found []byte, spills bool) *Finding {
	return t.report(Overrun, r.id, first, func(f *Finding) {
		f.Block, f.Addr, f.Offset, f.Found, f.Noticed = t.block(r), first, int64(first-r.addr), excerpt(found), true
		f.Message = fmt.Sprintf("%v was written past its end: at offset %d the guard holds %s, not %02x",
			f.Block, f.Offset, hexBytes(found), t.options.GuardByte)
		if !spills {
			return
		}
		if fault := t.nextFault(r); fault != nil && !fault.Field.IsLink() {
			f.Message += "; the write went on past the guard, into " + t.beyond(r)
		} else {
			f.Message += "; the write may have gone on past the guard, but " + t.beyond(r) + " is intact"
		}
	})
}

func (t *Tracker) reportWriteAfterFree(r *record, first heap.Addr, found []byte) *Finding {
	return t.report(UseAfterFree, r.id, first, func(f *Finding) {
		t.aboutFreed(f, t.quarantine.at(t.nearest(r.addr, -1)))
		f.Addr, f.Offset, f.Found, f.Noticed = first, int64(first-r.addr), excerpt(found), true
		f.Message = fmt.Sprintf("%v was written after it was freed: offset %d holds %s, not %02x",
			f.Block, f.Offset, hexBytes(found), t.options.FillFreed)
	})
}

// beyond names the tag that follows r's guard.
func (t *Tracker) beyond(r *record) string {
	isTextbook := t.mem.PayloadOffset == t.mem.Word
	head := "the head of "
	if isTextbook && t.mem.Footers {
		return "its footer"
	} else if isTextbook {
		head = "the header of "
	}
	if b := t.blockAfter(r); b != nil && b.flags&quarantined == 0 {
		return head + t.block(b).String()
	}
	switch next, _ := t.heap.CheckNext(t.span(r)); next.State {
	case heap.Top, heap.DV:
		return head + next.State.String()
	case chunk.Epilogue:
		return "the epilogue"
	}
	return fmt.Sprintf("%sthe %s at %v", head, t.heap.Describe().Noun, t.span(r).Next())
}
