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
//     an unchecked one they are inferred from its traces (trail.go).
//  2. Writes run upwards, so before a wrong tag is reported, what lies directly
//     below it is inspected. If the write started there, rule 1 then covers the tag.
//  3. A link is wrong when the word that should point back does not. Either may
//     be the one that was overwritten, so the other end is inspected first.
//  4. Anything else that is wrong in a block or in a free chunk is a new finding.
//  5. Two sorts of fault accuse words that may be whole, so after a known mistake they
//     are its consequences: those of a walk that has passed a wrong size, and those of
//     a chunk that its bin has lost track of.

// damage is what is known to have happened to the allocator's own words.
type damage struct {
	tagsHit       bool        // so a walk may pass a wrong size
	freeChunksHit bool        // so a bin may lose track of a chunk
	cause         *Finding    // of the latest fault; nil if that was ignored
	following     []heap.Addr // the links that rule 3 is looking into
	lostTrails    lostTrails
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
		if t.headIsNewlyWrong(r) {
			t.resumeTrail(r)
		}
		if t.headIsNewlyWrong(r) {
			t.reportHead(r)
		}
		t.tagsHit = t.tagsHit || t.headOf(r) != r.head
		t.inspectPattern(r)
		below = r
	}
}

func (t *Tracker) headIsNewlyWrong(r *record) bool {
	if t.headOf(r) == r.head {
		return false
	}
	head, _ := t.extent(r)
	_, known := t.reportedWord(head)
	return !known
}

func (t *Tracker) reportHead(r *record) {
	head, _ := t.extent(r)
	t.cause = t.report(HeapCorruption, r.id, head, func(f *Finding) {
		f.Block, f.Addr, f.Noticed, f.cause = t.block(r), head, true, t.headFault(r)
		f.Message = fmt.Sprintf("the head of %v was overwritten, by an underrun or a stray write; %v", f.Block, f.cause)
	})
	t.remember(head, r.addr, t.cause)
	if t.Guard() == 0 { // else the guard shows whether the write went on
		t.followBlocks(t.trailOf(head, r.addr, t.cause), r)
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
			_, hit := t.reportedWord(head)
			unconfirmed, t.tagsHit = true, t.tagsHit || hit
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
	if r := t.blockBehind(fault); r != nil {
		t.inspect(r)
		t.findCause(fault)
		return
	}
	if slices.Contains(t.following, fault.Addr) {
		return
	}
	isConsequence := t.isConsequence(fault, unconfirmed)
	t.tagsHit, t.freeChunksHit = true, true
	if below := t.blockBelow(fault.Addr); below != nil && t.headOf(below) == below.head {
		t.inspectPattern(below) // rule 2
	}
	if fault.Field.IsLink() && !t.findCause(fault) {
		t.inspectOtherEnd(fault)
	}
	if !t.findCause(fault) && !isConsequence {
		t.reportFault(fault)
	}
}

// inspectOtherEnd is rule 3.
func (t *Tracker) inspectOtherEnd(link *chunk.Fault) {
	t.following = append(t.following, link.Addr)
	t.inspectAround(link.Other)
	// An earlier fault nearby may have kept that inspection from the chunk itself.
	if _, own := t.heap.CheckNext(chunk.Span{Chunk: chunk.Chunk(link.Found)}); own != nil && own.Addr == link.Other && own.Field.IsLink() {
		t.blame(own, false)
	}
	t.following = t.following[:len(t.following)-1]
}

// isConsequence is rule 5. A lost chunk shows in its parent, or in its bin's head.
func (t *Tracker) isConsequence(fault *chunk.Fault, unconfirmed bool) bool {
	return t.tagsHit && unconfirmed && !fault.Field.IsLink() ||
		t.freeChunksHit && (fault.Field == chunk.Parent || fault.Addr < chunk.Reserved)
}

// findCause is rule 1 for either word of a fault. It sets t.cause, if it finds one.
func (t *Tracker) findCause(fault *chunk.Fault) bool {
	for _, word := range [...]heap.Addr{fault.Addr, fault.Other} {
		if cause, ok := t.reportedWord(word); ok {
			t.cause = cause
			return true
		}
	}
	return false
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
					t.aboutFreed(f, old)
					f.Message += fmt.Sprintf("; that word was last part of %v, which %s", f.Block, old.fate())
				}
			}
		})
	}
	t.remember(fault.Addr, end, t.cause)
	if fault.Other != 0 && !fault.Field.IsLink() { // a head and its foot, of which either may be wrong
		t.rememberFields(min(fault.Addr, fault.Other), t.cause)
	}
	if t.blockWithHead(fault.Addr) == nil {
		t.followChunks(t.trailOf(fault.Addr, end, t.cause), fault.Addr, fault.Addr)
	}
}

// blameCall accounts for a call of the allocator that gave up, while it was
// working on the chunk at p, if that is not 0.
func (t *Tracker) blameCall(fault *chunk.Fault, p heap.Addr) {
	// The call may have got half-way, so rule 5 holds for what lies around its fault.
	t.freeChunksHit = t.freeChunksHit || fault.Field != chunk.Parent
	found := t.findCause(fault) || t.inspectAround(t.headAddr(fault.Chunk)) || t.inspectAround(p-heap.Addr(t.mem.Word)-1)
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
