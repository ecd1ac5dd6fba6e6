package heap

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// The errors of a heap, for [errors.Is].
var (
	// ErrOutOfMemory is where C's allocator returns NULL.
	ErrOutOfMemory = system.ErrOutOfMemory
	// ErrOverflow is for a size that no word can hold. It is also an [ErrOutOfMemory].
	ErrOverflow = fmt.Errorf("%w: the size does not fit in a word", ErrOutOfMemory)
	// ErrHostMemory is for a request that the simulated machine had room for, and
	// the real one had not. It is also an [ErrOutOfMemory].
	ErrHostMemory = system.ErrHostMemory
	// ErrBadPointer is for a pointer that cannot be any chunk's.
	ErrBadPointer = errors.New("bad pointer")
	// ErrUnmapped is for memory that the system has not handed out.
	ErrUnmapped = system.ErrUnmapped
	// ErrCorrupt matches every [*chunk.Fault], which names the damaged word.
	// A double free is one too: all that the allocator sees is a wrong tag.
	ErrCorrupt = chunk.ErrCorrupt
	// ErrClosed is for a call after [Heap.Close].
	ErrClosed = system.ErrClosed
)

// fail ends a request that cannot be served. It is not inlined, because Go then
// treats the branches that call it as rare.
//
//go:noinline
func (h *Heap) fail(cause error) error {
	if h.sys.Closed() {
		return ErrClosed
	}
	event.Emit(&h.events, event.Failed{Cause: cause})
	return cause
}
