package view

import (
	"maps"
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

// board is the page's tables as Go keeps them. It follows the allocator's
// events, and so is right in the middle of a call, and on a heap whose tags are
// too damaged to walk. Each change to it is logged.
type board struct {
	machine *machine.Machine
	layout  *chunk.Layout
	log     []change

	regions spans[region]
	chunks  spans[piece]
	binned  [bins.Count]int
	words   map[uint64]word
	damage  map[uint64]harm
	live    struct{ bytes, chunks uint64 }

	step     *machine.Step
	touched  []uint64                   // chunks that this call has changed
	earlier  []uint64                   // those of the call before
	upcoming map[uint64]uint64          // words that this call writes, as they are by now
	store    struct{ low, high uint64 } // while readStore runs
	holders  map[string]uint64          // the chunk that each variable was last given
	checks   checks
}

// region is memory that the system has handed out.
type region struct {
	Size uint64 `json:"size"`
	Kind string `json:"kind"`
}

func (r region) length() uint64 { return r.Size }

// The kinds of region, other than segments.
const (
	directMapping = "mapping"
	foreignBreak  = "from sbrk, in no segment"
)

func regionOf(segment heap.Segment) region {
	if segment.Mapped {
		return region{segment.Size, "segment from mmap"}
	}
	return region{segment.Size, "segment from sbrk"}
}

// newBoard starts from a walk of the heap as it is.
func newBoard(m *machine.Machine) *board {
	b := &board{machine: m, layout: m.Heap.Layout(), words: map[uint64]word{}, damage: map[uint64]harm{}}
	b.step, b.holders = &machine.Step{}, map[string]uint64{}
	b.regions, b.chunks = newSpans[region](regionTable, &b.log), newSpans[piece](chunkTable, &b.log)
	b.chunks.tally = func(p piece, sign int) {
		if p.isUsers() {
			b.live.bytes += uint64(sign) * p.Size
			b.live.chunks += uint64(sign)
		}
	}
	for _, segment := range m.Heap.Segments() {
		b.regions.put(uint64(segment.Base), regionOf(segment))
	}
	for _, mapping := range m.Heap.Mappings() {
		b.regions.put(uint64(mapping.Base), region{mapping.Size, directMapping})
	}
	for info, fault := range m.Dlmalloc.Chunks() {
		if fault != nil && info.State != heap.Mapped {
			b.put(chunk.Span{Chunk: info.Chunk, Size: b.layout.MinSize}, piece{State: unknown})
		} else {
			b.mark(info.Span, info.State)
		}
	}
	for bin := range bins.Count {
		for entry, fault := range m.Dlmalloc.Bin(bin) {
			if fault == nil && b.chunks.at[uint64(entry.Chunk)].Size == entry.Size {
				b.file(entry.Span, bin)
			}
		}
	}
	b.checks.wanted = true
	b.checkHeap()
	return b
}

// take returns the changes since the last time.
func (b *board) take() []change {
	changes := b.log
	b.log = nil
	return changes
}

// whole returns the changes that make this board from an empty one. It drops
// the words that no chunk shows any longer.
func (b *board) whole() []change {
	b.log, b.upcoming, b.step = nil, nil, &machine.Step{}
	b.regions.repeat()
	b.chunks.repeat()
	clear(b.words)
	for bin := range bins.Count {
		b.read(b.fieldAddr(bin.Head(), chunk.Fd), false)
		b.read(b.fieldAddr(bin.Head(), chunk.Left), false)
		if b.binned[bin] > 0 {
			b.log = append(b.log, change{binTable, bin, b.binned[bin]})
		}
	}
	for _, start := range b.chunks.starts {
		b.readChunk(start)
	}
	for _, addr := range slices.Sorted(maps.Keys(b.damage)) {
		b.log = append(b.log, change{damageTable, addr, b.damage[addr]})
	}
	return b.take()
}

// begin gets ready for the events of a step.
func (b *board) begin(step *machine.Step) {
	b.step, b.earlier, b.touched = step, b.touched, b.earlier[:0]
	b.upcoming = map[uint64]uint64{}
	for _, ev := range slices.Backward(step.Events) {
		if write, ok := ev.(event.Wrote); ok {
			b.upcoming[b.fieldAddr(write.Chunk, write.Field)] = write.Old
		}
	}
}

// apply makes the change that an event reports, if any.
func (b *board) apply(ev event.Event) {
	switch e := ev.(type) {
	case event.Wrote:
		b.write(e)
	case event.Marked:
		b.mark(e.Span, e.State)
	case event.Split:
		low, high := e.Whole.Split(e.Low)
		b.put(low, piece{State: loose})
		b.put(high, piece{State: loose})
	case event.Merged:
		b.put(chunk.Span{Chunk: e.Low.Chunk, Size: e.Low.Size + e.High.Size}, piece{State: loose})
	case event.Listed:
		b.file(e.Span, bins.Bin(e.List))
	case event.Unlisted:
		b.put(e.Span, piece{State: loose})
		if e.Emptied {
			b.count(bins.Bin(e.List), 0)
		} else {
			b.count(bins.Bin(e.List), max(1, b.binned[e.List]-1))
		}
	case event.Grew:
		b.regions.put(uint64(e.Base), regionOf(heap.Segment{Size: e.Size, Mapped: e.Mapped}))
	case event.SystemCall:
		b.systemCall(e)
	}
}

func (b *board) count(bin bins.Bin, chunks int) {
	b.binned[bin] = chunks
	if chunks == 0 {
		b.log = append(b.log, change{binTable, bin, nil})
	} else {
		b.log = append(b.log, change{binTable, bin, chunks})
	}
}

// systemCall adds or removes memory. If it is for a segment, [event.Grew] follows.
func (b *board) systemCall(e event.SystemCall) {
	if e.Addr == 0 || e.Size == 0 {
		return
	}
	switch start := uint64(e.Addr); e.Call {
	case event.Sbrk:
		b.regions.put(start, region{e.Size, foreignBreak})
	case event.Mremap:
		b.giveBack(uint64(e.OldAddr), e.OldSize)
		b.regions.put(start, region{e.Size, directMapping})
	case event.Mmap:
		b.regions.put(start, region{e.Size, directMapping})
	case event.SbrkDown, event.Munmap:
		b.giveBack(start, e.Size)
	}
}

// giveBack removes a region, or its end.
func (b *board) giveBack(start, size uint64) {
	b.chunks.replace(start, start+size)
	if base := b.regions.around(start); base != 0 && base < start {
		b.regions.put(base, region{start - base, b.regions.at[base].Kind})
	}
	b.regions.replace(start, start+size)
}

// finish records what a step did that the allocator has no events for: the
// tracker's guards and fills, the program's own writes, new names, and damage.
func (b *board) finish() {
	b.upcoming = nil
	if b.step.Op.Stores() {
		b.readStore()
	}
	b.noteDamage()
	b.touched = append(b.touched, b.chunks.around(uint64(b.step.Call.Ptr.Addr())))
	b.rename()
	for _, start := range b.touched {
		b.readChunk(start)
	}
}
