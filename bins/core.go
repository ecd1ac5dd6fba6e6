package bins

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// Core has the methods that search and change the Bins, compiled for a memory in
// mode M. The mode changes only their speed, and [chunk.General] is always right.
type Core[M chunk.Mode] struct{ *Bins }

// In a Core's methods, b.mem() and b.events() stand for the fields of those names.
// len(*new(M)) is the mode's length: 32, 64, or 0 for the general one.

func (b Core[M]) mem() chunk.Words { return b.Bins.mem.Words(len(*new(M))) }

func (b Core[M]) events() *event.Stream {
	if len(*new(M)) != 0 {
		return nil
	}
	return b.Bins.events
}
