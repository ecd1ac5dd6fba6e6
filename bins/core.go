package bins

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// Core has the methods that search and change the Bins, compiled for a memory in
// mode M. A reader can ignore the mode, which changes only their speed.
type Core[M chunk.Mode] struct{ *Bins }

// mem and events return the fields of those names, as mode M has them.

func (b Core[M]) mem() chunk.Words { return b.Bins.mem.Words(len(*new(M))) }

func (b Core[M]) events() *event.Stream {
	if len(*new(M)) != 0 {
		return nil
	}
	return b.Bins.events
}
