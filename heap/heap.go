package heap

import (
	"maps"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// Addr is an address in the arena. Zero is NULL.
type Addr = chunk.Addr

type span = chunk.Span

// Heap is one allocator with its arena. It keeps no list of its chunks: their
// tags and links are in the arena and nowhere else.
type Heap struct {
	mem    chunk.Memory
	events event.Stream
	bins   bins.Bins
	top    span // zero until the first segment
	dv     span // zero when there is none

	trimMark     uint64 // a free that makes top larger than this trims it
	untilRelease int    // frees into tree bins before the next look for unused segments
	served       [decision.SourceCount]uint64

	sys           system.System
	contiguous    bool       // the break has never failed
	segments      []*Segment // oldest first; top is in the last
	segmentAt     map[Addr]*Segment
	mappings      map[chunk.Chunk]region
	footprint     uint64
	peakFootprint uint64

	options       Options
	description   *Description // nil until it is asked for
	reserve       uint64       // bytes held back after top, dlmalloc's TOP_FOOT_SIZE
	granularity   uint64
	trimThreshold uint64
	mmapThreshold uint64
	v286          bool
}

// New returns an empty heap. Call [Heap.Close] to give its arena back.
func New(options Options) (*Heap, error) {
	options, err := options.Resolve()
	if err != nil {
		return nil, err
	}
	arena, err := system.NewArena(options.Arena, options.Memory, options.Discard)
	if err != nil {
		return nil, err
	}
	h := new(Heap)
	h.start(options, arena)
	return h, nil
}

// Reset empties the heap and undoes [Heap.Mallopt] and [Heap.Observe]. The
// arena keeps its bytes, as a machine's memory would.
func (h *Heap) Reset() {
	if !h.sys.Closed() {
		h.start(h.options, h.sys.Arena)
	}
}

func (h *Heap) start(options Options, arena system.Arena) {
	*h = Heap{
		contiguous:    true,
		segmentAt:     map[Addr]*Segment{},
		mappings:      map[chunk.Chunk]region{},
		untilRelease:  releaseInterval,
		options:       options,
		granularity:   PageSize,
		trimThreshold: defaultTrimThreshold,
		mmapThreshold: defaultMmapThreshold,
		v286:          options.Version == V286,
	}
	h.sys = system.New(arena, options.Limit, &h.mem, chunk.NewLayout(options.Bits, uint64(options.Align), options.Footers))
	h.sys.SkipPayloads = options.SkipPayloads
	h.bins = bins.New(&h.mem, &h.events)
	h.reserve = h.alignmentGap() + h.recordSize() + h.mem.MinSize
}

// Clone returns a copy of the heap that goes its own way, as after a fork. Its
// arena is memory, which must hold a copy of this one's, or a new copy if that is
// nil. It has no observer.
func (h *Heap) Clone(memory []byte) (Allocator, error) {
	twin := new(*h)
	var err error
	if twin.sys, err = h.sys.Clone(memory, &twin.mem); err != nil {
		return nil, err
	}
	twin.events, twin.options.Memory = event.Stream{}, memory
	twin.bins = h.bins.Clone(&twin.mem, &twin.events)
	twin.mappings, twin.segments, twin.segmentAt = maps.Clone(h.mappings), nil, map[Addr]*Segment{}
	for _, segment := range h.segments {
		twin.addSegment(*segment)
	}
	return twin, nil
}

// Close gives the arena back to the host. Later calls fail with [ErrClosed],
// and slices from [Heap.Bytes] must not be used again.
func (h *Heap) Close() error {
	err := h.sys.Close()
	*h = Heap{mem: chunk.Memory{Layout: h.mem.Layout}, options: h.options}
	return err
}

// Options returns the heap's settings, with the defaults filled in.
func (h *Heap) Options() Options { return h.options }

// Layout returns the sizes that follow from the settings.
func (h *Heap) Layout() *chunk.Layout { return new(h.mem.Layout) }

// Observe sends every later event to observer, or stops doing so if it is
// nil. The events are those of packages event, decision and bins.
func (h *Heap) Observe(observer event.Observer) { h.events.Observe(&h.mem, observer) }

// Bytes returns the size bytes at a, as a window onto the arena. Like a C
// pointer it knows nothing of chunks: the only error is for memory that the
// system has not handed out, where a real program would crash.
func (h *Heap) Bytes(a Addr, size uint64) ([]byte, error) { return h.sys.Window(a, size) }

// Memory returns the arena as words, for looking at tags and links. Its Peek takes
// any address, but its methods that take a chunk do not check it.
func (h *Heap) Memory() *chunk.Memory { return &h.mem }

// Arena returns all of the machine's memory, handed out or not. On Windows and
// in WebAssembly only what has been handed out may be touched, through [Heap.Bytes].
func (h *Heap) Arena() []byte { return h.sys.Bytes }

// Word returns one word of a chunk or of a bin's head, whatever it holds. It
// reports false if the word lies outside the arena.
func (h *Heap) Word(c chunk.Chunk, f chunk.Field) (uint64, bool) {
	if uint64(c) >= h.options.Arena {
		return 0, false
	}
	return h.mem.Peek(h.mem.FieldAddr(c, f))
}
