package tracker

import (
	"iter"
	"slices"
)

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
