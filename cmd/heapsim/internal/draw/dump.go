package draw

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// Dump draws the chunks in address order, and marks those that have changed
// since the last time.
func (a *Artist) Dump() string {
	s := a.survey()
	d := dump{Survey: s, page: page{style: a.style}, changed: changes(a.lastDump, s.pieces), area: -1}
	a.lastDump = s.pieces
	if len(s.pieces) == 0 {
		a.lastDump = []piece{}
		return "the heap is empty: it holds no memory from the system"
	}
	whole := d.tally(run{0, len(s.pieces)})
	d.addrWidth = len(s.pieces[len(s.pieces)-1].Chunk.String())
	d.sizeWidth = len(fmt.Sprint(whole.bytes))
	for _, r := range d.rows() {
		d.heading(s.pieces[r.from])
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
	page
	changed              []bool // for each piece
	area                 int32  // of the last heading
	addrWidth, sizeWidth int
}

// changes reports for each piece whether it differs from what was there before.
func changes(before, now []piece) []bool {
	changed := make([]bool, len(now))
	if before == nil {
		return changed
	}
	for i, p := range now {
		for len(before) > 0 && before[0].Chunk < p.Chunk {
			before = before[1:]
		}
		changed[i] = len(before) == 0 || !before[0].sameAs(p)
	}
	return changed
}

func (p piece) sameAs(other piece) bool {
	other.area = p.area
	return p == other
}

// heading introduces the area that p is in, unless that has been done.
func (d *dump) heading(p piece) {
	previous, a := d.area, d.areas[p.area]
	d.area = p.area
	switch {
	case previous == p.area, previous >= 0 && a.origin == directMapping && d.areas[previous].origin == directMapping:
		return
	case a.origin == directMapping:
		d.page.add(d.style.Strong, "direct mappings")
	case a.origin == foreignBreak:
		d.page.add(d.style.Strong, "not the allocator's")
	default:
		call := map[origin]string{sbrkSegment: "sbrk", mmapSegment: "mmap"}[a.origin]
		d.page.add(d.style.Strong, "segment %v to %v, %d bytes from %s", a.base, a.end, a.end-a.base, call)
	}
	if previous < 0 {
		d.row(d.style.Faint, ' ', "chunk", "size", "flags", "state", "")
	}
}

func (d *dump) row(paint func(string) string, mark rune, addr, size any, flags, state, text string) {
	d.flow(paint, fmt.Sprintf("%c %*v  %*v  %-5s  %-7s  ", mark, d.addrWidth, addr, d.sizeWidth, size, flags, state), text)
}

func (d *dump) single(i int) {
	p, paint, flags := d.pieces[i], unpainted, ""
	switch {
	case p.damaged:
		paint = d.style.Bad
	case p.state.IsFree():
		paint = func(text string) string { return d.style.Paint(text, color.FgCyan) }
	case !p.isLive():
		paint = d.style.Faint
	}
	if p.isChunk() {
		flags = letterIf(p.head.InUse(), "C") + " " + letterIf(p.head.PrevInUse(), "P")
	}
	d.row(paint, mark(p.damaged, d.changed[i]), p.Chunk, p.Size, flags, stateName(p.state), d.describe(p))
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

func (d *dump) describe(p piece) string {
	addr := d.layout.Payload(p.Chunk)
	text := ""
	if name := d.nameOf(p); name != "" {
		text = fmt.Sprintf("%s = %v", name, addr)
	}
	if block, ok := d.blockIn(p); ok {
		text += ", " + words.Count(block.Size, "byte")
	}
	switch held, isHeld := d.held[addr]; {
	case p.state == unknown:
		return strings.TrimPrefix(fmt.Sprintf("%s; its head is %#x", text, uint64(p.head)), "; ")
	case isHeld:
		return nameOf(held) + ", freed and in quarantine"
	case p.block != 0:
		return text
	case p.isLive() && !d.machine.Settings.Raw:
		return "no live block: kept back after a mistake"
	case p.isLive():
		return cmp.Or(text, "pointer "+addr.String())
	case p.state == heap.Binned:
		if name := formerName(d.machine, p.Span); name != "" {
			return d.home(p) + ", was " + name
		}
		return d.home(p)
	}
	return map[heap.State]string{
		heap.DV:         "free, in no bin",
		heap.Top:        "free, in no bin",
		heap.Record:     "closes the segment",
		heap.Fenceposts: "fenceposts, which no merge can pass",
		reserve:         "held back, to close the segment with",
		foreign:         "taken with sbrk by someone else",
	}[p.state]
}

func (d *dump) summary(r run) {
	t := d.tally(r)
	text := fmt.Sprintf("%s live, %s free", words.Comma(t.live), words.Comma(t.free))
	if areas := d.pieces[r.to-1].area - d.pieces[r.from].area; areas > 0 {
		text += fmt.Sprintf(", over %s areas", words.Comma(int(areas)+1))
	}
	if t.changed > 0 {
		text += fmt.Sprintf(", %s changed", words.Comma(t.changed))
	}
	paint := unpainted
	if t.damaged > 0 {
		text, paint = text+fmt.Sprintf(", %s damaged", words.Comma(t.damaged)), d.style.Bad
	}
	d.row(paint, mark(t.damaged > 0, t.changed > 0), d.pieces[r.from].Chunk, t.bytes, "", "...", text)
}

func (d *dump) footer(t tally) {
	d.flow(unpainted, "", fmt.Sprintf("%s live in %s, %s free in %s",
		words.Count(t.liveBytes, "byte"), words.Count(t.live, "chunk"), words.Comma(t.freeBytes), words.Comma(t.free)))
	legend := "C: CINUSE, it is live.  P: PINUSE, the one before is live."
	if t.changed > 0 {
		legend += "  *: changed."
	}
	d.page.add(d.style.Faint, "%s", legend)
	d.listDamage(d.damage)
}
