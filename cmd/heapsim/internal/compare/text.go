package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const rowFormat = "%-23s %14s %11s %8s %7s  %s"

// WriteText writes the table, and under it what its columns mean.
func (t *Table) WriteText(w io.Writer, s style.Style) {
	fmt.Fprintln(w, s.Strong(fmt.Sprintf("%-23s %14s %11s %16s  %s", "", "peak", "", "chunks examined", "first")))
	fmt.Fprintln(w, s.Strong(fmt.Sprintf(rowFormat, "allocator", "footprint", "utilization", "mean", "most", "difference")))
	for _, row := range t.Rows {
		fmt.Fprintln(w, row.text())
		if row.OutOfMemory != nil && row.Stopped == "" {
			fmt.Fprintf(w, "  out of memory at line %d; the script got NULL and went on\n", row.OutOfMemory.Line)
		}
	}

	fmt.Fprintln(w)
	fmt.Fprint(w, style.Paragraph("", "Utilization is peak live bytes over peak footprint. Chunks examined are the free chunks "+
		"looked at for one request. The first difference is the first call that gets another address than in the baseline."))
	if slices.ContainsFunc(t.Rows, func(r *Row) bool { return r.ByOrder && r.Stopped == "" }) {
		fmt.Fprint(w, style.Paragraph("* ", "With another word size or alignment all addresses differ. This is the first call "+
			"after which the live blocks lie in another order."))
	}
	notes := slices.Clone(t.Notes)
	for _, row := range t.Rows {
		if row.OutOfMemory == nil && row.Stopped != "" {
			cause, _, _ := strings.Cut(row.Stopped, "\n")
			notes = append(notes, row.name()+": "+cause)
		}
	}
	if t.Unserved == nil && slices.ContainsFunc(t.Rows, func(r *Row) bool { return r.OutOfMemory != nil }) {
		notes = append(notes, "--arena sets how much memory there is")
	}
	for _, note := range notes {
		fmt.Fprint(w, style.Paragraph("note: ", words.Printable(note)))
	}
}

func (r *Row) text() string {
	switch {
	case r.Stopped != "" && r.OutOfMemory != nil:
		return fmt.Sprintf("%-23s   out of memory at line %d", r.name(), r.OutOfMemory.Line)
	case r.Stopped != "":
		return fmt.Sprintf("%-23s   did not finish", r.name())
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
	return fmt.Sprintf(rowFormat, r.name(), words.Comma(r.PeakFootprint), study.Percent(r.Utilization),
		fmt.Sprintf("%.1f", r.MeanExamined), words.Comma(r.MostExamined), difference)
}
