package draw

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// Dump draws the chunks in address order, and marks those that have changed
// since the last time.
func (dr *Drawer) Dump() string {
	s := dr.survey()
	d := dump{Survey: s, picture: picture{style: dr.style}, changed: changes(dr.lastDump, s.extents), area: -1}
	dr.lastDump = s.extents
	if len(s.extents) == 0 {
		return "the heap is empty: it holds no memory from the system"
	}
	whole := d.tally(run{0, len(s.extents)})
	d.addrWidth = len(s.extents[len(s.extents)-1].Chunk.String())
	d.sizeWidth = max(len("size"), len(fmt.Sprint(whole.bytes)))
	d.flagsTitle, d.flagsWidth, d.stateWidth = "flags", 5, 7
	if d.terms.WholeHeads {
		d.flagsTitle, d.flagsWidth, d.stateWidth = "header", max(6, len(fmt.Sprintf("%#x", whole.bytes))), len(d.terms.Live)
	}
	for _, r := range d.rows() {
		d.heading(s.extents[r.from])
		if r.to-r.from == 1 {
			d.single(r.from)
		} else {
			d.summary(r)
		}
	}
	d.footer(whole)
	return d.String()
}

type dump struct {
	*Survey
	picture
	changed                []bool // for each extent
	area                   int32  // of the last heading
	addrWidth, sizeWidth   int
	flagsTitle             string
	flagsWidth, stateWidth int
}

// changes reports for each extent whether it differs from what was there before.
func changes(before, now []extent) []bool {
	changed := make([]bool, len(now))
	if before == nil {
		return changed
	}
	for i, e := range now {
		for len(before) > 0 && before[0].Chunk < e.Chunk {
			before = before[1:]
		}
		changed[i] = len(before) == 0 || !before[0].sameAs(e)
	}
	return changed
}

func (e extent) sameAs(other extent) bool {
	other.area, other.first = e.area, e.first
	return e == other
}

// heading introduces the area that e is in, unless that has been done.
func (d *dump) heading(e extent) {
	previous, a := d.area, d.areas[e.area]
	d.area = e.area
	switch {
	case previous == e.area, previous >= 0 && e.state == heap.Mapped && d.areas[previous].whole.state == heap.Mapped:
		return
	case e.state == heap.Mapped:
		d.add(d.style.Strong, "direct mappings")
	case !d.terms.Segments:
		d.add(d.style.Strong, "heap %v to %v, %d bytes from sbrk", a.Base, a.End(), a.Size)
	case e.state == foreign:
		d.add(d.style.Strong, "not the allocator's")
	case a.Mapped:
		d.add(d.style.Strong, "segment %v to %v, %d bytes from mmap", a.Base, a.End(), a.Size)
	default:
		d.add(d.style.Strong, "segment %v to %v, %d bytes from sbrk", a.Base, a.End(), a.Size)
	}
	if previous < 0 {
		d.row(d.style.Faint, ' ', d.terms.Chunk, "size", d.flagsTitle, "state", "")
	}
}

func (d *dump) single(i int) {
	e, paint := d.extents[i], unpainted
	switch {
	case e.damaged:
		paint = d.style.Bad
	case e.state.IsFree():
		paint = d.style.Free
	case !e.isLive():
		paint = d.style.Faint
	}
	if e.state == chunk.Epilogue { // which takes a word, but says 0
		e.Size = 0
	}
	d.row(paint, mark(e.damaged, d.changed[i]), e.Chunk, e.Size, d.flags(e), d.stateName(e.state), d.describe(e))
}

func (d *dump) row(paint func(string) string, mark rune, addr, size any, flags, state, text string) {
	d.flow(paint, fmt.Sprintf("%c %*v  %*v  %-*s  %-*s  ", mark, d.addrWidth, addr, d.sizeWidth, size, d.flagsWidth, flags, d.stateWidth, state), text)
}

// flags returns dlmalloc's as letters, and the whole of a textbook's header, as
// its exercises ask for that.
func (d *dump) flags(e extent) string {
	switch {
	case len(d.machine.Heap.Describe().Flags) == 0:
	case e.state == chunk.Prologue, e.state == chunk.Epilogue, e.isChunk() && d.terms.WholeHeads:
		return fmt.Sprintf("%#x", uint64(e.head))
	case e.isChunk():
		return letterIf(e.head.InUse(), "C") + " " + letterIf(e.head.PrevInUse(), "P")
	}
	return ""
}

func letterIf(set bool, letter string) string {
	if set {
		return letter
	}
	return "-"
}

func mark(damaged, changed bool) rune {
	switch {
	case damaged:
		return '!'
	case changed:
		return '*'
	}
	return ' '
}

func (d *dump) describe(e extent) string {
	addr := d.layout.Payload(e.Chunk)
	text := ""
	if name := d.nameOf(e); name != "" {
		text = fmt.Sprintf("%s = %v", name, addr)
	}
	if block, ok := d.machine.Tracker.StatusAt(addr); ok {
		text += ", " + words.Count(block.Size, "byte")
	}
	switch held, isHeld := d.machine.Tracker.QuarantinedAt(addr); {
	case e.state == unknown:
		return strings.TrimPrefix(fmt.Sprintf("%s; its %s is %#x", text, d.terms.Head, uint64(e.head)), "; ")
	case isHeld:
		return parts.NameOf(held) + ", freed and in quarantine"
	case e.block != 0:
		return text
	case e.isLive() && d.machine.KeptBack(addr):
		return "no live block: kept back after a mistake"
	case e.isLive():
		return cmp.Or(text, "pointer "+addr.String())
	case e.state == heap.Binned:
		if name := formerName(d.machine, e.Span); name != "" {
			return strings.TrimPrefix(d.listName(e)+", was "+name, ", ")
		}
		return d.listName(e)
	}
	return map[heap.State]string{
		heap.DV:         "free, in no bin",
		heap.Top:        "free, in no bin",
		heap.Record:     "closes the segment",
		heap.Fenceposts: "fenceposts, which no merge can pass",
		reserve:         "held back, to close the segment with",
		foreign:         "taken with sbrk by someone else",
	}[e.state]
}

func (d *dump) summary(r run) {
	t := d.tally(r)
	text := fmt.Sprintf("%s %s, %s free", words.Comma(t.live), d.terms.Live, words.Comma(t.free))
	if areas := d.extents[r.to-1].area - d.extents[r.from].area; areas > 0 {
		text += fmt.Sprintf(", over %s areas", words.Comma(int(areas)+1))
	}
	if t.changed > 0 {
		text += fmt.Sprintf(", %s changed", words.Comma(t.changed))
	}
	paint := unpainted
	if t.damaged > 0 {
		text, paint = text+fmt.Sprintf(", %s damaged", words.Comma(t.damaged)), d.style.Bad
	}
	d.row(paint, mark(t.damaged > 0, t.changed > 0), d.extents[r.from].Chunk, t.bytes, "", "...", text)
}

func (d *dump) footer(t tally) {
	d.flow(unpainted, "", fmt.Sprintf("%s %s in %s, %s free in %s",
		words.Count(t.liveBytes, "byte"), d.terms.Live, words.Count(t.live, d.terms.Chunk), words.Comma(t.freeBytes), words.Comma(t.free)))
	legend := "C: CINUSE, it is live.  P: PINUSE, the one before is live."
	if d.terms.WholeHeads {
		d.fragmentation(t)
		legend = "header: the size"
		for _, flag := range d.machine.Heap.Describe().Flags {
			legend += fmt.Sprintf(", + %d if %s", flag.Bit, flag.Name)
		}
		legend += "."
	}
	if t.changed > 0 {
		legend += "  *: changed."
	}
	d.add(d.style.Faint, "%s", legend)
	d.listDamage(d.Survey)
}

// fragmentation gives the textbook's two kinds of waste, where there is any.
func (d *dump) fragmentation(t tally) {
	if t.damaged > 0 {
		return
	}
	if asked, known := d.machine.AskedBytes(); known && t.live > 0 {
		d.flow(unpainted, "internal fragmentation: ", fmt.Sprintf("%s of the allocated bytes are not payload", words.Comma(t.liveBytes-min(t.liveBytes, asked))))
	}
	if t.free > 1 {
		d.flow(unpainted, "external fragmentation: ", fmt.Sprintf("the largest free block has %s of the free bytes", words.Comma(t.largestFree)))
	}
}
