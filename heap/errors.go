package heap

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
)

// The errors of a heap, for [errors.Is].
var (
	// ErrOutOfMemory is where C's allocator returns NULL.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrOverflow is for a size that no word can hold. It is also an [ErrOutOfMemory].
	ErrOverflow = fmt.Errorf("%w: the size does not fit in a word", ErrOutOfMemory)
	// ErrBadPointer is for a pointer that cannot be any chunk's.
	ErrBadPointer = errors.New("bad pointer")
	// ErrUnmapped is for memory that the system has not handed out.
	ErrUnmapped = errors.New("unmapped memory")
	// ErrCorrupt matches every [*chunk.Fault], which names the damaged word.
	// A double free is one too: all that the allocator sees is a wrong tag.
	ErrCorrupt = chunk.ErrCorrupt
	// ErrClosed is for a call after [Heap.Close].
	ErrClosed = errors.New("the heap is closed")
)

// fail ends a request that cannot be served.
func (h *Heap) fail(cause error) error {
	if h.closed {
		return ErrClosed
	}
	chunk.Emit(&h.mem, Failed{Cause: cause})
	return cause
}

func (h *Heap) unmapped(a Addr, size uint64) error {
	if h.closed {
		return ErrClosed
	}
	return fmt.Errorf("%w: %d bytes at %v", ErrUnmapped, size, a)
}
