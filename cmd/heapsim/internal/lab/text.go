package lab

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

const (
	callsShown   = 24
	printedShown = 8
	growthsShown = 2
)

// Text writes results for people.
type Text struct {
	*Allocator
	Out   io.Writer
	Style style.Style
}

func (t Text) line(format string, args ...any) { fmt.Fprintf(t.Out, format+"\n", args...) }

func (t Text) paragraph(format string, args ...any) {
	fmt.Fprint(t.Out, style.Paragraph("", words.Printable(fmt.Sprintf(format, args...))))
}

func (t Text) writeNotes(notes []string) {
	for _, note := range notes {
		fmt.Fprint(t.Out, style.Paragraph("note: ", words.Printable(note)))
	}
}

// Write writes a trace's mistake or its score.
func (t Text) Write(r *Result) {
	t.writeNotes(r.Notes)
	switch m := r.Mistake; {
	case m == nil:
		t.writeScore(r)
	case m.Like != nil:
		where := fmt.Sprint("at line ", m.TraceLine)
		if m.TraceLine == 0 {
			where = "in " + t.name("init")
		}
		t.line("%s %s, as in %s", t.Style.Bad(string(m.Kind)), where, words.Printable(m.Like.trace))
	default:
		t.writeMistake(m)
	}
}

// WriteEasiest writes the easiest mistake, and only the kinds of those unlike
// it, which still mostly have the same cause.
func (t Text) WriteEasiest(results []*Result) {
	easiest := Easiest(results)
	t.Write(easiest)
	var others []string
	for _, r := range results {
		if r.Mistake != nil && r.Mistake.Like == nil && r != easiest {
			others = append(others, fmt.Sprintf("%s in %s", r.Mistake.Kind, r.Trace.Name))
		}
	}
	if len(others) > 0 {
		t.line("")
		t.paragraph("Also found: %s.", strings.Join(others, ", "))
	}
}

// writeFinding leaves out the block's own sites, which the message has.
func (t Text) writeFinding(m *Mistake, withSite bool) {
	var site tracker.Site
	if withSite {
		site = m.At
	}
	var text strings.Builder
	tracker.TextOptions{Emphasize: t.Style.Bad}.WriteEntry(&text, string(m.Kind), m.Message, site)
	t.line("%s", strings.TrimSpace(text.String()))
}

func (t Text) writeMistake(m *Mistake) {
	t.writeFinding(m, true)
	short := m.Shrunk
	switch {
	case m.Calls() == 0:
		t.line("  before the first call of the trace")
	case short.Calls() < m.Calls():
		t.line("\nThat took %s. %s in the same way:", words.Count(m.Calls(), "call"), phraseFor(short.Calls()))
		t.writeCalls(short.run)
		t.writeFinding(short, m.Kind == tracker.PayloadChanged && len(short.At) > 0 && short.At.Top() != m.At.Top())
	default:
		t.line("\nThat took %s, and no fewer were found to do it:", words.Count(m.Calls(), "call"))
		t.writeCalls(short.run)
	}
	if len(short.Printed) > 0 {
		t.line("It printed:")
	}
	for _, line := range short.Printed[:min(len(short.Printed), printedShown)] {
		t.line("    %s", words.Printable(fmt.Sprintf("%.160s", line)))
	}
}

func phraseFor(calls int) string {
	if calls == 1 {
		return "This one fails"
	}
	return fmt.Sprintf("These %s fail", words.Comma(calls))
}

// writeCalls writes a run as C, with what each call returned.
func (t Text) writeCalls(r *run) {
	first := max(0, len(r.calls)-callsShown)
	if first > 0 {
		t.line("    ... %s (--shrink FILE writes them all)", words.Count(first, "call"))
	}
	for i := first; i < len(r.calls); i++ {
		c := r.calls[i]
		text := t.callText(c, c.pointer()) + ";"
		if c.Op != trace.Free {
			text = c.pointer() + " = " + text
		}
		if addr := heap.Addr(r.placed[i+1].Addr); addr != 0 {
			text = fmt.Sprintf("%-32s // %v", text, addr)
		}
		t.line("    %s", text)
	}
}

func (t Text) writeScore(r *Result) {
	s, b := r.Score, r.Score.HeapUse
	t.line("%s; %s, and at most %s live", t.Style.Good("no findings"), words.Count(len(r.Trace.Calls), "call"), humanize.IBytes(r.Stats.PeakBytes))
	t.line("  %-24s %11s %10s %15s", "", "utilization", "heap", "calls a second")
	for i, row := range append([]Row{s.Row}, s.Peers...) {
		name := row.Allocator + " (simulated)"
		if i == 0 {
			name = words.Printable(filepath.Base(row.Allocator))
		}
		if row.Stopped != "" {
			t.line("  %-24s %s", name, row.Stopped)
		} else {
			t.line("  %-24s %11s %10s %15s", name, study.Percent(row.Utilization), humanize.IBytes(row.Heap), roughly(row.CallsPerSecond))
		}
	}
	if b.Payload == 0 {
		return
	}
	share := func(bytes uint64) string { return study.Percent(study.Utilization(bytes, s.Heap)) }
	t.line("At the peak (line %d), the rest of the heap is", b.Line)
	t.line("  %6s  overhead: tags and padding, %s a block", share(b.Overhead), words.Count((b.Overhead+b.Blocks/2)/b.Blocks, "byte"))
	t.line("  %6s  in %s between blocks", share(b.Holes), words.Count(b.HoleCount, "hole"))
	t.line("  %6s  after the last block, or added later", share(b.End))
	t.writeNeedless(s.Needless)
}

// roughly gives a rate to two figures, which is all that a timing is good for.
func roughly(rate float64) string {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(max(rate, 1)))-1))
	return words.Comma(uint64(math.Round(rate/unit) * unit))
}

func (t Text) writeNeedless(needless []Growth) {
	if len(needless) == 0 {
		return
	}
	var grew uint64
	for _, m := range needless {
		grew += m.Grew
	}
	t.paragraph("%s grew the heap, by %s, although a gap that was large enough lay free. Missing coalescing looks like this, as does a search that misses a free block.",
		words.Count(len(needless), "request"), humanize.IBytes(grew))
	for _, m := range needless[:min(len(needless), growthsShown)] {
		t.line("  line %d: %s, with a gap of %s at %s", m.Line, t.callText(m.call, "p"), words.Count(m.Gap, "byte"), m.GapAddr)
	}
}

// WriteEnd writes the notes on the allocator, and sums up several results.
func (t Text) WriteEnd(results []*Result) {
	if len(t.Notes) > 0 || len(results) > 1 {
		t.line("")
	}
	if t.writeNotes(t.Notes); len(results) == 1 {
		return
	}
	var failed int
	var utilization float64
	for _, r := range results {
		if r.Mistake != nil {
			failed++
		} else {
			utilization += r.Score.Utilization
		}
	}
	if first := Easiest(results).Mistake; first != nil {
		t.line("%s", t.Style.Bad(fmt.Sprintf("%d of %s failed; start with the %s in %s",
			failed, words.Count(len(results), "trace"), first.Kind, words.Printable(first.trace))))
	} else {
		t.line("%s in %s; mean utilization %s", t.Style.Good("no findings"), words.Count(len(results), "trace"), study.Percent(utilization/float64(len(results))))
	}
}
