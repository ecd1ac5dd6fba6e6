package study

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap/decision"
)

// WriteText writes the whole study for people.
func (s *Study) WriteText(w io.Writer, text report.Text) { s.write(printer{w, text}, true) }

// WriteBrief writes the findings and the totals only.
func (s *Study) WriteBrief(w io.Writer, text report.Text) { s.write(printer{w, text}, false) }

// write puts the findings and the verdict last, where a terminal leaves them
// in sight.
func (s *Study) write(p printer, inFull bool) {
	if inFull && s.peak.footprint > 0 {
		p.heading("Live bytes (#) and footprint (.) over time")
		s.timeline.draw(p.w, s.peak.footprint)
		p.line("")
		s.writeServed(p)
		s.writeAccounts(p)
	}
	s.writeMinArena(p)
	p.WriteFindings(p.w, &s.Outcome)
	s.leakSizes.write(p)
	for _, note := range s.notes {
		p.paragraph("note: ", words.Printable(note))
	}
	if len(s.notes) > 0 {
		p.line("")
	}
	p.line("heap       %s, %d bits", s.allocator, s.heap.Bits)
	fmt.Fprint(p.w, s.Outcome.Report.Stats)
	if s.peak.footprint > 0 {
		p.line("peaks      %s live / %s footprint = %s utilization",
			words.Comma(s.peakBytes), words.Comma(s.peak.footprint), Percent(s.utilization()))
	}
	p.line("%s", p.Verdict(&s.Outcome))
}

func (s *Study) utilization() float64 { return Utilization(s.peakBytes, s.peak.footprint) }

// Percent writes a ratio as "78.4%".
func Percent(ratio float64) string { return fmt.Sprintf("%.1f%%", 100*ratio) }

var sourceMeanings = [decision.SourceCount]string{
	decision.FromExactBin:  "a free small chunk of the right size",
	decision.FromLargerBin: "cut from a larger small chunk",
	decision.FromTree:      "the best fit in the tree bins",
	decision.FromDV:        "cut from what the last split left",
	decision.FromTop:       "cut from the end of the heap",
	decision.FromMapping:   "given pages of its own",
	decision.FromSystem:    "the heap had to grow",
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
		row(source.String(), s.served[source], sourceMeanings[source])
	}
	row("in place", s.inPlace, "a realloc that did not move")
	p.line("")
}

func (s *Study) writeMinArena(p printer) {
	found := s.MinArena
	if found == nil {
		return
	}
	p.heading("Smallest arena")
	switch {
	case found.Size == 0 && s.heap.Bits == 32:
		p.paragraph("  ", "No arena of a 32-bit heap serves this trace, not even the largest. Try --bits 64.")
	case found.Size == 0:
		p.paragraph("  ", "Not even the largest arena serves this trace.")
	default:
		p.line("  --arena %d (%s KiB, of which the first %d are reserved)", found.Size, words.Comma(found.Size>>10), chunk.Reserved>>10)
		verified := "The whole trace was run in it."
		if found.TriedFrom < found.Size {
			verified += fmt.Sprintf(" Every smaller size down to %s KiB was run, and failed.", words.Comma(found.TriedFrom>>10))
		}
		if found.Smallest {
			verified += " Below that the live chunks alone do not fit, so this is the smallest."
		} else {
			verified += fmt.Sprintf(" One below that might still serve, but none below %s KiB, where the live chunks alone do not fit.", words.Comma(found.Floor>>10))
		}
		p.paragraph("  ", verified+" A larger arena can still fail, since it may place blocks differently.")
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

func (p printer) paragraph(lead, text string) { fmt.Fprint(p.w, Fold(lead, text)) }

// Fold breaks text into lines that fit a terminal. The first starts with lead,
// and the others are indented as far.
func Fold(lead, text string) string {
	return strings.Join(style.Wrap(lead, strings.Repeat(" ", len(lead)), text), "\n") + "\n"
}
