package view

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// region is memory that the system has handed out.
type region struct {
	Size uint64 `json:"size"`
	Kind string `json:"kind"`
}

func (r region) length() uint64       { return r.Size }
func (r region) appendTo(t text) text { return t.value(r) }

// The kinds of region, other than segments.
const (
	directMapping = "mapping"
	foreignBreak  = "from sbrk, in no segment"
	newBreak      = "new from sbrk"
)

func (t *tables) regionOf(segment heap.Segment) region {
	switch {
	case !parts.TermsOf(t.machine.Heap).Segments:
		return region{segment.Size, "heap"}
	case segment.Mapped:
		return region{segment.Size, "segment from mmap"}
	}
	return region{segment.Size, "segment from sbrk"}
}

func (t *tables) addRegions() {
	for _, segment := range t.machine.Heap.Segments() {
		t.putRegion(uint64(segment.Base), t.regionOf(segment))
	}
	for _, mapping := range t.machine.Heap.Mappings() {
		t.putRegion(uint64(mapping.Base), region{mapping.Size, directMapping})
	}
}

// systemCall adds or removes memory. If it is for a segment, [event.Grew] follows.
func (t *tables) systemCall(e event.SystemCall) {
	switch start := uint64(e.Addr); {
	case e.Addr == 0 || e.Size == 0:
	case e.Call == event.Sbrk && !parts.TermsOf(t.machine.Heap).Segments:
		t.putRegion(start, region{e.Size, newBreak})
	case e.Call == event.Sbrk:
		t.putRegion(start, region{e.Size, foreignBreak})
	case e.Call == event.Mremap:
		t.giveBack(uint64(e.OldAddr), e.OldSize)
		t.putRegion(start, region{e.Size, directMapping})
	case e.Call == event.Mmap:
		t.putRegion(start, region{e.Size, directMapping})
	default:
		t.giveBack(start, e.Size)
	}
}

// giveBack removes a region, or its end. Then top loses those bytes at once,
// though its head is written later.
func (t *tables) giveBack(start, size uint64) {
	if at, c := t.chunks.around(start); at != 0 && at < start && c.state == heap.Top.String() && c.size > size {
		t.mark(chunk.Span{Chunk: chunk.Chunk(at), Size: c.size - size}, heap.Top)
	}
	t.chunks.remove(start, start+size)
	if base, r := t.regions.around(start); base != 0 && base < start {
		t.putRegion(base, region{start - base, r.Kind})
	}
	t.regions.remove(start, start+size)
}

func (t *tables) putRegion(base uint64, r region) {
	t.regions.put(base, r)
	t.regions.logged(base, r)
}
