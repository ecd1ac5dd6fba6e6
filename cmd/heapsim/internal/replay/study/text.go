package study

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap/decision"
)

// WriteText writes the study for people: the findings, perhaps the tables that
// tell something, and the totals.
func (s *Study) WriteText(w io.Writer, text report.Text, withTables bool) {
	p := printer{w, text}
	p.WriteFindings(p.w, &s.Outcome)
	if len(s.leftSizes) > 0 {
		p.heading("The sizes that are still allocated")
		p.writeHolders(s.leftSizes, s.end.held)
		p.line("  This trace has no call sites. One from `heapsim record` would.")
		p.line("")
	}
	notes := s.notes
	if withTables && len(s.Outcome.Report.Groups) > 0 && s.Calls.Reader.Format != trace.Course {
		notes = append([]string{"a trace cannot show whether the program still held a pointer to these blocks; `heapsim run -- PROGRAM` tells which are lost"}, notes...)
	}
	for _, note := range notes {
		p.paragraph("note: ", words.Printable(note))
	}
	if len(notes) > 0 {
		p.line("")
	}
	if withTables && s.peak.footprint > 0 {
		s.writeTables(p)
	}
	s.writeMinArena(p)
	p.line("heap       %s, %d bits", s.allocator, s.Settings.Heap.Bits)
	fmt.Fprint(p.w, s.Outcome.Report.Stats)
	if s.peak.footprint > 0 {
		p.line("peaks      %s live / %s footprint = %s utilization",
			words.Comma(s.peakBytes), words.Comma(s.peak.footprint), Percent(s.utilization()))
	}
	p.line("%s", p.Verdict(&s.Outcome))
}

// The tables say nothing of a heap that has hardly grown, and most of them nothing
// of a few calls.
const (
	smallHeap = 16 << 10
	fewCalls  = 100
)

func (s *Study) writeTables(p printer) {
	grew := p.All || s.peak.footprint > smallHeap
	long := p.All || grew && s.end.calls > fewCalls
	if long {
		p.heading("Live bytes (#) and footprint (.) over time")
		s.drawChart(p.w)
		p.line("")
	}
	// Blocks that stay to the end are among the findings already.
	sameAsTheEnd := s.peak.snapshot == s.end.snapshot && (len(s.Outcome.Report.Groups) > 0 || !grew)
	if holders := s.peak.holders; len(holders) > 0 && (p.All || !sameAsTheEnd && (grew || s.hasSites() && len(holders) > 1)) {
		p.heading("Who holds the memory at the peak")
		p.writeHolders(holders, s.peak.held)
		p.line("")
	}
	if long || s.Refusal != nil || grew && (s.isFragmented(s.peak.Account) || s.isFragmented(s.end.Account)) {
		s.writeAccounts(p)
	}
	if long && s.served != nil {
		s.writeServed(p)
	}
}

func (s *Study) utilization() float64 { return Utilization(s.peakBytes, s.peak.footprint) }

// Percent writes a ratio as "78.4%".
func Percent(ratio float64) string { return fmt.Sprintf("%.1f%%", 100*ratio) }

// sources has, for each way to serve a request, its key in JSON and what it means.
var sources = [decision.SourceCount]struct{ key, meaning string }{
	decision.FromExactBin:  {"exact_bin", "a free small chunk of the right size"},
	decision.FromLargerBin: {"split", "cut from a larger small chunk"},
	decision.FromTree:      {"tree", "the best fit in the tree bins"},
	decision.FromDV:        {"dv", "cut from what the last split left"},
	decision.FromTop:       {"top", "cut from the end of the heap"},
	decision.FromMapping:   {"mapping", "given pages of its own"},
	decision.FromSystem:    {"system", "the heap had to grow"},
}

func (s *Study) writeServed(p printer) {
	total := s.inPlace
	for _, count := range s.served {
		total += count
	}
	row := func(name string, count uint64, meaning string) {
		if count > 0 {
			p.line("  %-10s %13s %7s  %s", name, words.Comma(count), Percent(share(count, total)), meaning)
		}
	}
	p.heading("How requests were served")
	for source := range decision.SourceCount {
		row(source.String(), s.served[source], sources[source].meaning)
	}
	row("in place", s.inPlace, "a realloc that did not move")
	p.line("")
}

func (s *Study) writeMinArena(p printer) {
	found := s.MinArena
	if found == nil {
		return
	}
	p.heading("Smallest heap")
	row := func(label string, m *replay.Minimum, flags string) {
		if m.Size == 0 {
			p.line("  %-13s none: not even the largest %d-bit machine serves this trace", label, s.Settings.Heap.Bits)
			return
		}
		p.line("  %-13s %s (%s--limit %d)", label, words.Count(m.Size, "byte"), flags, m.Size)
		if !m.Smallest {
			p.paragraph(strings.Repeat(" ", 16), fmt.Sprintf("Sizes from %s to %s KiB were not all tried, and one might serve.", words.Comma(m.Floor>>10), words.Comma(m.TriedFrom>>10)))
		}
	}
	if found.WithMmap == nil {
		row("with sbrk", found.WithoutMmap, "")
	} else {
		row("without mmap", found.WithoutMmap, "--mmap=false ")
		row("with mmap", found.WithMmap, "")
	}
	if found.Size != 0 {
		p.line("  --arena %d serves too; it counts the %d KiB that are reserved.", found.Size, chunk.Reserved>>10)
	}
	if found.WithMmap != nil {
		p.paragraph("  ", "A microcontroller, WebAssembly and the malloc lab have no mmap. With it, a larger size can still fail, since blocks are then placed differently.")
	}
	p.line("")
}

type printer struct {
	w io.Writer
	report.Text
}

func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p.w, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func (p printer) heading(text string) { p.line("%s", p.Style.Strong(text)) }

func (p printer) paragraph(lead, text string) { fmt.Fprint(p.w, style.Paragraph(lead, text)) }
