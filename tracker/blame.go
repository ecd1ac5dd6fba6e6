package tracker

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// One stray write can damage a guard, the next head, and all that lies behind it,
// and any of them may be noticed first. Each mistake must be one finding: no more,
// and no fewer. These rules see to that.
//
//  1. A wrong byte is old news if it still holds what a reported mistake wrote
//     there (reported.go). For a checked write those bytes are known exactly. For
//     an unchecked one they are found by following its traces upwards (trail.go).
//  2. Writes run upwards, so before a wrong tag is reported, what lies directly
//     below it is inspected. If the write started there, rule 1 then covers the tag.
//  3. A link is wrong when the word that should point back does not. Either may
//     be the one that was overwritten, so the other end is inspected first.
//  4. Anything else that is wrong in a block or in a free chunk is a new finding.
//  5. Once a free chunk has been hit, the allocator can lose track of others whose
//     own words are whole. Faults of that sort are consequences, not findings.

// damage is what is known to have happened to the allocator's own words.
type damage struct {
	tagsHit       bool     // so a walk of the heap may lose its way
	freeChunksHit bool     // so rule 5 applies
	cause         *Finding // of the latest fault; nil if that was ignored
	following     []heap.Addr
}

// inspect accounts for all that is wrong with a block, live or in quarantine.
func (t *Tracker) inspect(r *record) {
	// Rule 2, as a loop, since one write can wreck millions of heads.
	run := []*record{r}
	for t.headIsNewlyWrong(r) {
		head, _ := t.extent(r)
		if r = t.blockBelow(head - 1); r == nil {
			break
		}
		run = append(run, r)
	}
	var below *record
	for _, r := range slices.Backward(run) {
		if t.headIsNewlyWrong(r) {
			t.inspectFreeChunks(below, r.addr)
		}
		if t.headIsNewlyWrong(r) && !t.resumeTrail(r) {
			t.reportHead(r)
		}
		t.inspectPattern(r)
		below = r
	}
}

func (t *Tracker) headIsNewlyWrong(r *record) bool {
	if t.headOf(r) == r.head {
		return false
	}
	head, _ := t.extent(r)
	t.tagsHit = true
	return !t.wordIsReported(head)
}

func (t *Tracker) reportHead(r *record) {
	head, _ := t.extent(r)
	t.cause = t.report(HeapCorruption, r.id, head, func(f *Finding) {
		f.Block, f.Addr, f.Noticed, f.cause = t.block(r), head, true, t.headFault(r)
		f.Message = fmt.Sprintf("the head of %v was overwritten, by an underrun or a stray write; %v", f.Block, f.cause)
	})
	t.remember(head, r.addr, t.cause)
	if t.Guard() == 0 { // else the guard shows whether the write went on
		t.trailOf(head, r.addr, t.cause).throughBlocks(r)
	}
}

// inspectFreeChunks accounts for the chunks that follow a block, up to the next.
// If below is nil, or lies in another segment than addr, it starts with the first
// chunk of addr's segment. It reports whether there is any fault, new or old.
func (t *Tracker) inspectFreeChunks(below *record, addr heap.Addr) bool {
	unconfirmed := false
	for c, fault := range t.chunksAfter(below, addr) {
		if fault != nil {
			t.blame(fault, unconfirmed)
			return true
		}
		// No record vouches for this one's size, so what follows may be no chunk.
		if head := t.headAddr(c.Chunk); c.State == heap.Live && t.blockWithHead(head) == nil {
			unconfirmed, t.tagsHit = true, t.tagsHit || t.wordIsReported(head)
		}
	}
	return false
}

// inspectAround inspects the block that addr lies in or after, and the free
// chunks that follow it. It reports whether those have any fault.
func (t *Tracker) inspectAround(addr heap.Addr) bool {
	if t.window(addr, 1) == nil {
		return false
	}
	below := t.blockBelow(addr)
	if below != nil {
		t.inspect(below)
	}
	return t.inspectFreeChunks(below, addr)
}

// blame accounts for a fault. It is unconfirmed if it comes from a walk or a call
// that may have been led astray, and not from a look at the chunk itself.
func (t *Tracker) blame(fault *chunk.Fault, unconfirmed bool) {
	isConsequence := t.freeChunksHit && (fault.Field == chunk.Parent || fault.Addr < chunk.Reserved) ||
		t.tagsHit && unconfirmed && !fault.Field.IsLink() // rule 5
	if slices.Contains(t.following, fault.Addr) {
		return
	}
	if t.isInBlock(fault) {
		t.inspect(t.blockWithHead(t.headAddr(fault.Chunk)))
		return
	}
	t.tagsHit, t.freeChunksHit = true, true
	if below := t.blockBelow(fault.Addr); below != nil && t.headOf(below) == below.head {
		t.inspectPattern(below) // rule 2
	}
	if fault.Field.IsLink() && !t.isExplained(fault) { // rule 3
		t.following = append(t.following, fault.Addr)
		t.inspectAround(fault.Other)
		if _, own := t.heap.CheckNext(chunk.Span{Chunk: chunk.Chunk(fault.Found)}); own != nil && own.Addr == fault.Other && own.Field.IsLink() {
			t.blame(own, false) // an earlier fault has hidden that chunk from the inspection
		}
		t.following = t.following[:len(t.following)-1]
	}
	if !t.isExplained(fault) && !isConsequence {
		t.reportFault(fault)
	}
}

func (t *Tracker) isExplained(fault *chunk.Fault) bool {
	return t.wordIsReported(fault.Addr) || t.wordIsReported(fault.Other)
}

func (t *Tracker) blockWithHead(addr heap.Addr) *record {
	if r := t.blockBelow(addr); r != nil && r.addr == addr+heap.Addr(t.mem.Word) {
		return r
	}
	return nil
}

func (t *Tracker) reportFault(fault *chunk.Fault) {
	end := fault.Addr + heap.Addr(t.mem.Word)
	if r := t.blockWithHead(end); r != nil && t.headIsNewlyWrong(r) { // an underrun of r, as far as anyone can tell
		t.reportHead(r)
	} else {
		t.cause = t.report(HeapCorruption, 0, fault.Addr, func(f *Finding) {
			f.Addr, f.Noticed, f.Message, f.cause = fault.Addr, true, fault.Error(), fault
			if _, owner := t.blockAround(fault.Addr); owner == nil {
				if old := t.findFreed(At(fault.Addr)); old != nil {
					t.concern(f, old)
					f.Message += fmt.Sprintf("; that word was last part of %v, which %s", f.Block, old.fate())
				}
			}
		})
	}
	trail := t.trailOf(fault.Addr, end, t.cause)
	t.remember(fault.Addr, end, trail.cause)
	if fault.Other != 0 && !fault.Field.IsLink() { // a head and its foot, of which either may be wrong
		trail.rememberFields(min(fault.Addr, fault.Other))
	}
	if t.blockWithHead(fault.Addr) == nil {
		trail.throughChunks(fault.Addr, fault.Addr)
	}
}

// blameCall accounts for a call of the allocator that gave up, while it was
// working on the chunk at p, if that is not 0.
func (t *Tracker) blameCall(fault *chunk.Fault, p heap.Addr) {
	// The call may have got half-way, so rule 5 holds for what lies around its fault.
	t.freeChunksHit = t.freeChunksHit || fault.Field != chunk.Parent
	found := t.isExplained(fault) || t.inspectAround(t.headAddr(fault.Chunk)) || t.inspectAround(p-heap.Addr(t.mem.Word)-1)
	if !found || fault.Field.IsLink() {
		t.blame(fault, true)
	}
	t.tagsHit, t.freeChunksHit = true, true
}

// tooDamaged returns the error of an allocation that ran into a fault.
func (t *Tracker) tooDamaged(fault *chunk.Fault) error {
	t.blameCall(fault, 0)
	switch cause := t.cause; {
	case cause == nil || cause.Kind == HeapCorruption:
		return fault
	case cause.Block.ID == 0:
		return fmt.Errorf("after the %s at %v: %w", string(cause.Kind), cause.Addr, fault)
	default:
		return fmt.Errorf("after the %s of block %s: %w", string(cause.Kind), cause.Block.Label(), fault)
	}
}
