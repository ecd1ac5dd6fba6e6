package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// core has the methods that malloc, free and realloc spend their time in, compiled
// for a heap in mode M. A reader can take it for the Heap, since the mode changes
// only their speed. The rarer calls use the general core, which Heap embeds.
type core[M chunk.Mode] struct{ *Heap }

// mem, bins and events return the heap's fields of those names, as mode M has them.

func (h core[M]) mem() chunk.Words { return h.Heap.mem.Words(len(*new(M))) }

func (h core[M]) bins() bins.Core[M] { return bins.Core[M]{Bins: &h.Heap.bins} }

func (h core[M]) events() *event.Stream {
	if len(*new(M)) != 0 {
		return nil
	}
	return &h.Heap.events
}
