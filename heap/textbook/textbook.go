// Package textbook is the allocator that courses teach before a real one, with
// real bytes in the arena. Its list, fit, order, tags and coalescing are
// parameters. By default it places every block where the implicit free list of
// Bryant and O'Hallaron's Computer Systems: A Programmer's Perspective does.
//
// The heap is one run of memory from sbrk, which never shrinks:
//
//	| padding | prologue | block | block | ... | block | epilogue |
//
// The prologue and the epilogue are marked allocated, so the first and the last
// block have neighbours like any other, and coalescing has no edge cases.
//
//	         allocated                       free
//	block -> | header: size | 1 |            | header: size | 0 |
//	  ptr -> | payload          |            | next, prev       |  with a list
//	         |                  |            |                  |
//	         | footer: a copy   |            | footer: a copy   |  see Tags
//
// Bit 0 of a header says that this block is allocated. In dlmalloc that bit is
// PINUSE, and tells of the chunk before.
//
// To read the source: block.go, malloc.go, search.go, free.go, list.go. As in
// package heap, no content of the arena makes a call panic or loop.
package textbook

import (
	"errors"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// Heap is one textbook allocator with its arena. It is a [heap.Allocator], for
// one goroutine at a time.
type Heap struct {
	mem    chunk.Memory
	events event.Stream
	sys    system.System

	first    chunk.Chunk // the block after the prologue
	epilogue chunk.Chunk
	rover    rover

	requests, examined, passed uint64
	freeBytes                  uint64

	options     Options
	description *heap.Description
}

// New returns a heap that has grown once, as after the book's mm_init. Call
// [Heap.Close] to give its arena back.
func New(options Options) (*Heap, error) {
	options, err := options.Resolve()
	if err != nil {
		return nil, err
	}
	arena, err := system.NewArena(options.Arena, options.Memory, options.Discard)
	if err != nil {
		return nil, err
	}
	h := &Heap{options: options, description: describe(options)}
	h.start(arena)
	return h, nil
}

func (h *Heap) start(arena system.Arena) {
	*h = Heap{options: h.options, description: h.description}
	h.sys = system.New(arena, h.options.Limit, &h.mem, h.options.layout())
	h.sys.SkipPayloads = h.options.SkipPayloads
	for _, list := range h.description.Lists {
		h.mem.Store(list.First, 0)
	}
	h.sys.Sbrk(h.options.startSize())
	h.first = h.mem.ChunkOf(h.sys.Break())
	h.epilogue = h.first
	h.markAllocated(h.prologue(), h.mem.PrevFlag)
	h.markEpilogue(h.mem.PrevFlag)
	_, _ = h.grow(h.mem.MinSize) // if there is no room, the first malloc will say so
}

// Reset makes the heap as [New] left it, and undoes [Heap.Observe].
func (h *Heap) Reset() {
	if !h.sys.Closed() {
		h.start(h.sys.Arena)
	}
}

// Clone returns a copy of the heap that goes its own way, as after a fork. Its
// arena is memory, which must hold a copy of this one's. It has no observer.
func (h *Heap) Clone(memory []byte) (heap.Allocator, error) {
	twin := new(*h)
	var err error
	if twin.sys, err = h.sys.Clone(memory, &twin.mem); err != nil {
		return nil, err
	}
	twin.events, twin.options.Memory = event.Stream{}, memory
	return twin, nil
}

// Close gives the arena back to the host. Later calls fail with [heap.ErrClosed].
func (h *Heap) Close() error {
	h.mem, h.first, h.epilogue = chunk.Memory{Layout: h.mem.Layout}, 0, 0
	return h.sys.Close()
}

// Options returns the heap's settings, with the defaults filled in.
func (h *Heap) Options() Options { return h.options }

// Layout returns the sizes that follow from the settings.
func (h *Heap) Layout() *chunk.Layout { return new(h.mem.Layout) }

// Memory returns the arena as words, for looking at tags and links.
func (h *Heap) Memory() *chunk.Memory { return &h.mem }

// Bytes returns the size bytes at a, as [heap.Heap.Bytes] does.
func (h *Heap) Bytes(a heap.Addr, size uint64) ([]byte, error) { return h.sys.Window(a, size) }

// Observe sends every later event to observer, or stops doing so if it is nil.
// The events are those of this package and of package event.
func (h *Heap) Observe(observer event.Observer) { h.events.Observe(&h.mem, observer) }

// Break returns the end of the heap.
func (h *Heap) Break() heap.Addr { return h.sys.Break() }

// Footprint returns the size of the heap.
func (h *Heap) Footprint() uint64 { return uint64(max(h.sys.Break(), chunk.Reserved) - chunk.Reserved) }

// MaxFootprint is Footprint, since the heap never shrinks.
func (h *Heap) MaxFootprint() uint64 { return h.Footprint() }

// Searches returns how many searches there have been, and how many blocks they
// visited. The second is what limits an allocator's throughput.
func (h *Heap) Searches() (requests, examined uint64) { return h.requests, h.examined }

// Passed returns how many blocks were walked past to keep lists in address order.
func (h *Heap) Passed() uint64 { return h.passed }

// fail ends a request that cannot be served.
func (h *Heap) fail(cause error) error {
	if errors.Is(cause, heap.ErrOutOfMemory) {
		event.Emit(&h.events, event.Failed{Cause: cause})
	}
	return cause
}
