package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	headingLines = 3
	widestCall   = 30
	widestName   = 8
)

// A column has its heading, and then two cells for each call: the address, and
// the freed block whose place that was.
type column []string

func (c column) width() (width int) {
	for _, cell := range c {
		width = max(width, style.Width(cell))
	}
	return width + 1
}

// writeAddresses has a line for each of the baseline's calls, and a column for
// each allocator. Columns that do not fit go in a further table.
func (t *Table) writeAddresses(w io.Writer, s style.Style) {
	calls := t.Rows[0].Addresses
	if len(calls) == 0 {
		return
	}
	labels := t.callColumn()
	var shown []column
	width := labels.width()
	for _, row := range t.Rows {
		if row.Calls == 0 { // it could not start
			continue
		}
		next := row.column(row.without(t.shared()).nameParts(), calls)
		if width += next.width(); width > style.Columns+1 {
			writeColumns(w, s, labels, shown)
			shown, width = nil, labels.width()+next.width()
		}
		shown = append(shown, next)
	}
	writeColumns(w, s, labels, shown)
}

// callColumn numbers the calls if any block is known only by its call.
func (t *Table) callColumn() column {
	numbered := slices.ContainsFunc(t.Rows[0].Addresses, func(p Placement) bool { return strings.HasPrefix(p.label, "free("+unnamed) })
	for _, row := range t.Rows {
		numbered = numbered || slices.ContainsFunc(row.Addresses, func(p Placement) bool { return strings.HasPrefix(p.Reuses, unnamed) })
	}
	labels := column{"call", "", ""}
	for i, call := range t.Rows[0].Addresses {
		label := words.Printable(call.label)
		if numbered {
			label = fmt.Sprintf("%2d %s", i+1, label)
		}
		labels = append(labels, style.Clip(label, widestCall)+" ", "  in place of ")
	}
	return labels
}

// column shows "-" from where the row no longer makes the baseline's calls.
func (r *Row) column(name []string, calls []Placement) column {
	cells := make(column, headingLines)
	if len(name) < headingLines { // so one of its two parts can be broken
		name = strings.SplitN(strings.Join(name, " "), " ", headingLines)
	}
	copy(cells, name)
	cells[headingLines-1] = strings.Join(name[min(len(name), headingLines-1):], ", ")
	inStep := true
	for i, call := range calls {
		inStep = inStep && i < len(r.Addresses) && r.Addresses[i].Line == call.Line && r.Addresses[i].op == call.op
		switch {
		case !inStep:
			cells = append(cells, "-", "")
		case call.Address == nil:
			cells = append(cells, "", "")
		case *r.Addresses[i].Address == 0:
			cells = append(cells, "NULL", "")
		default:
			cells = append(cells, r.Addresses[i].Address.String(), style.Clip(words.Printable(r.Addresses[i].Reuses), widestName))
		}
	}
	return cells
}

func writeColumns(w io.Writer, s style.Style, labels column, columns []column) {
	for i, label := range labels {
		var cells strings.Builder
		for _, c := range columns {
			cells.WriteString(style.Pad(c[i], c.width()))
		}
		line := strings.TrimRight(style.Pad(label, labels.width())+cells.String(), " ")
		isCall := i >= headingLines && (i-headingLines)%2 == 0
		if i < headingLines && line != "" {
			fmt.Fprintln(w, s.Strong(line))
		} else if isCall || strings.TrimSpace(cells.String()) != "" {
			fmt.Fprintln(w, line)
		}
	}
	fmt.Fprintln(w)
}
