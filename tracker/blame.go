package tracker

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker/words"
)

// One stray write can damage a guard, the next head, and all that lies behind
// it, and any of them may be noticed first. This file traces a damaged tag or
// link back to its cause, so that one mistake is one finding.

// culprit returns the live block whose overrun reached c, or nil.
func (t *Tracker) culprit(c chunk.Chunk) (found *record) {
	for addr := heap.Addr(c); uint64(addr) < t.heap.Options().Arena; {
		_, r := t.blockBefore(addr)
		if r == nil || !t.guardDamaged(r) || t.nextFault(r) == nil && !t.layout.Footers {
			break
		}
		found = r
		if t.headOf(r) == r.head {
			break
		}
		addr = heap.Addr(t.span(r).Chunk) // it is a victim itself
	}
	return found
}

// accountFor finds the one mistake behind faults that were met together,
// perhaps on the way from the chunk origin. It returns the finding for it as
// cause, and also as fresh if it was made just now.
func (t *Tracker) accountFor(faults []*chunk.Fault, origin chunk.Chunk) (fresh, cause *Finding) {
	// A broken link or size shows at one end and may have been damaged at the other.
	suspects := []chunk.Chunk{origin}
	for _, fault := range faults {
		suspects = append(suspects, fault.Chunk)
		if fault.Field > chunk.Head {
			suspects = append(suspects, chunk.Chunk(fault.Found))
		}
	}
	for _, c := range suspects {
		if stray := t.strayAt(c, faults); stray != nil {
			return nil, stray.finding
		}
	}
	for _, c := range suspects {
		if r := t.culprit(c); r != nil {
			if finding := t.reportOverrun(r); finding != nil {
				return finding, finding
			}
			if stray := t.strays.covering(r.end(), t.Guard(), 0); stray != nil {
				return nil, stray.finding
			}
		}
	}
	finding := t.reportCorruption(faults)
	return finding, finding
}

// strayAt returns a known write over the tags of c or, if a link is at fault,
// over its links.
func (t *Tracker) strayAt(c chunk.Chunk, faults []*chunk.Fault) *stray {
	first, last := chunk.Head, chunk.Head
	for _, fault := range faults[:min(len(faults), 8)] {
		first, last = min(first, fault.Field), max(last, fault.Field)
	}
	if last > chunk.Head {
		last = chunk.Index
	}
	if head, _ := t.heap.Word(c, chunk.Head); !chunk.Tag(head).PrevInUse() {
		first = chunk.PrevFoot
	}
	return t.strays.covering(t.layout.FieldAddr(c, first), uint64(last-first+1)*t.layout.Word, 0)
}

func (t *Tracker) reportCorruption(faults []*chunk.Fault) *Finding {
	first := faults[0]
	addr := t.layout.FieldAddr(first.Chunk, first.Field)
	finding := t.report(HeapCorruption, 0, addr, func(f *Finding) {
		f.Addr, f.Noticed, f.Message, f.cause = addr, true, first.Error(), first
		if _, r := t.blockAround(addr); r != nil && t.span(r).Chunk == first.Chunk {
			f.Block = t.block(r)
			f.Message = fmt.Sprintf("the head of %v was overwritten, by an underrun or a stray write: %v", f.Block, first)
		} else if old := t.history.find(At(addr)); old != nil && r == nil {
			t.concern(f, old)
			f.Message += fmt.Sprintf("; that word was last part of %v, which %s", f.Block, old.fate())
		}
		if len(faults) > 1 {
			f.Message += fmt.Sprintf(" (and %s)", words.Count(len(faults)-1, "more fault"))
		}
	})
	for _, fault := range faults {
		word := t.layout.FieldAddr(fault.Chunk, fault.Field)
		t.strays.add(word, word+heap.Addr(t.layout.Word), 0, 0, finding)
	}
	return finding
}

// tooDamaged returns the error of an allocation that ran into a fault.
func (t *Tracker) tooDamaged(fault *chunk.Fault) error {
	_, cause := t.accountFor([]*chunk.Fault{fault}, 0)
	switch {
	case cause == nil || cause.Kind == HeapCorruption:
		return fault
	case cause.Block.ID == 0:
		return fmt.Errorf("after the %s at %v: %w", cause.Kind, cause.Addr, fault)
	}
	return fmt.Errorf("after the %s of block %s: %w", cause.Kind, cause.Block.Label(), fault)
}
