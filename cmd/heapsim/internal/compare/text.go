package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap/textbook"
)

const (
	figuresFormat = "%s %*s %11s %8s %7s  %s"
	// besideNames is the width of the figures, without the footprint.
	besideNames = len("  utilization     mean    most  difference")
)

// WriteText writes the table, and under it what its columns mean. A short run's
// addresses come first.
func (t *Table) WriteText(w io.Writer, s style.Style) {
	t.writeAddresses(w, s)
	shared := t.shared()
	width, footprint := 0, len(" footprint")
	for _, row := range t.Rows {
		if width = max(width, len(row.without(shared).Name())); row.Peaks != nil {
			footprint = max(footprint, 1+len(words.Comma(row.PeakFootprint)))
		}
	}
	width = min(width, style.Columns-footprint-besideNames)
	fmt.Fprintln(w, s.Strong(fmt.Sprintf("%*s %*s %11s %16s  %s", width, "", footprint, "peak", "", "blocks examined", "first")))
	fmt.Fprintln(w, s.Strong(fmt.Sprintf(figuresFormat, style.Pad("allocator", width), footprint, "footprint", "utilization", "mean", "most", "difference")))
	for _, row := range t.Rows {
		name := row.without(shared).Name()
		if len(name) > width {
			fmt.Fprintln(w, name)
			name = ""
		}
		fmt.Fprintln(w, row.text(style.Pad(name, width), footprint))
	}
	if details := shared.blockDetails(); details != nil {
		fmt.Fprintf(w, "The textbook's allocators all have %s.\n", strings.Join(details, " and "))
	}

	fmt.Fprintln(w)
	fmt.Fprint(w, style.Paragraph("", "Utilization is peak live bytes over peak footprint. The more blocks a request examines, the lower "+
		"the throughput. The first difference is the first call that gets another address than in the baseline."))
	if slices.ContainsFunc(t.Rows, func(r *Row) bool { return r.ByOrder && r.Stopped == "" }) {
		fmt.Fprint(w, style.Paragraph("* ", "With other tags, words or alignment all addresses differ. This is the first call "+
			"after which the live blocks lie in another order."))
	}
	for _, note := range t.notes() {
		fmt.Fprint(w, style.Paragraph("note: ", words.Printable(note)))
	}
}

// shared returns the tags and the coalescing that all the textbook's rows have.
// They are said once, and left out of the rows' names.
func (t *Table) shared() Allocator {
	rows := slices.DeleteFunc(slices.Clone(t.Rows), func(r *Row) bool { return r.Kind == dlmalloc })
	shared := Allocator{Tags: rows[0].Tags, NoCoalescing: true}
	for _, row := range rows {
		if row.Tags != shared.Tags {
			shared.Tags = textbook.Both
		}
		shared.NoCoalescing = shared.NoCoalescing && row.NoCoalescing
	}
	return shared
}

func (r *Row) text(name string, footprintWidth int) string {
	switch {
	case r.OverBudget != nil:
		return fmt.Sprintf("%s   over budget after %s; mean so far %s", name, words.Count(r.Calls, "call"), mean(r.MeanExamined))
	case r.Stopped != "" && r.OutOfMemory != nil:
		return fmt.Sprintf("%s   out of memory at line %d", name, r.OutOfMemory.Line)
	case r.Stopped != "":
		return name + "   did not finish"
	}
	difference := "none"
	if r.Baseline {
		difference = "baseline"
	} else if r.Differs != nil {
		difference = fmt.Sprintf("line %d", r.Differs.Line)
	}
	if r.ByOrder {
		difference += "*"
	}
	text := fmt.Sprintf(figuresFormat, name, footprintWidth, words.Comma(r.PeakFootprint), study.Percent(r.Utilization),
		mean(r.MeanExamined), words.Comma(r.MostExamined), difference)
	if r.OutOfMemory != nil {
		text += fmt.Sprintf("\n  out of memory at line %d; the script got NULL and went on", r.OutOfMemory.Line)
	}
	return text
}

func mean(examined float64) string {
	if examined < 1000 {
		return fmt.Sprintf("%.1f", examined)
	}
	return words.Comma(uint64(examined + 0.5))
}

// notes says why rows ended early, and what to do about it.
func (t *Table) notes() []string {
	notes := slices.Clone(t.Notes)
	var overBudget, outOfMemory bool
	var whole uint64
	for _, row := range t.Rows {
		switch {
		case row.OverBudget != nil:
			overBudget = true
		case row.OutOfMemory != nil:
			outOfMemory = true
		case row.Stopped != "":
			cause, _, _ := strings.Cut(row.Stopped, "\n")
			if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasSuffix(note, cause) }) {
				notes = append(notes, row.Name()+": "+cause)
			}
		default:
			whole = row.Calls
		}
	}
	if overBudget {
		note := "a row is stopped once it has visited " + words.Count(t.Budget, "block") + "; --budget allows more"
		if whole > 0 {
			note = "the whole run has " + words.Count(whole, "call") + ", but " + note
		}
		notes = append(notes, note)
	}
	if outOfMemory && t.Unserved == nil {
		notes = append(notes, "--arena and --limit set how much memory there is")
	}
	if baseline := t.Rows[0]; len(baseline.Addresses) > 0 && baseline.guard > 0 {
		notes = append(notes, fmt.Sprintf("each request has %s added; --guard 0 gives the addresses that C would get",
			words.Count(baseline.guard, "guard byte")))
	}
	return notes
}
