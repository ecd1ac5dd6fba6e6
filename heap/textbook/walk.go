package textbook

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// What the heap shows of itself, as a [heap.Allocator].

// Describe returns the allocator's terms and its lists.
func (h *Heap) Describe() *heap.Description { return h.description }

func describe(o Options) *heap.Description {
	const firstHead, headSpacing = 0x1000, 0x40
	layout := o.layout()
	d := &heap.Description{Name: o.String(), Noun: "block", Flags: []heap.Flag{{Name: "allocated", Bit: allocated}}}
	if o.Tags == FreeFooter {
		d.Flags = append(d.Flags, heap.Flag{Name: "previous allocated", Bit: prevAllocated})
	}
	add := func(name string, minSize uint64) {
		head := chunk.Chunk(firstHead + headSpacing*len(d.Lists))
		d.Lists = append(d.Lists, heap.List{Name: name, MinSize: minSize, Head: head, First: heap.Addr(head.Plus(layout.Word))})
	}
	switch o.List {
	case Explicit:
		add("the free list", layout.MinSize)
	case Segregated:
		for k := bits.Len64(layout.MinSize) - 1; k < bits.Len64(o.Arena-1); k++ {
			add(fmt.Sprint("list ", k), 1<<k)
		}
	}
	return d
}

// String names the list and the fit, and those other choices that are not the
// default, as in "explicit, first fit, address order".
func (o Options) String() string {
	text := fmt.Sprintf("%s, %s fit", o.List, o.Fit)
	if o.Order == ByAddress {
		text += ", address order"
	}
	text += map[Tags]string{HeaderOnly: ", no footers", FreeFooter: ", footers on free blocks"}[o.Tags]
	if o.NoCoalescing {
		text += ", no coalescing"
	}
	return text
}

// Parts divides up the bytes of a block in this state. It reads nothing.
func (h *Heap) Parts(s chunk.Span, state heap.State) []chunk.Part {
	word, end := h.mem.Word, heap.Addr(s.Next())
	p := chunk.Parts{At: heap.Addr(s.Chunk)}
	p.Add(word, chunk.BlockHeader.String(), chunk.SizeAndFlags)
	inside, flags := end, allocated
	if state.IsFree() {
		flags = 0
	}
	if h.hasFooter(flags) {
		inside -= heap.Addr(word)
	}
	switch state {
	case chunk.Live:
		p.UpTo(inside, "payload", chunk.UserBytes)
	case chunk.Binned:
		if h.options.List != Implicit {
			p.Add(word, chunk.NextFree.String(), chunk.Link)
			p.Add(word, chunk.PreviousFree.String(), chunk.Link)
		}
		p.UpTo(inside, "free space", chunk.Nothing)
	default:
		p.UpTo(inside, "padding", chunk.Nothing)
	}
	p.UpTo(end, chunk.BlockFooter.String(), chunk.SizeAndFlags)
	return p.List
}

// Segments returns the heap, which is one segment.
func (h *Heap) Segments() []heap.Segment {
	if h.sys.Closed() {
		return nil
	}
	return []heap.Segment{{Base: chunk.Reserved, Size: h.Footprint()}}
}

// Mappings returns none, since this allocator never uses mmap.
func (h *Heap) Mappings() []heap.Mapping { return nil }

// Blocks walks the heap from the prologue to the epilogue, by adding each block's
// size to its address. An impossible size ends the walk with a fault.
func (h *Heap) Blocks() iter.Seq2[heap.ChunkInfo, *chunk.Fault] { return heap.Walk(h) }

// ChunksFrom is [Heap.Blocks] from the block start on, unless that is 0. The
// epilogue comes with the one word that it takes as its size.
func (h *Heap) ChunksFrom(_ heap.Segment, start chunk.Chunk) iter.Seq2[heap.ChunkInfo, *chunk.Fault] {
	return func(yield func(heap.ChunkInfo, *chunk.Fault) bool) {
		if prologue := h.prologue(); h.sys.Closed() || start <= prologue.Chunk && !yield(h.info(prologue.Chunk), nil) {
			return
		}
		for c := max(start, h.first); c < h.epilogue; {
			b, ok := h.read(c)
			if !ok {
				yield(h.info(c), h.badSize(b))
				return
			}
			if !yield(h.info(c), nil) {
				return
			}
			c = b.Next()
		}
		yield(h.info(h.epilogue), nil)
	}
}

func (h *Heap) info(c chunk.Chunk) heap.ChunkInfo {
	b, _ := h.read(c)
	info := heap.ChunkInfo{Span: b.span, Head: b.header, State: chunk.Live}
	switch {
	case c < h.first:
		info.Span, info.State = h.prologue(), chunk.Prologue
	case c == h.epilogue:
		info.Size, info.State = h.mem.Word, chunk.Epilogue
	case b.isFree():
		info.State = chunk.Binned
	}
	return info
}

// Occupied returns a bit for each list that holds a block.
func (h *Heap) Occupied() (lists uint64) {
	for i, list := range h.description.Lists {
		if first, _ := h.mem.Peek(list.First); first != 0 {
			lists |= 1 << i
		}
	}
	return lists
}

// Unlisted returns none, since no free block is set apart from the others.
func (h *Heap) Unlisted() []heap.ChunkInfo { return nil }

// Entries walks one list from its front. A broken link ends it with a fault.
func (h *Heap) Entries(list int) iter.Seq2[heap.Entry, *chunk.Fault] {
	return func(yield func(heap.Entry, *chunk.Fault) bool) {
		if h.sys.Closed() || list < 0 || list >= len(h.description.Lists) {
			return
		}
		if fault := h.eachListed(list, 0, func(b block) bool { return yield(heap.Entry{Span: b.span}, nil) }); fault != nil {
			yield(heap.Entry{}, fault)
		}
	}
}
