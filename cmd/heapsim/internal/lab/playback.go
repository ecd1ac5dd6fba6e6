package lab

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/shared"
	"github.com/heapsim/heapsim/heap"
)

// A playback presents a recorded run as one more [heap.Allocator], so that the
// narration and the page need no case for it. Its blocks are bare payloads,
// with opaque gaps between them. Whatever call is made of it, it plays the next.
type playback struct {
	next func() (heap.Addr, error)

	description heap.Description
	memory      chunk.Memory
	arena       *shared.Memory // since only the touched pages of that cost anything
	events      event.Stream
	segment     heap.Segment
	footprint   uint64

	payloads *btree.BTreeG[chunk.Span]
	sizes    map[chunk.Chunk]uint64   // as asked for, where a span is whole words
	written  *btree.BTreeG[heap.Addr] // the words outside payloads that the allocator has changed
}

func newPlayback(name string, base, limit, word, align uint64) (*playback, error) {
	arena, err := shared.New("heapsim-playback", base+limit+heap.PageSize)
	if err != nil {
		return nil, err
	}
	return &playback{
		description: heap.Description{Name: name, Noun: "block"},
		memory:      chunk.NewMemory(arena.Bytes, chunk.Layout{Word: word, Align: align, MinSize: word, MaxWord: 1<<(8*word) - 1}),
		arena:       arena,
		segment:     heap.Segment{Base: heap.Addr(base)},
		payloads:    btree.NewBTreeG(func(a, b chunk.Span) bool { return a.Chunk < b.Chunk }),
		sizes:       map[chunk.Chunk]uint64{},
		written:     btree.NewBTreeG(cmp.Less[heap.Addr]),
	}, nil
}

// A remark is an event that is its own sentence.
type remark struct {
	event.Decision
	sentence string
}

func (r remark) Sentence() string { return r.sentence }

func (p *playback) tell(sentence string) { event.Emit(&p.events, remark{sentence: sentence}) }

// spanAt returns the payload or the gap that has an address of the segment.
func (p *playback) spanAt(a heap.Addr) heap.ChunkInfo {
	at, start, end := chunk.Span{Chunk: chunk.Chunk(a)}, chunk.Chunk(p.segment.Base), chunk.Chunk(p.segment.End())
	var below chunk.Span
	p.payloads.Descend(at, func(s chunk.Span) bool { below = s; return false })
	if at.Chunk < below.Next() {
		return heap.ChunkInfo{Span: below, State: chunk.Live}
	}
	p.payloads.Ascend(at, func(s chunk.Span) bool { end = s.Chunk; return false })
	start = max(start, below.Next())
	return heap.ChunkInfo{Span: chunk.Span{Chunk: start, Size: uint64(end - start)}, State: chunk.Opaque}
}

// mark reports the payload or gap at an address, if that is in the segment.
func (p *playback) mark(a heap.Addr) {
	if p.segment.Base <= a && a < p.segment.End() {
		span := p.spanAt(a)
		event.Emit(&p.events, event.Marked{Span: span.Span, State: span.State})
	}
}

func (p *playback) grow(size uint64) {
	by := size - p.segment.Size
	p.segment.Size = size
	event.Emit(&p.events, event.Grew{How: event.Appended, Base: p.segment.Base, Size: size, By: by})
	p.mark(p.segment.End() - 1)
}

func (p *playback) place(a heap.Addr, size uint64) {
	s := chunk.Span{Chunk: chunk.Chunk(a), Size: min(chunk.RoundUp(size, p.memory.Word), uint64(p.segment.End()-a))}
	p.written.DeleteRange(a, heap.Addr(s.Next()), &btree.DeleteRangeOptions{NoReturn: true})
	p.payloads.Set(s)
	p.sizes[s.Chunk] = size
	for _, at := range []heap.Addr{a - 1, heap.Addr(s.Next())} {
		if p.spanAt(at).State == chunk.Opaque {
			p.mark(at)
		}
	}
	p.mark(a)
}

func (p *playback) release(a heap.Addr) {
	p.payloads.Delete(chunk.Span{Chunk: chunk.Chunk(a)})
	p.mark(a)
}

func (p *playback) write(a heap.Addr, value uint64) {
	old := p.memory.Load(a)
	p.memory.Store(a, value)
	event.Emit(&p.events, event.Wrote{Chunk: chunk.Chunk(a), Field: chunk.AnyField, Addr: a, Old: old, New: value})
	if a < p.segment.End() && p.spanAt(a).State == chunk.Opaque {
		p.written.Set(a)
	}
}

// fill writes the pattern of driver/payload.c.
func (p *playback) fill(a heap.Addr, block int, size uint64) {
	payload := p.memory.Bytes(a, size)
	var word [8]byte
	for seed := uint64(block) * 0xbf58476d1ce4e5b9; len(payload) > 0; seed += 0x9e3779b97f4a7c15 {
		binary.LittleEndian.PutUint64(word[:], seed|0x8080808080808080)
		payload = payload[copy(payload, word[:]):]
	}
}

// Parts shows each word of a gap that the allocator has changed, as these are
// its tags and links, past or present. Of many it shows those at the ends.
func (p *playback) Parts(s chunk.Span, state heap.State) []chunk.Part {
	const atEachEnd = 12
	start, end := heap.Addr(s.Chunk), heap.Addr(s.Next())
	parts := chunk.Parts{At: start}
	if state == chunk.Live {
		parts.Add(p.sizes[s.Chunk], "payload", chunk.UserBytes)
		parts.UpTo(end, chunk.Opaque.String(), chunk.Nothing)
		return parts.List
	}
	var low, high []heap.Addr
	p.written.Ascend(start, func(a heap.Addr) bool {
		if a < end {
			low = append(low, a)
		}
		return a < end && len(low) < atEachEnd
	})
	p.written.Descend(end-1, func(a heap.Addr) bool {
		if a > start {
			high = append(high, a)
		}
		return a > start && len(high) < atEachEnd
	})
	slices.Reverse(high)
	for _, a := range append(low, high...) {
		parts.UpTo(a, chunk.Opaque.String(), chunk.Nothing)
		parts.UpTo(min(end, a+heap.Addr(p.memory.Word)), "written", chunk.Number)
	}
	parts.UpTo(end, chunk.Opaque.String(), chunk.Nothing)
	return parts.List
}

func (p *playback) ChunksFrom(_ heap.Segment, start chunk.Chunk) iter.Seq2[heap.ChunkInfo, *chunk.Fault] {
	return func(yield func(heap.ChunkInfo, *chunk.Fault) bool) {
		for a := max(p.segment.Base, heap.Addr(start)); a < p.segment.End(); {
			span := p.spanAt(a)
			if a = heap.Addr(span.Next()); !yield(span, nil) {
				return
			}
		}
	}
}

func (p *playback) CheckNext(s chunk.Span) (heap.ChunkInfo, *chunk.Fault) {
	return p.spanAt(heap.Addr(s.Next())), nil
}

func (p *playback) Segments() []heap.Segment {
	if p.segment.Size == 0 {
		return nil
	}
	return []heap.Segment{p.segment}
}

func (p *playback) Bytes(a heap.Addr, size uint64) ([]byte, error) {
	if a < p.segment.Base || a > p.segment.End() || size > uint64(p.segment.End()-a) {
		return nil, heap.ErrBadPointer
	}
	return p.memory.Bytes(a, size), nil
}

func (p *playback) Free(heap.Addr) error {
	_, err := p.next()
	return err
}

func (p *playback) Entries(int) iter.Seq2[heap.Entry, *chunk.Fault] {
	return func(func(heap.Entry, *chunk.Fault) bool) {}
}

func (p *playback) Malloc(uint64) (heap.Addr, error)             { return p.next() }
func (p *playback) Calloc(_, _ uint64) (heap.Addr, error)        { return p.next() }
func (p *playback) Realloc(heap.Addr, uint64) (heap.Addr, error) { return p.next() }
func (p *playback) Memalign(_, _ uint64) (heap.Addr, error)      { return p.next() }
func (p *playback) UsableSize(a heap.Addr) (uint64, error)       { return p.spanAt(a).Size, nil }
func (p *playback) Describe() *heap.Description                  { return &p.description }
func (p *playback) Layout() *chunk.Layout                        { return &p.memory.Layout }
func (p *playback) Memory() *chunk.Memory                        { return &p.memory }
func (p *playback) Mappings() []heap.Mapping                     { return nil }
func (p *playback) Occupied() uint64                             { return 0 }
func (p *playback) Unlisted() []heap.ChunkInfo                   { return nil }
func (p *playback) Check() []*chunk.Fault                        { return nil }
func (p *playback) Break() heap.Addr                             { return p.segment.End() }
func (p *playback) Footprint() uint64                            { return p.footprint }
func (p *playback) MaxFootprint() uint64                         { return p.footprint }
func (p *playback) Searches() (requests, examined uint64)        { return 0, 0 }
func (p *playback) Observe(observer event.Observer)              { p.events.Observe(&p.memory, observer) }
func (p *playback) Clone([]byte) (heap.Allocator, error)         { return nil, errors.ErrUnsupported }
func (p *playback) Reset()                                       {}
func (p *playback) Close() error                                 { return p.arena.Close() }
