package tracker

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// One stray write can damage a guard, the next head, and all that lies behind
// it, and any of them may be noticed first. This file traces a damaged tag or
// link back to its cause, so that one mistake is one finding.

// blameHead accounts for a block whose head is not as it was left. It returns
// the finding if that is new.
func (t *Tracker) blameHead(r *record) *Finding {
	head, _ := t.extent(r)
	return t.blame(r.id, head, func(f *Finding) {
		f.Block, f.cause = t.block(r), t.headFault(r)
		f.Message = fmt.Sprintf("the head of %v was overwritten, by an underrun or a stray write; %v", f.Block, f.cause)
	})
}

// blameFaults is blameHead for what the heap has found wrong with itself.
func (t *Tracker) blameFaults(faults ...*chunk.Fault) *Finding {
	if t.damage.known && t.damage.linksWhole {
		// A wrong head does not explain a broken link.
		if faults = slices.DeleteFunc(faults, func(f *chunk.Fault) bool { return !isLink(f) }); len(faults) == 0 {
			return nil
		}
		t.damage = damage{}
	}
	addr := faults[0].Addr
	if _, r := t.blockAround(addr); r != nil && t.headOf(r) != r.head {
		return t.blameHead(r)
	}
	return t.blame(0, addr, func(f *Finding) {
		f.Message, f.cause = faults[0].Error(), faults[0]
		if len(faults) > 1 {
			f.Message += fmt.Sprintf(" (and %s)", plural(len(faults)-1, "more fault"))
		}
		if _, owner := t.blockAround(addr); owner == nil {
			if old := t.history.find(At(addr)); old != nil {
				t.concern(f, old)
				f.Message += fmt.Sprintf("; that word was last part of %v, which %s", f.Block, old.fate())
			}
		}
	})
}

// blameCall is blameFaults for a call of the allocator that gave up. It may
// have got half-way, and left links broken.
func (t *Tracker) blameCall(fault *chunk.Fault) *Finding {
	finding := t.blameFaults(fault)
	t.damage.linksWhole = false
	return finding
}

// blame puts a damaged word down to a known mistake, else to an overrun that
// the guards give away, and else reports it as corruption.
func (t *Tracker) blame(id uint64, word heap.Addr, describe func(*Finding)) *Finding {
	if t.damage.known {
		return nil
	}
	for _, r := range t.suspects() {
		if t.headOf(r) == r.head { // else it is a victim itself
			t.reportOverrun(r)
		}
	}
	if !t.damage.known {
		t.damage.blame(t.report(HeapCorruption, id, word, func(f *Finding) {
			f.Addr, f.Noticed = word, true
			describe(f)
		}))
	}
	return t.damage.cause
}

// damage is the first mistake that is known to have hit the allocator's own
// words. The allocator copies bad links about, so a fault can show far from
// that write, and all later faults are put down to it.
type damage struct {
	known      bool
	linksWhole bool     // so far it has touched only the heads of live blocks
	cause      *Finding // nil if it was ignored
	checks     int
}

// maxDamageChecks bounds the walks of the heap that stray writes can cause.
const maxDamageChecks = 16

func (d *damage) blame(finding *Finding) {
	if !d.known {
		d.known, d.cause = true, finding
	}
}

// assessDamage looks at whether the write behind a finding hit a tag or a link.
func (t *Tracker) assessDamage(finding *Finding) {
	d := &t.damage
	if d.checks++; d.checks > maxDamageChecks || d.known && !d.linksWhole {
		d.blame(finding)
		d.linksWhole = false
		return
	}
	faults := t.heap.Check()
	if len(faults) > 0 || t.anyHeadChanged() {
		d.blame(finding)
		d.linksWhole = !slices.ContainsFunc(faults, func(f *chunk.Fault) bool {
			_, r := t.blockAround(f.Addr)
			return r == nil || isLink(f)
		})
	}
}

func isLink(f *chunk.Fault) bool { return f.Field.IsLink() }

func (t *Tracker) anyHeadChanged() bool {
	for _, r := range t.records.all() {
		if t.headOf(r) != r.head {
			return true
		}
	}
	return false
}

// tooDamaged returns the error of an allocation that ran into a fault.
func (t *Tracker) tooDamaged(fault *chunk.Fault) error {
	t.blameCall(fault)
	switch cause := t.damage.cause; {
	case cause == nil || cause.Kind == HeapCorruption:
		return fault
	case cause.Block.ID == 0:
		return fmt.Errorf("after the %s at %v: %w", string(cause.Kind), cause.Addr, fault)
	default:
		return fmt.Errorf("after the %s of block %s: %w", string(cause.Kind), cause.Block.Label(), fault)
	}
}
