package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// Addr is an address in the arena. Zero is NULL.
type Addr = chunk.Addr

type span = chunk.Span

// Heap is one allocator with its arena. It keeps no list of its chunks: their
// tags and links are in the arena and nowhere else.
type Heap struct {
	mem  chunk.Memory
	bins bins.Bins
	top  span // zero until the first segment
	dv   span // zero when there is none

	trimMark     uint64      // a free that makes top larger than this trims it
	untilRelease int         // frees into tree bins before the next release pass
	rover        chunk.Chunk // where a textbook fit's last scan stopped
	served       [SourceCount]uint64

	sys           system.System
	contiguous    bool       // the break has never failed
	segments      []*Segment // oldest first; top is in the last
	segmentAt     map[Addr]*Segment
	mappings      map[chunk.Chunk]region
	footprint     uint64
	peakFootprint uint64

	options       Options
	foot          uint64 // bytes held back after top, dlmalloc's TOP_FOOT_SIZE
	granularity   uint64
	trimThreshold uint64
	mmapThreshold uint64
	v286          bool
	closed        bool
}

// New returns an empty heap. Call [Heap.Close] to give its arena back.
func New(options Options) (*Heap, error) {
	options, err := options.Resolve()
	if err != nil {
		return nil, err
	}
	var arena system.Arena
	if options.Memory != nil {
		arena = system.Borrow(options.Memory[:options.Arena])
	} else if arena, err = system.Reserve(options.Arena); err != nil {
		return nil, err
	}
	h := new(Heap)
	h.start(options, arena)
	return h, nil
}

// Reset empties the heap and undoes [Heap.Mallopt] and [Heap.Observe]. The
// arena keeps its bytes, as a machine's memory would.
func (h *Heap) Reset() {
	if !h.closed {
		h.start(h.options, h.sys.Arena)
	}
}

func (h *Heap) start(options Options, arena system.Arena) {
	*h = Heap{
		mem:           chunk.NewMemory(arena.Bytes, chunk.NewLayout(options.Bits, uint64(options.Align), options.Footers)),
		sys:           system.New(arena),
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
	h.bins = bins.New(&h.mem)
	h.foot = h.alignmentGap() + h.recordSize() + h.mem.MinSize
	if options.Fit != FitDlmalloc {
		h.bins.List = new(bins.List)
	}
}

// Close gives the arena back to the host. Later calls fail with [ErrClosed],
// and slices from [Heap.Bytes] must not be used again.
func (h *Heap) Close() error {
	arena := h.sys.Arena
	*h = Heap{mem: chunk.Memory{Layout: h.mem.Layout}, options: h.options, closed: true}
	return arena.Release()
}

// Options returns the heap's settings, with the defaults filled in.
func (h *Heap) Options() Options { return h.options }

// Layout returns the sizes that follow from the settings.
func (h *Heap) Layout() *chunk.Layout {
	layout := h.mem.Layout
	return &layout
}

// Observe sends every later event to observer, or stops doing so if it is
// nil. The events are the types of events.go, those of package bins, and
// [chunk.Wrote].
func (h *Heap) Observe(observer chunk.Observer) { h.mem.Observe(observer) }

// Bytes returns the size bytes at a, as a window onto the arena. Like a C
// pointer it knows nothing of chunks: the only error is for memory that the
// system has not handed out, where a real program would crash.
func (h *Heap) Bytes(a Addr, size uint64) ([]byte, error) {
	if !h.sys.Owns(a, size) {
		return nil, h.unmapped(a, size)
	}
	return h.sys.Bytes[a:][:size:size], nil
}

// Arena returns all of the machine's memory, handed out or not.
func (h *Heap) Arena() []byte { return h.sys.Bytes }

// Word returns one word of a chunk or of a bin's head, whatever it holds. It
// reports false if the word lies outside the arena.
func (h *Heap) Word(c chunk.Chunk, f chunk.Field) (uint64, bool) {
	if size := Addr(len(h.sys.Bytes)); Addr(c) >= size || h.mem.FieldAddr(c, f+1) > size {
		return 0, false
	}
	return h.mem.Get(c, f), true
}
